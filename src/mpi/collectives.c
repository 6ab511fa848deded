/* Each kind of collective has a tag of its own, so ranks that disagree on the call deadlock, which
 * names their calls, and do not take each other's data. */
#include "mpi/collectives.h"

#include <string.h>

#include "core/integer.h"
#include "mpi/datatypes.h"
#include "mpi/launch.h"
#include "mpi/waiting.h"

enum { BARRIER, BROADCAST, REDUCE, SCATTER, GATHER, ALL_TO_ALL };
enum { NOBODY = TWITE_MPI_PROC_NULL };

typedef struct group {
    tw_rank *self;
    const tw_comm *comm;
    int rank, size;
} group;

typedef struct piece {
    char *data;
    size_t bytes;
} piece;

/* A piece for each rank. Without `counts`, they have `count` elements, and follow each other. */
typedef struct pieces {
    const void *data;
    twite_mpi_datatype type;
    int count;
    const int *counts, *places;
    bool varied;
} pieces;

static group join(tw_rank *self, twite_mpi_comm handle, int root) {
    const tw_comm *comm = tw_comm_of(self, handle);
    tw_check_member(self, comm, root, "the root");
    return (group){self, comm, self->number - comm->first, comm->size};
}

static piece piece_at(const group *all, const void *data, int count, twite_mpi_datatype type) {
    return (piece){(char *)data, tw_bytes_of(all->self, data, count, type)};
}

static piece piece_of(const group *all, const pieces *list, int rank) {
    if (list->varied) {
        tw_require(all->self, list->counts, "the list of counts");
        tw_require(all->self, list->places, "the list of displacements");
    }
    piece found =
        piece_at(all, list->data, list->varied ? list->counts[rank] : list->count, list->type);
    ptrdiff_t place = list->varied ? list->places[rank] : (ptrdiff_t)rank * list->count;
    if (found.bytes > 0)
        found.data += place * (ptrdiff_t)tw_extent_of(all->self, list->type);
    return found;
}

static tw_transfer transfer_of(const group *all, int tag, piece part, int peer) {
    return (tw_transfer){.data = part.data,
                         .bytes = part.bytes,
                         .peer = peer == NOBODY ? peer : all->comm->first + peer,
                         .tag = tag,
                         .context = all->comm->context + 1,
                         .call = all->self->call};
}

static void trade(const group *all, int tag, piece sent, int to, piece received, int from) {
    tw_transfer send = transfer_of(all, tag, sent, to);
    tw_transfer receive = transfer_of(all, tag, received, from);
    tw_send_and_receive(all->self, &send, &receive);
    if (receive.matched && receive.packet.bytes < received.bytes)
        tw_rank_fail(all->self, TWITE_ERROR_ARGUMENT, "rank %d sent %zu bytes, where %zu are due",
                     receive.packet.source, receive.packet.bytes, received.bytes);
}

static void send_to(const group *all, int tag, piece sent, int to) {
    trade(all, tag, sent, to, (piece){0}, NOBODY);
}

static void receive_from(const group *all, int tag, piece received, int from) {
    trade(all, tag, (piece){0}, NOBODY, received, from);
}

int twite_mpi_barrier(twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Barrier");
    group all = join(self, comm, 0);
    for (int step = 1; step < all.size; step *= 2)
        trade(&all, BARRIER, (piece){0}, (all.rank + step) % all.size, (piece){0},
              (all.rank - step + all.size) % all.size);
    return TWITE_MPI_SUCCESS;
}

/* In a binomial tree, a rank's parent lies its lowest bit before it, counted from the root, and its
 * children each lower bit after it. */
static int lowest_bit(const group *all, int root) {
    int place = (all->rank - root + all->size) % all->size;
    int bit = 1;
    while (bit < all->size && !(place & bit))
        bit *= 2;
    return bit;
}

static int child_at(const group *all, int root, int bit) {
    bool exists = (all->rank - root + all->size) % all->size + bit < all->size;
    return exists ? (all->rank + bit) % all->size : NOBODY;
}

static int parent_of(const group *all, int root) {
    return all->rank == root ? NOBODY : (all->rank - lowest_bit(all, root) + all->size) % all->size;
}

static void broadcast(const group *all, piece data, int root) {
    receive_from(all, BROADCAST, data, parent_of(all, root));
    for (int bit = lowest_bit(all, root) / 2; bit > 0; bit /= 2)
        send_to(all, BROADCAST, data, child_at(all, root, bit));
}

int twite_mpi_bcast(void *data, int count, twite_mpi_datatype type, int root, twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Bcast");
    group all = join(self, comm, root);
    broadcast(&all, piece_at(&all, data, count, type), root);
    return TWITE_MPI_SUCCESS;
}

/* A rank without room for the result passes NULL. The order depends on the ranks alone, so each run
 * gives the same bits. */
static void reduce(const group *all, const void *sent, void *result, int count,
                   twite_mpi_datatype type, twite_mpi_op op, int root) {
    tw_combine(all->self, op, type, NULL, NULL, 0);
    piece own = piece_at(all, sent == TWITE_MPI_IN_PLACE && result ? result : sent, count, type);
    piece operands = {tw_scratch_of(all->self, tw_saturating_product(own.bytes, result ? 1 : 2)),
                      own.bytes};
    piece sums = {result ? result : operands.data + own.bytes, own.bytes};
    if (sums.data != own.data && own.bytes > 0)
        memcpy(sums.data, own.data, own.bytes);
    for (int bit = 1; bit < lowest_bit(all, root) && child_at(all, root, bit) != NOBODY; bit *= 2) {
        receive_from(all, REDUCE, operands, child_at(all, root, bit));
        tw_combine(all->self, op, type, sums.data, operands.data, (size_t)count);
    }
    send_to(all, REDUCE, sums, parent_of(all, root));
}

int twite_mpi_reduce(const void *sent, void *result, int count, twite_mpi_datatype type,
                     twite_mpi_op op, int root, twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Reduce");
    group all = join(self, comm, root);
    reduce(&all, sent, all.rank == root ? piece_at(&all, result, count, type).data : NULL, count,
           type, op, root);
    return TWITE_MPI_SUCCESS;
}

void tw_allreduce(tw_rank *self, twite_mpi_comm comm, const void *sent, void *result, int count,
                  twite_mpi_datatype type, twite_mpi_op op) {
    group all = join(self, comm, 0);
    piece results = piece_at(&all, result, count, type);
    reduce(&all, sent, result, count, type, op, 0);
    broadcast(&all, results, 0);
}

int twite_mpi_allreduce(const void *sent, void *result, int count, twite_mpi_datatype type,
                        twite_mpi_op op, twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Allreduce");
    tw_allreduce(self, comm, sent, result, count, type, op);
    return TWITE_MPI_SUCCESS;
}

/* Between the root's `list` and each rank's own data, in the direction that the tag says. */
static void fan(const group *all, int tag, const pieces *list, const void *data, int count,
                twite_mpi_datatype type, int root) {
    bool in_place = all->rank == root && data == TWITE_MPI_IN_PLACE;
    piece own = in_place ? (piece){0} : piece_at(all, data, count, type);
    if (all->rank != root) {
        (tag == GATHER ? send_to : receive_from)(all, tag, own, root);
        return;
    }
    for (int rank = 0; rank < all->size; rank++) {
        piece part = piece_of(all, list, rank);
        if (rank != root)
            (tag == GATHER ? receive_from : send_to)(all, tag, part, rank);
        else if (!in_place)
            trade(all, tag, tag == GATHER ? own : part, root, tag == GATHER ? part : own, root);
    }
}

static int fan_call(const char *call, int tag, pieces list, const void *data, int count,
                    twite_mpi_datatype type, int root, twite_mpi_comm comm) {
    TW_ENTER(self, call);
    group all = join(self, comm, root);
    fan(&all, tag, &list, data, count, type, root);
    return TWITE_MPI_SUCCESS;
}

static pieces equal(const void *data, int count, twite_mpi_datatype type) {
    return (pieces){data, type, .count = count};
}

static pieces varied(const void *data, const int *counts, const int *places,
                     twite_mpi_datatype type) {
    return (pieces){data, type, 0, counts, places, true};
}

int twite_mpi_scatter(const void *sent, int send_count, twite_mpi_datatype send_type,
                      void *received, int receive_count, twite_mpi_datatype receive_type, int root,
                      twite_mpi_comm comm) {
    return fan_call("MPI_Scatter", SCATTER, equal(sent, send_count, send_type), received,
                    receive_count, receive_type, root, comm);
}

int twite_mpi_scatterv(const void *sent, const int send_counts[], const int send_places[],
                       twite_mpi_datatype send_type, void *received, int receive_count,
                       twite_mpi_datatype receive_type, int root, twite_mpi_comm comm) {
    return fan_call("MPI_Scatterv", SCATTER, varied(sent, send_counts, send_places, send_type),
                    received, receive_count, receive_type, root, comm);
}

int twite_mpi_gather(const void *sent, int send_count, twite_mpi_datatype send_type, void *received,
                     int receive_count, twite_mpi_datatype receive_type, int root,
                     twite_mpi_comm comm) {
    return fan_call("MPI_Gather", GATHER, equal(received, receive_count, receive_type), sent,
                    send_count, send_type, root, comm);
}

int twite_mpi_gatherv(const void *sent, int send_count, twite_mpi_datatype send_type,
                      void *received, const int receive_counts[], const int receive_places[],
                      twite_mpi_datatype receive_type, int root, twite_mpi_comm comm) {
    return fan_call("MPI_Gatherv", GATHER,
                    varied(received, receive_counts, receive_places, receive_type), sent,
                    send_count, send_type, root, comm);
}

int twite_mpi_allgather(const void *sent, int send_count, twite_mpi_datatype send_type,
                        void *received, int receive_count, twite_mpi_datatype receive_type,
                        twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Allgather");
    group all = join(self, comm, 0);
    pieces list = equal(received, receive_count, receive_type);
    piece own = piece_of(&all, &list, all.rank);
    if (sent == TWITE_MPI_IN_PLACE && all.rank > 0)
        send_to(&all, GATHER, own, 0);
    else
        fan(&all, GATHER, &list, sent, send_count, send_type, 0);
    broadcast(&all, (piece){received, own.bytes * (size_t)all.size}, 0);
    return TWITE_MPI_SUCCESS;
}

/* In each round, ranks meet in pairs whose numbers add up to it. So a piece that is replaced in
 * place is not needed again. */
static int all_to_all(const char *call, pieces sent, pieces received, twite_mpi_comm comm) {
    TW_ENTER(self, call);
    group all = join(self, comm, 0);
    for (int round = 0; round < all.size; round++) {
        int peer = (round - all.rank + all.size) % all.size;
        piece incoming = piece_of(&all, &received, peer);
        piece outgoing = incoming;
        if (sent.data != TWITE_MPI_IN_PLACE)
            outgoing = piece_of(&all, &sent, peer);
        else if (incoming.bytes > 0)
            outgoing.data =
                memcpy(tw_scratch_of(self, incoming.bytes), incoming.data, incoming.bytes);
        trade(&all, ALL_TO_ALL, outgoing, peer, incoming, peer);
    }
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_alltoall(const void *sent, int send_count, twite_mpi_datatype send_type,
                       void *received, int receive_count, twite_mpi_datatype receive_type,
                       twite_mpi_comm comm) {
    return all_to_all("MPI_Alltoall", equal(sent, send_count, send_type),
                      equal(received, receive_count, receive_type), comm);
}

int twite_mpi_alltoallv(const void *sent, const int send_counts[], const int send_places[],
                        twite_mpi_datatype send_type, void *received, const int receive_counts[],
                        const int receive_places[], twite_mpi_datatype receive_type,
                        twite_mpi_comm comm) {
    return all_to_all("MPI_Alltoallv", varied(sent, send_counts, send_places, send_type),
                      varied(received, receive_counts, receive_places, receive_type), comm);
}
