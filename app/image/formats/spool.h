/* Bytes that are set aside: in memory if they are few, and otherwise in a file without a name. */
#ifndef TW_APP_IMAGE_FORMATS_SPOOL_H
#define TW_APP_IMAGE_FORMATS_SPOOL_H

#include <stdint.h>
#include <stdio.h>

#include "twite/core.h"

/* All zeros is a spool that can be closed. */
typedef struct tw_spool {
    FILE *file;
} tw_spool;

/* `most_bytes` is UINT64_MAX if it is not known, which always gives a file. */
twite_status tw_spool_open(tw_spool *spool, uint64_t most_bytes);
void tw_spool_close(tw_spool *spool);

twite_status tw_spool_write(tw_spool *spool, const void *data, size_t bytes);

/* Ends the writing. Reads then start at the first byte. */
twite_status tw_spool_rewind(tw_spool *spool);
twite_status tw_spool_read(tw_spool *spool, void *data, size_t bytes);

#endif
