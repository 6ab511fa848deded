/* The calls that block. A rank that waits spins, then yields, then parks. */
#ifndef TW_MPI_WAITING_H
#define TW_MPI_WAITING_H

#include "mpi/transfers.h"

/* Carries on with all of the rank's transfers until this one is done. */
void tw_await(tw_rank *self, const tw_transfer *transfer);

/* Starts both, and waits for both. */
void tw_send_and_receive(tw_rank *self, tw_transfer *send, tw_transfer *receive);

/* Runs the two transfers of the rank's exchange, which have the same data, to their end. */
void tw_run_exchange(tw_rank *self);

#endif
