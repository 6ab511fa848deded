/* The sizes of the datatypes, and the reductions on them. Each call fails the job for an argument
 * that is not valid. */
#ifndef TW_MPI_DATATYPES_H
#define TW_MPI_DATATYPES_H

#include "mpi/world.h"

/* From one element to the next. */
size_t tw_extent_of(tw_rank *self, twite_mpi_datatype type);

/* Of the `count` elements at `data`. */
size_t tw_bytes_of(tw_rank *self, const void *data, int count, twite_mpi_datatype type);

/* Each of `results` becomes the operation of itself and the same one of `operands`. */
void tw_combine(tw_rank *self, twite_mpi_op op, twite_mpi_datatype type, void *results,
                const void *operands, size_t count);

#endif
