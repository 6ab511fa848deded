/* The calls that send and receive: they check their arguments, and start transfers. */
#include <limits.h>
#include <stdlib.h>

#include "mpi/datatypes.h"
#include "mpi/launch.h"
#include "mpi/waiting.h"

typedef struct message {
    const void *data;
    int count;
    twite_mpi_datatype type;
    int peer, tag;
} message;

static void describe(tw_rank *self, tw_transfer *transfer, message given, twite_mpi_comm handle,
                     bool receives) {
    const tw_comm *comm = tw_comm_of(self, handle);
    bool is_member =
        given.peer != TWITE_MPI_PROC_NULL && !(receives && given.peer == TWITE_MPI_ANY_SOURCE);
    if (is_member)
        tw_check_member(self, comm, given.peer, receives ? "the source" : "the destination");
    if (given.tag < 0 && !(receives && given.tag == TWITE_MPI_ANY_TAG))
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the tag is %d", given.tag);
    *transfer = (tw_transfer){.data = (char *)given.data,
                              .bytes = tw_bytes_of(self, given.data, given.count, given.type),
                              .peer = given.peer + (is_member ? comm->first : 0),
                              .tag = given.tag,
                              .context = comm->context,
                              .first = comm->first,
                              .call = self->call};
}

/* Takes NULL for either. */
static void report(const tw_transfer *transfer, twite_mpi_status *status) {
    if (!status)
        return;
    bool matched = transfer && transfer->matched;
    bool from_nowhere = transfer && transfer->receives && !matched;
    status->MPI_SOURCE = matched        ? transfer->packet.source - transfer->first
                         : from_nowhere ? TWITE_MPI_PROC_NULL
                                        : TWITE_MPI_ANY_SOURCE;
    status->MPI_TAG = matched ? transfer->packet.tag : TWITE_MPI_ANY_TAG;
    status->MPI_ERROR = TWITE_MPI_SUCCESS;
    status->twite_bytes = matched ? transfer->packet.bytes : 0;
}

int twite_mpi_send(const void *data, int count, twite_mpi_datatype type, int destination, int tag,
                   twite_mpi_comm comm) {
    TW_ENTER(self, "MPI_Send");
    tw_transfer send;
    describe(self, &send, (message){data, count, type, destination, tag}, comm, false);
    tw_start_send(self, &send, true);
    tw_await(self, &send);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_recv(void *data, int count, twite_mpi_datatype type, int source, int tag,
                   twite_mpi_comm comm, twite_mpi_status *status) {
    TW_ENTER(self, "MPI_Recv");
    tw_transfer receive;
    describe(self, &receive, (message){data, count, type, source, tag}, comm, true);
    tw_start_receive(self, &receive);
    tw_await(self, &receive);
    report(&receive, status);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_sendrecv(const void *sent, int send_count, twite_mpi_datatype send_type,
                       int destination, int send_tag, void *received, int receive_count,
                       twite_mpi_datatype receive_type, int source, int receive_tag,
                       twite_mpi_comm comm, twite_mpi_status *status) {
    TW_ENTER(self, "MPI_Sendrecv");
    tw_transfer send;
    tw_transfer receive;
    describe(self, &send, (message){sent, send_count, send_type, destination, send_tag}, comm,
             false);
    describe(self, &receive, (message){received, receive_count, receive_type, source, receive_tag},
             comm, true);
    tw_send_and_receive(self, &send, &receive);
    report(&receive, status);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_sendrecv_replace(void *data, int count, twite_mpi_datatype type, int destination,
                               int send_tag, int source, int receive_tag, twite_mpi_comm comm,
                               twite_mpi_status *status) {
    TW_ENTER(self, "MPI_Sendrecv_replace");
    tw_exchange *own = &self->exchange;
    describe(self, &own->send, (message){data, count, type, destination, send_tag}, comm, false);
    describe(self, &own->receive, (message){data, count, type, source, receive_tag}, comm, true);
    tw_run_exchange(self);
    report(&own->receive, status);
    return TWITE_MPI_SUCCESS;
}

static tw_transfer *hold(tw_rank *self, message given, twite_mpi_comm comm, bool receives,
                         twite_mpi_request *request) {
    tw_require(self, request, "the request");
    tw_transfer described;
    describe(self, &described, given, comm, receives);
    tw_transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        tw_rank_fail(self, TWITE_ERROR_MEMORY, "out of memory");
    *transfer = described;
    transfer->older = self->held;
    if (self->held)
        self->held->newer = transfer;
    return *request = self->held = transfer;
}

int twite_mpi_isend(const void *data, int count, twite_mpi_datatype type, int destination, int tag,
                    twite_mpi_comm comm, twite_mpi_request *request) {
    TW_ENTER(self, "MPI_Isend");
    tw_start_send(self,
                  hold(self, (message){data, count, type, destination, tag}, comm, false, request),
                  true);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_irecv(void *data, int count, twite_mpi_datatype type, int source, int tag,
                    twite_mpi_comm comm, twite_mpi_request *request) {
    TW_ENTER(self, "MPI_Irecv");
    tw_start_receive(self,
                     hold(self, (message){data, count, type, source, tag}, comm, true, request));
    return TWITE_MPI_SUCCESS;
}

static void complete(tw_rank *self, twite_mpi_request *request, twite_mpi_status *status) {
    tw_transfer *transfer = *request;
    if (transfer) {
        tw_await(self, transfer);
        *(transfer->newer ? &transfer->newer->older : &self->held) = transfer->older;
        if (transfer->older)
            transfer->older->newer = transfer->newer;
    }
    report(transfer, status);
    free(transfer);
    *request = NULL;
}

int twite_mpi_wait(twite_mpi_request *request, twite_mpi_status *status) {
    TW_ENTER(self, "MPI_Wait");
    tw_require(self, request, "the request");
    complete(self, request, status);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_waitall(int count, twite_mpi_request *requests, twite_mpi_status *statuses) {
    TW_ENTER(self, "MPI_Waitall");
    if (count < 0)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the count is %d", count);
    for (int i = 0; i < count; i++) {
        tw_require(self, requests, "the list of requests");
        complete(self, &requests[i], statuses ? &statuses[i] : NULL);
    }
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_get_count(const twite_mpi_status *status, twite_mpi_datatype type, int *count) {
    TW_ENTER(self, "MPI_Get_count");
    tw_require(self, status, "the status");
    tw_require(self, count, "the count");
    size_t extent = tw_extent_of(self, type);
    bool whole = status->twite_bytes % extent == 0 && status->twite_bytes / extent <= INT_MAX;
    *count = whole ? (int)(status->twite_bytes / extent) : TWITE_MPI_UNDEFINED;
    return TWITE_MPI_SUCCESS;
}
