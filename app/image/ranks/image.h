/* The image job on ranks, split into tiles. */
#ifndef TW_APP_IMAGE_RANKS_IMAGE_H
#define TW_APP_IMAGE_RANKS_IMAGE_H

#include "app/image/job.h"

/* As tw_image_run(), with the same results. `threads` is those of each rank, and defaults to 1. */
twite_status tw_image_on_ranks(const tw_image_request *request, size_t ranks,
                               tw_image_result *result, tw_notes *notes);

#endif
