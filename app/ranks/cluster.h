/* Ranks as the processes that mpirun starts. Each parses its own arguments, and runs one job. */
#ifndef TW_APP_RANKS_CLUSTER_H
#define TW_APP_RANKS_CLUSTER_H

#include "twite/core.h"

void tw_cluster_start(int *argc, char ***argv);

/* Takes the status of the command, whether or not it came to its job. */
void tw_cluster_end(twite_status status);

#endif
