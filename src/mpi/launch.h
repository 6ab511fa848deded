/* How a call of MPI finds the rank that makes it. */
#ifndef TW_MPI_LAUNCH_H
#define TW_MPI_LAUNCH_H

#include "mpi/world.h"

/* The calling thread's rank, now in `call`. NULL, with a message, if it is none. */
tw_rank *tw_enter(const char *call);

#define TW_ENTER(self, call)                                                                       \
    tw_rank *const self = tw_enter(call);                                                          \
    if (!(self))                                                                                   \
    return TWITE_MPI_ERR_OTHER

#endif
