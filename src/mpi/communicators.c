/* The calls that make communicators and Cartesian grids, and that ask about them. */
#include <limits.h>

#include "mpi/collectives.h"
#include "mpi/launch.h"

/* The first `made.size` members of `parent` get the new one, with a context that none has had. */
static twite_mpi_comm derive(tw_rank *self, twite_mpi_comm parent, tw_comm made) {
    tw_allreduce(self, parent, &self->next_context, &made.context, 1, TWITE_MPI_INT, TWITE_MPI_MAX);
    if (made.context > INT_MAX - 2)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "a job can make 2^30 communicators at most");
    self->next_context = made.context + 2;
    return self->number - made.first < made.size ? tw_add_comm(self, made) : TWITE_MPI_COMM_NULL;
}

int twite_mpi_comm_size(twite_mpi_comm comm, int *size) {
    TW_ENTER(self, "MPI_Comm_size");
    tw_require(self, size, "the size");
    *size = tw_comm_of(self, comm)->size;
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_comm_rank(twite_mpi_comm comm, int *rank) {
    TW_ENTER(self, "MPI_Comm_rank");
    tw_require(self, rank, "the rank");
    *rank = self->number - tw_comm_of(self, comm)->first;
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_comm_dup(twite_mpi_comm comm, twite_mpi_comm *copy) {
    TW_ENTER(self, "MPI_Comm_dup");
    tw_require(self, copy, "the new communicator");
    *copy = derive(self, comm, *tw_comm_of(self, comm));
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_comm_free(twite_mpi_comm *comm) {
    TW_ENTER(self, "MPI_Comm_free");
    tw_require(self, comm, "the communicator");
    if (*comm == TWITE_MPI_COMM_WORLD || *comm == TWITE_MPI_COMM_SELF)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "a predefined communicator cannot be freed");
    tw_comm_of(self, *comm)->size = 0;
    *comm = TWITE_MPI_COMM_NULL;
    return TWITE_MPI_SUCCESS;
}

static void check_dimensions(tw_rank *self, int dimensions, const int *dims) {
    if (dimensions < 0 || dimensions > TW_MOST_DIMENSIONS)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "there are %d dimensions; the limit is %d",
                     dimensions, TW_MOST_DIMENSIONS);
    if (dimensions > 0)
        tw_require(self, dims, "dims");
}

/* Writes `count` falling factors of `nodes`, none above `most`, each as small as it can be. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as there are dimensions.
static bool factorise(int nodes, int count, int most, int *factors) {
    if (count <= 1) {
        *factors = nodes;
        return count == 1 ? nodes <= most : nodes == 1;
    }
    for (int below = 0; below < most && below < nodes; below++) {
        *factors = below + 1;
        if (nodes % *factors == 0 && factorise(nodes / *factors, count - 1, *factors, factors + 1))
            return true;
    }
    return false;
}

int twite_mpi_dims_create(int nodes, int dimensions, int dims[]) {
    TW_ENTER(self, "MPI_Dims_create");
    check_dimensions(self, dimensions, dims);
    int rest = nodes;
    int open = 0;
    for (int i = 0; i < dimensions; i++) {
        open += dims[i] == 0;
        if (dims[i] != 0)
            rest = dims[i] > 0 && rest % dims[i] == 0 ? rest / dims[i] : 0;
    }
    int factors[TW_MOST_DIMENSIONS] = {0};
    if (rest < 1 || !factorise(rest, open, rest, factors))
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the given dims do not fit %d nodes", nodes);
    for (int i = 0, next = 0; i < dimensions; i++)
        dims[i] = dims[i] ? dims[i] : factors[next++];
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_cart_create(twite_mpi_comm comm, int dimensions, const int dims[],
                          const int periods[], int reorder, twite_mpi_comm *grid) {
    (void)reorder;
    TW_ENTER(self, "MPI_Cart_create");
    tw_require(self, grid, "the new communicator");
    check_dimensions(self, dimensions, dims);
    const tw_comm *parent = tw_comm_of(self, comm);
    tw_comm made = {1, parent->first, .dimensions = dimensions};
    for (int i = 0; i < dimensions; i++) {
        tw_require(self, periods, "periods");
        if (dims[i] < 1 || dims[i] > parent->size / made.size)
            tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "dims[%d] is %d, which does not fit %d ranks",
                         i, dims[i], parent->size);
        made.size *= dims[i];
        made.dims[i] = dims[i];
        made.periodic[i] = periods[i];
    }
    *grid = derive(self, comm, made);
    return TWITE_MPI_SUCCESS;
}

static const tw_comm *grid_of(tw_rank *self, twite_mpi_comm handle) {
    const tw_comm *comm = tw_comm_of(self, handle);
    if (comm->dimensions < 0)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the communicator is not a Cartesian grid");
    return comm;
}

/* Between neighbours along an axis. */
static int stride_of(const tw_comm *grid, int axis) {
    int stride = 1;
    for (int i = axis + 1; i < grid->dimensions; i++)
        stride *= grid->dims[i];
    return stride;
}

/* -1 if it is off the grid. */
static int wrapped(const tw_comm *grid, int axis, long long coordinate) {
    int length = grid->dims[axis];
    if (grid->periodic[axis])
        return (int)((coordinate % length + length) % length);
    return coordinate >= 0 && coordinate < length ? (int)coordinate : -1;
}

int twite_mpi_cart_coords(twite_mpi_comm comm, int rank, int room, int coords[]) {
    TW_ENTER(self, "MPI_Cart_coords");
    const tw_comm *grid = grid_of(self, comm);
    tw_check_member(self, grid, rank, "the rank");
    for (int i = 0; i < grid->dimensions && i < room; i++) {
        tw_require(self, coords, "coords");
        coords[i] = rank / stride_of(grid, i) % grid->dims[i];
    }
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_cart_rank(twite_mpi_comm comm, const int coords[], int *rank) {
    TW_ENTER(self, "MPI_Cart_rank");
    const tw_comm *grid = grid_of(self, comm);
    tw_require(self, rank, "the rank");
    *rank = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        tw_require(self, coords, "coords");
        int coordinate = wrapped(grid, i, coords[i]);
        if (coordinate < 0)
            tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "coords[%d] is %d, which is off the grid", i,
                         coords[i]);
        *rank += coordinate * stride_of(grid, i);
    }
    return TWITE_MPI_SUCCESS;
}

static int shifted(const tw_comm *grid, int rank, int axis, long long displacement) {
    int stride = stride_of(grid, axis);
    int own = rank / stride % grid->dims[axis];
    int other = wrapped(grid, axis, own + displacement);
    return other < 0 ? TWITE_MPI_PROC_NULL : rank + (other - own) * stride;
}

int twite_mpi_cart_shift(twite_mpi_comm comm, int direction, int displacement, int *source,
                         int *destination) {
    TW_ENTER(self, "MPI_Cart_shift");
    const tw_comm *grid = grid_of(self, comm);
    tw_require(self, source, "the source");
    tw_require(self, destination, "the destination");
    if (direction < 0 || direction >= grid->dimensions)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the direction is %d, in a grid of %d dimensions",
                     direction, grid->dimensions);
    *source = shifted(grid, self->number - grid->first, direction, -(long long)displacement);
    *destination = shifted(grid, self->number - grid->first, direction, displacement);
    return TWITE_MPI_SUCCESS;
}
