/* Memory, and how a piece's data reach its kernel and come back. These are calls of tw_device_kind.
 */
#ifndef TW_OFFLOAD_OPENCL_TRANSFERS_H
#define TW_OFFLOAD_OPENCL_TRANSFERS_H

#include "offload/driver.h"

twite_status tw_cl_alloc(void *state, size_t bytes, void **memory, void **handle);
void tw_cl_free(void *state, void *memory, void *handle);

twite_status tw_cl_start(void *state, const tw_piece *piece);
twite_status tw_cl_finish(void *state, size_t lane);

#endif
