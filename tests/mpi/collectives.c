#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include "mpi/checks.h"

enum { LONG = 3000 };

/* In a list of uneven pieces, rank r has r % 3 numbers, and they lie in reverse order with gaps. */
enum { PITCH = 3 };

static void nobody_leaves_a_barrier_before_all_have_come(const world *self) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    if (self->rank == self->size - 1)
        nanosleep(&(struct timespec){0, 20000000}, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(MPI_Wtime() - start >= 0.019);
}

static void any_root_broadcasts_and_reduces(const world *self) {
    for (int root = 0; root < self->size; root += 1 + self->size / 5) {
        double numbers[LONG];
        double sums[LONG];
        for (int i = 0; i < LONG; i++)
            numbers[i] = self->rank + i;
        MPI_Reduce(numbers, self->rank == root ? sums : NULL, LONG, MPI_DOUBLE, MPI_SUM, root,
                   MPI_COMM_WORLD);
        MPI_Bcast(sums, LONG, MPI_DOUBLE, root, MPI_COMM_WORLD);
        MPI_Reduce(self->rank == root ? MPI_IN_PLACE : numbers, numbers, LONG, MPI_DOUBLE, MPI_MAX,
                   root, MPI_COMM_WORLD);
        for (int i = 0; i < LONG; i++) {
            REQUIRE(sums[i] == self->size * (i + (self->size - 1) / 2.0));
            REQUIRE(numbers[i] == i + (self->rank == root ? self->size - 1 : self->rank));
        }
    }
}

static void every_operation_reduces(const world *self) {
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                                 MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
    const int64_t values[] = {-3, 6, 5, 1, -1, 0};
    for (int used = 1; used <= 6; used += 2 + used % 2) {
        int64_t own = self->rank < used ? values[self->rank] : 1;
        int64_t wanted[] = {0, 1, 99, -99, 1, 0, 0, -1, 0, 0};
        for (int rank = 0; rank < self->size; rank++) {
            int64_t x = rank < used ? values[rank] : 1;
            const int64_t next[] = {wanted[0] + x,
                                    wanted[1] * x,
                                    x < wanted[2] ? x : wanted[2],
                                    x > wanted[3] ? x : wanted[3],
                                    wanted[4] && x,
                                    wanted[5] || x,
                                    wanted[6] != !!x,
                                    wanted[7] & x,
                                    wanted[8] | x,
                                    wanted[9] ^ x};
            memcpy(wanted, next, sizeof next);
        }
        for (size_t i = 0; i < sizeof wanted / sizeof *wanted && self->size > 1; i++) {
            int64_t result = 0;
            MPI_Allreduce(&own, &result, 1, MPI_INT64_T, operations[i], MPI_COMM_WORLD);
            REQUIRE(result == wanted[i]);
        }
    }
    struct {
        double value;
        int rank;
    } best = {self->rank % 3, self->rank};
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    REQUIRE(best.rank == (self->size > 2 ? 2 : self->size - 1) && best.value == best.rank);
    unsigned short most = self->rank ? 40000 : 1;
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UNSIGNED_SHORT, MPI_MAX, MPI_COMM_WORLD);
    REQUIRE(most == (self->size > 1 ? 40000 : 1));
}

static void the_rarer_datatypes_have_their_sizes(const world *self) {
    (void)self;
    const struct {
        MPI_Datatype type;
        size_t size;
    } types[] = {{MPI_SHORT_INT, sizeof(short) + sizeof(int)},
                 {MPI_LONG_DOUBLE_INT, sizeof(long double) + sizeof(int)},
                 {MPI_C_LONG_DOUBLE_COMPLEX, sizeof(long double _Complex)},
                 {MPI_WCHAR, sizeof(wchar_t)},
                 {MPI_PACKED, 1},
                 {MPI_AINT, sizeof(MPI_Aint)},
                 {MPI_OFFSET, sizeof(MPI_Offset)},
                 {MPI_COUNT, sizeof(MPI_Count)}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        int size = 0;
        MPI_Type_size(types[i].type, &size);
        REQUIRE((size_t)size == types[i].size);
    }
}

static void the_rarer_datatypes_reduce(const world *self) {
    int last = self->size - 1;
    struct {
        short value;
        int rank;
    } least[] = {{(short)-self->rank, self->rank}, {7, self->rank}};
    MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_SHORT_INT, MPI_MINLOC, MPI_COMM_WORLD);
    REQUIRE(least[0].value == -last && least[0].rank == last && least[1].rank == 0);
    struct {
        long double value;
        int rank;
    } most[] = {{self->rank, self->rank}, {-self->rank, self->rank}};
    MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    REQUIRE(most[0].value == last && most[0].rank == last && most[1].rank == 0);
    long double parts[] = {1, -2};
    MPI_Allreduce(MPI_IN_PLACE, parts, 1, MPI_C_LONG_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(parts[0] == self->size && parts[1] == -2 * self->size);
    MPI_Aint address = -1;
    MPI_Offset offset = (MPI_Offset)1 << 40;
    MPI_Count count = (MPI_Count)self->rank << 40;
    MPI_Allreduce(MPI_IN_PLACE, &address, 1, MPI_AINT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &offset, 1, MPI_OFFSET, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_COUNT, MPI_MAX, MPI_COMM_WORLD);
    REQUIRE(address == -self->size && offset >> 40 == self->size && count >> 40 == last);
}

static void equal_pieces_are_scattered_and_gathered(const world *self) {
    int root = self->size / 2;
    int all[2 * MOST_RANKS];
    int own[2] = {0};
    for (int i = 0; i < 2 * self->size; i++)
        all[i] = self->rank == root ? i : -1;
    MPI_Scatter(all, 2, MPI_INT, own, 2, MPI_INT, root, MPI_COMM_WORLD);
    REQUIRE(own[0] == 2 * self->rank && own[1] == own[0] + 1);
    own[0] = -own[0];
    MPI_Gather(self->rank == root ? MPI_IN_PLACE : own, 2, MPI_INT, all, 2, MPI_INT, root,
               MPI_COMM_WORLD);
    for (int i = 0; i < 2 * self->size && self->rank == root; i++)
        REQUIRE(all[i] == (i % 2 || i == 2 * root ? i : -i));
    MPI_Allgather(&own[1], 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
    all[self->rank]++;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < self->size; i++)
        REQUIRE(all[i] == 2 * i + 2);
}

static void uneven_pieces_are_scattered_and_gathered(const world *self) {
    int root = self->size - 1;
    int counts[MOST_RANKS];
    int places[MOST_RANKS];
    int all[PITCH * MOST_RANKS];
    for (int i = 0; i < PITCH * self->size; i++) {
        counts[i / PITCH] = i / PITCH % 3;
        places[i / PITCH] = (root - i / PITCH) * PITCH;
        all[i] = i;
    }
    int own[PITCH] = {-1, -1, -1};
    bool is_root = self->rank == root;
    MPI_Scatterv(all, is_root ? counts : NULL, is_root ? places : NULL, MPI_INT, own,
                 self->rank % 3, MPI_INT, root, MPI_COMM_WORLD);
    for (int i = 0; i < PITCH; i++) {
        REQUIRE(own[i] == (i < self->rank % 3 ? (root - self->rank) * PITCH + i : -1));
        own[i] += 1000;
    }
    MPI_Gatherv(own, self->rank % 3, MPI_INT, all, counts, places, MPI_INT, root, MPI_COMM_WORLD);
    for (int i = 0; i < PITCH * self->size && is_root; i++)
        REQUIRE(all[i] == i + (i % PITCH < (root - i / PITCH) % 3 ? 1000 : 0));
}

static void all_send_to_all(const world *self) {
    enum { PIECE = 20 };
    int sent[PIECE * MOST_RANKS];
    int received[PIECE * MOST_RANKS];
    int counts[2][MOST_RANKS];
    int places[MOST_RANKS];
    for (int i = 0; i < PIECE * self->size; i++) {
        sent[i] = 10000 * self->rank + i;
        counts[0][i / PIECE] = (self->rank + 5 * (i / PIECE)) % PIECE;
        counts[1][i / PIECE] = (i / PIECE + 5 * self->rank) % PIECE;
        places[i / PIECE] = i / PIECE * PIECE;
        received[i] = -1;
    }
    MPI_Alltoallv(sent, counts[0], places, MPI_INT, received, counts[1], places, MPI_INT,
                  MPI_COMM_WORLD);
    for (int i = 0; i < PIECE * self->size; i++)
        REQUIRE(received[i] == (i % PIECE < counts[1][i / PIECE]
                                    ? 10000 * (i / PIECE) + PIECE * self->rank + i % PIECE
                                    : -1));
    MPI_Alltoall(sent, PIECE, MPI_INT, received, PIECE, MPI_INT, MPI_COMM_WORLD);
    REQUIRE(received[PIECE * self->next + 1] == 10000 * self->next + PIECE * self->rank + 1);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, PIECE, MPI_INT, MPI_COMM_WORLD);
    REQUIRE(memcmp(sent, received, PIECE * (size_t)self->size * sizeof(int)) == 0);
}

static void dimensions_are_balanced(const world *self) {
    (void)self;
    const int cases[][8] = {{6, 2, 0, 0, 0, 3, 2, 0},  {7, 2, 0, 0, 0, 7, 1, 0},
                            {6, 3, 0, 3, 0, 2, 3, 1},  {16, 3, 0, 0, 0, 4, 2, 2},
                            {12, 2, 0, 0, 0, 4, 3, 0}, {1, 2, 0, 0, 0, 1, 1, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int dims[] = {cases[i][2], cases[i][3], cases[i][4]};
        MPI_Dims_create(cases[i][0], cases[i][1], dims);
        REQUIRE(memcmp(dims, &cases[i][5], sizeof dims) == 0);
    }
}

static void a_grid_has_neighbours_and_leaves_out_the_rest(const world *self) {
    int dims[] = {self->size > 1 ? self->size / 2 : 1, self->size > 1 ? 2 : 1};
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 0}, 0, &grid);
    REQUIRE((grid == MPI_COMM_NULL) == (self->rank >= dims[0] * dims[1]));
    if (grid == MPI_COMM_NULL)
        return;
    int coords[2];
    int size = 0;
    MPI_Comm_size(grid, &size);
    MPI_Cart_coords(grid, self->rank, 2, coords);
    REQUIRE(size == dims[0] * dims[1] && coords[0] * dims[1] + coords[1] == self->rank);
    int source = 0;
    int destination = 0;
    MPI_Cart_shift(grid, 1, 1, &source, &destination);
    REQUIRE(source == (coords[1] ? self->rank - 1 : MPI_PROC_NULL));
    REQUIRE(destination == (coords[1] + 1 < dims[1] ? self->rank + 1 : MPI_PROC_NULL));
    MPI_Cart_shift(grid, 0, -3, &source, &destination);
    REQUIRE(source == (self->rank + 3 * dims[1]) % size);
    coords[0] -= 3;
    MPI_Cart_rank(grid, coords, &source);
    REQUIRE(source == destination);
    int total = 1;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, grid);
    MPI_Comm_free(&grid);
    REQUIRE(total == size && grid == MPI_COMM_NULL);
}

static void communicators_and_collectives_keep_their_messages_apart(const world *self) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    int received[2] = {0};
    MPI_Request requests[2];
    MPI_Irecv(&received[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&received[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &requests[1]);
    int shared = self->rank + 7;
    MPI_Bcast(&shared, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Send(&(int){2}, 1, MPI_INT, self->next, 0, copy);
    MPI_Send(&(int){1}, 1, MPI_INT, self->next, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&copy);
    REQUIRE(shared == 7 && received[0] == 1 && received[1] == 2);
}

const check collective_checks[] = {CHECK(nobody_leaves_a_barrier_before_all_have_come),
                                   CHECK(any_root_broadcasts_and_reduces),
                                   CHECK(every_operation_reduces),
                                   CHECK(the_rarer_datatypes_have_their_sizes),
                                   CHECK(the_rarer_datatypes_reduce),
                                   CHECK(equal_pieces_are_scattered_and_gathered),
                                   CHECK(uneven_pieces_are_scattered_and_gathered),
                                   CHECK(all_send_to_all),
                                   CHECK(dimensions_are_balanced),
                                   CHECK(a_grid_has_neighbours_and_leaves_out_the_rest),
                                   CHECK(communicators_and_collectives_keep_their_messages_apart),
                                   {0}};
