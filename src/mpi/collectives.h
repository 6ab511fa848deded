/* What other calls need of the collectives. */
#ifndef TW_MPI_COLLECTIVES_H
#define TW_MPI_COLLECTIVES_H

#include "mpi/world.h"

/* MPI_Allreduce within another call. */
void tw_allreduce(tw_rank *self, twite_mpi_comm comm, const void *sent, void *result, int count,
                  twite_mpi_datatype type, twite_mpi_op op);

#endif
