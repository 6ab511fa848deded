/* A rank's table of communicators. */
#ifndef TW_MPI_COMMUNICATORS_H
#define TW_MPI_COMMUNICATORS_H

#include "mpi/world.h"

/* MPI_COMM_WORLD and MPI_COMM_SELF. */
void tw_make_first_comms(tw_rank *self);

/* Fails the job for a handle that is none. The pointer lasts until the next one is made. */
static inline tw_comm *tw_comm_of(tw_rank *self, twite_mpi_comm handle) {
    if (handle < TWITE_MPI_COMM_WORLD || handle - TWITE_MPI_COMM_WORLD >= self->comm_count ||
        self->comms[handle - TWITE_MPI_COMM_WORLD].size == 0)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the communicator is %s",
                     handle == TWITE_MPI_COMM_NULL ? "MPI_COMM_NULL" : "not valid");
    return &self->comms[handle - TWITE_MPI_COMM_WORLD];
}

static inline void tw_check_member(tw_rank *self, const tw_comm *comm, int rank, const char *name) {
    if (rank < 0 || rank >= comm->size)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "%s is %d, and the ranks are 0 to %d", name, rank,
                     comm->size - 1);
}

#endif
