#include "app/ranks/team.h"

#include <stdio.h>

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"

/* MPI counts in ints. */
enum { MOST_MESSAGE_BYTES = 1 << 30 };

tw_team tw_team_join(bool shares_process) {
    tw_team team = {.shares_process = shares_process};
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    return team;
}

void tw_team_swap(tw_team *self, const void *sent, size_t sent_bytes, int to, void *received,
                  size_t received_bytes, int from) {
    double start = tw_team_start_talk(self);
    self->traffic.bytes += sent_bytes;
    for (size_t done = 0; done < tw_max(sent_bytes, received_bytes); done += MOST_MESSAGE_BYTES) {
        int out = (int)tw_min(sent_bytes - tw_min(sent_bytes, done), MOST_MESSAGE_BYTES);
        int in = (int)tw_min(received_bytes - tw_min(received_bytes, done), MOST_MESSAGE_BYTES);
        self->traffic.messages += out > 0;
        MPI_Sendrecv(out ? (const char *)sent + done : NULL, out, MPI_BYTE,
                     out ? to : MPI_PROC_NULL, 0, in ? (char *)received + done : NULL, in, MPI_BYTE,
                     in ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    tw_team_end_talk(self, start);
}

tw_parcel tw_parcel_make(tw_arena *arena, size_t bytes) {
    return (tw_parcel){tw_arena_array(arena, bytes / MOST_MESSAGE_BYTES + 3, sizeof(MPI_Request)),
                       0};
}

void tw_team_post(tw_team *self, tw_parcel *parcel, const void *data, size_t bytes, int to) {
    double start = tw_team_start_talk(self);
    for (size_t done = 0; done < bytes; done += MOST_MESSAGE_BYTES, self->traffic.messages++)
        MPI_Isend((const char *)data + done, (int)tw_min(bytes - done, MOST_MESSAGE_BYTES),
                  MPI_BYTE, to, 0, MPI_COMM_WORLD, &parcel->requests[parcel->pending++]);
    self->traffic.bytes += bytes;
    tw_team_end_talk(self, start);
}

void tw_team_expect(tw_team *self, tw_parcel *parcel, void *data, size_t bytes, int from) {
    double start = tw_team_start_talk(self);
    for (size_t done = 0; done < bytes; done += MOST_MESSAGE_BYTES)
        MPI_Irecv((char *)data + done, (int)tw_min(bytes - done, MOST_MESSAGE_BYTES), MPI_BYTE,
                  from, 0, MPI_COMM_WORLD, &parcel->requests[parcel->pending++]);
    tw_team_end_talk(self, start);
}

void tw_team_settle(tw_team *self, tw_parcel *parcel) {
    double start = tw_team_start_talk(self);
    for (; parcel->pending > 0; parcel->pending--)
        MPI_Wait(&parcel->requests[parcel->pending - 1], MPI_STATUS_IGNORE);
    tw_team_end_talk(self, start);
}

tw_verdict tw_verdict_of(const tw_team *self, twite_status status) {
    tw_verdict verdict = {.status = status};
    if (status != TWITE_OK)
        snprintf(verdict.message, sizeof verdict.message, self->rank ? "%.1000s (rank %d)" : "%s",
                 twite_error_message(), self->rank);
    return verdict;
}

twite_status tw_verdict_status(const tw_verdict *verdict) {
    return verdict->status == TWITE_OK ? TWITE_OK
                                       : TW_FAIL(verdict->status, "%s", verdict->message);
}

static void count_collective(tw_team *self, double start) {
    self->traffic.collectives++;
    tw_team_end_talk(self, start);
}

void tw_team_broadcast(tw_team *self, void *data, size_t bytes, int root) {
    double start = tw_team_start_talk(self);
    MPI_Bcast(data, (int)bytes, MPI_BYTE, root, MPI_COMM_WORLD);
    count_collective(self, start);
}

void tw_team_reduce_array(tw_team *self, void *values, int count, MPI_Datatype type,
                          MPI_Op operation) {
    double start = tw_team_start_talk(self);
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, MPI_COMM_WORLD);
    count_collective(self, start);
}

void tw_team_reduce(tw_team *self, void *value, MPI_Datatype type, MPI_Op operation) {
    tw_team_reduce_array(self, value, 1, type, operation);
}

bool tw_team_any(tw_team *self, bool own) {
    int any = own;
    tw_team_reduce(self, &any, MPI_INT, MPI_LOR);
    return any;
}

twite_status tw_team_agree(tw_team *self, twite_status status) {
    int first = status == TWITE_OK ? self->size : self->rank;
    tw_team_reduce(self, &first, MPI_INT, MPI_MIN);
    if (first == self->size)
        return status;
    tw_verdict verdict = tw_verdict_of(self, status);
    tw_team_broadcast(self, &verdict, sizeof verdict, first);
    return tw_verdict_status(&verdict);
}

twite_status tw_team_agree_to_go_on(tw_team *self, twite_status status) {
    if (status == TWITE_OK && tw_interrupted())
        status = TW_FAIL(TWITE_ERROR_STOPPED, "interrupted");
    return tw_team_agree(self, status);
}

void tw_team_gather_notes(tw_team *self, tw_notes *notes) {
    if (self->rank > 0) {
        tw_team_send(self, &notes->count, sizeof notes->count, 0);
        for (size_t i = 0; i < notes->count; i++)
            tw_team_send(self, notes->lines[i], TW_NOTE_BYTES, 0);
        return;
    }
    for (int rank = 1; rank < self->size; rank++) {
        size_t count = 0;
        tw_team_receive(self, &count, sizeof count, rank);
        for (char line[TW_NOTE_BYTES]; count > 0; count--) {
            tw_team_receive(self, line, sizeof line, rank);
            tw_note(notes, "%s", line);
        }
    }
}
