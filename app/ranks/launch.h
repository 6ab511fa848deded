/* Where this process stands among ranks, for callers that do not see which MPI they are built for.
 */
#ifndef TW_APP_RANKS_LAUNCH_H
#define TW_APP_RANKS_LAUNCH_H

#include <stdbool.h>
#include <stddef.h>

/* The ranks that mpirun has started; 0 where ranks are threads. */
size_t tw_cluster_size(void);

/* False in the processes of a cluster other than rank 0. They must leave every output alone, and
 * for them a job on ranks ends in TWITE_ERROR_STOPPED. */
bool tw_process_leads(void);

#endif
