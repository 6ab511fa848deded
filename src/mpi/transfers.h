/* Matches messages with receives, and moves their bytes. */
#ifndef TW_MPI_TRANSFERS_H
#define TW_MPI_TRANSFERS_H

#include "mpi/world.h"

/* These take a transfer whose fields from `data` to `call` are set, and zeros in the rest. It stays
 * in place until it is done. A short message that is `buffered` is done at once, as programs expect
 * though the standard does not promise it. */
void tw_start_send(tw_rank *self, tw_transfer *send, bool buffered);
void tw_start_receive(tw_rank *self, tw_transfer *receive);

/* Starts the two transfers of the rank's exchange, which have the same data. */
void tw_start_exchange(tw_rank *self);

/* Does whatever needs no waiting. Returns whether there was anything. */
bool tw_make_progress(tw_rank *self);

/* At a standstill: makes a copy that the rank has put off, so that some wait can end. */
void tw_give_way(tw_rank *self);

/* Frees the messages of a rank that has ended. */
void tw_drop_messages(tw_rank *rank);

#endif
