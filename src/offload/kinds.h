/* The kinds of device: one that is built in, and modules that are loaded when they are first named.
 */
#ifndef TW_OFFLOAD_KINDS_H
#define TW_OFFLOAD_KINDS_H

#include "offload/driver.h"

extern const char *const tw_device_kind_names[]; /* Ends with NULL. */

twite_status tw_device_kind_at(size_t index, const tw_device_kind **kind);

#endif
