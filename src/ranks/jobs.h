/* The jobs that run on ranks, for callers that do not see which MPI they are built for. */
#ifndef TW_RANKS_JOBS_H
#define TW_RANKS_JOBS_H

#include "jobs/image.h"
#include "jobs/spectrum.h"

/* The ranks that mpirun has started; 0 where ranks are threads. */
size_t tw_cluster_size(void);

/* False in the processes of a cluster other than rank 0. They must leave every output alone, and
 * for them the jobs below end in TWITE_ERROR_STOPPED. */
bool tw_process_leads(void);

/* As tw_image_run() and tw_spectrum_run(), with the same results. `threads` is those of each rank,
 * and defaults to 1. */
twite_status tw_image_on_ranks(const tw_image_request *request, size_t ranks,
                               tw_image_result *result, tw_notes *notes);
twite_status tw_spectrum_on_ranks(const tw_spectrum_request *request, size_t ranks,
                                  tw_framing_result *result, tw_notes *notes);

#endif
