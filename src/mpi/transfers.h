/* Matches messages with receives, and moves their bytes. */
#ifndef TW_MPI_TRANSFERS_H
#define TW_MPI_TRANSFERS_H

#include "mpi/world.h"

/* These take a transfer whose fields from `data` to `call` are set, and zeros in the rest. It stays
 * in place until it is done. A short message that is `buffered` is done at once, as programs expect
 * though the standard does not promise it. */
void tw_start_send(tw_rank *self, tw_transfer *send, bool buffered);
void tw_start_receive(tw_rank *self, tw_transfer *receive);

/* Starts both, and waits for both. */
void tw_send_and_receive(tw_rank *self, tw_transfer *send, tw_transfer *receive);

/* Runs the two transfers of the rank's exchange, which have the same data, to their end. */
void tw_run_exchange(tw_rank *self);

/* Does whatever needs no waiting. Returns whether there was anything. */
bool tw_make_progress(tw_rank *self);

/* At a standstill: whether a copy that this parked rank has put off would end some wait. */
bool tw_can_give_way(const tw_rank *rank);
void tw_give_way(tw_rank *self);

/* Frees the messages of a rank that has ended. */
void tw_drop_messages(tw_rank *rank);

#endif
