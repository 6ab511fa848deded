#include <stdlib.h>

#include "mpi/checks.h"

enum { LONG = 20011, MANY = 100 };

/* In ints: around each size at which a message takes another way. */
static const int lengths[] = {0, 1, 8, 9, 16, 64, 65, 1024, 1025, 8192, LONG};
enum { LENGTHS = sizeof lengths / sizeof *lengths };

static int *filled(int count, int seed) {
    int *numbers = malloc((LONG + 1) * sizeof *numbers);
    for (int i = 0; i <= LONG; i++)
        numbers[i] = i < count ? seed * 100003 + i : -1;
    return numbers;
}

/* Frees them. What lies past `count` is as it was made with `rest` elements of `old_seed`. */
static void require_over(int *numbers, int count, int seed, int rest, int old_seed) {
    bool same = true;
    for (int i = 0; i <= LONG; i++)
        same = same && numbers[i] == (i < count  ? seed * 100003 + i
                                      : i < rest ? old_seed * 100003 + i
                                                 : -1);
    free(numbers);
    REQUIRE(same);
}

static void require_numbers(int *numbers, int count, int seed) {
    require_over(numbers, count, seed, 0, 0);
}

static void require_status(const MPI_Status *status, int source, int tag, int count) {
    int found = -1;
    MPI_Get_count(status, MPI_INT, &found);
    REQUIRE(status->MPI_SOURCE == source && status->MPI_TAG == tag && found == count);
}

static void messages_of_every_length_arrive_whole(const world *self) {
    for (int i = 0; i < LENGTHS && self->partner != MPI_PROC_NULL; i++) {
        bool sends = self->rank % 2 == i % 2;
        int *numbers = filled(sends ? lengths[i] : 0, self->rank);
        MPI_Status status;
        if (sends) {
            MPI_Send(numbers, lengths[i], MPI_INT, self->partner, i, MPI_COMM_WORLD);
        } else {
            MPI_Recv(numbers, LONG, MPI_INT, self->partner, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            require_status(&status, self->partner, i, lengths[i]);
        }
        require_numbers(numbers, lengths[i], sends ? self->rank : self->partner);
    }
}

static void short_and_long_messages_keep_their_order(const world *self) {
    int *sent = filled(LONG, self->rank);
    MPI_Request requests[MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Isend(sent, lengths[i % (LENGTHS - 2)], MPI_INT, self->next, i % 3, MPI_COMM_WORLD,
                  &requests[i]);
    int *received = filled(0, 0);
    for (int i = 0; i < MANY; i++) {
        MPI_Status status;
        MPI_Recv(received, LONG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        require_status(&status, self->previous, i % 3, lengths[i % (LENGTHS - 2)]);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    REQUIRE(requests[MANY - 1] == MPI_REQUEST_NULL);
    require_numbers(received, lengths[LENGTHS - 3], self->previous);
    free(sent);
}

static void a_tag_picks_its_message_and_the_first_receive_wins(const world *self) {
    const int sent[] = {10, 11, 12, 13};
    const int tags[] = {7, 32767, 7, 0};
    const int wanted_tags[] = {0, 7, MPI_ANY_TAG, 7};
    for (int early = 0; early < 2; early++) {
        int received[4] = {0};
        MPI_Request requests[8];
        for (int step = 0; step < 2; step++) {
            for (int i = 0; i < 4; i++) {
                if (step == early)
                    MPI_Isend(&sent[i], 1, MPI_INT, self->next, tags[i], MPI_COMM_WORLD,
                              &requests[i]);
                else
                    MPI_Irecv(&received[i], 1, MPI_INT, self->previous, wanted_tags[i],
                              MPI_COMM_WORLD, &requests[4 + i]);
            }
            MPI_Barrier(MPI_COMM_WORLD);
        }
        MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
        REQUIRE(received[0] == 13 && received[1] == 10 && received[2] == 11 && received[3] == 12);
    }
}

static void any_source_takes_each_message_once(const world *self) {
    int counts[MOST_RANKS] = {0};
    for (int i = 0; i < MANY && self->rank > 0; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 5, MPI_COMM_WORLD);
    for (int i = 0; i < MANY * (self->size - 1) && self->rank == 0; i++) {
        int number = -1;
        MPI_Status status;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &status);
        REQUIRE(number == counts[status.MPI_SOURCE]++);
    }
}

static void the_null_process_and_the_null_request_do_nothing(const world *self) {
    int *numbers = filled(LONG, self->rank);
    MPI_Status statuses[3];
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Send(numbers, LONG, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD);
    MPI_Sendrecv_replace(numbers, LONG, MPI_INT, MPI_PROC_NULL, 1, MPI_PROC_NULL, 1, MPI_COMM_WORLD,
                         statuses);
    require_status(statuses, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    MPI_Irecv(numbers, LONG, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&self->rank, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    require_status(&statuses[0], MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    require_status(&statuses[1], MPI_PROC_NULL, MPI_ANY_TAG, 0);
    require_numbers(numbers, LONG, self->rank);
}

static void a_rank_may_send_to_itself(const world *self) {
    int *sent = filled(LONG, 1);
    int *received = filled(0, 0);
    MPI_Status status;
    MPI_Sendrecv(sent, LONG, MPI_INT, 0, 2, received, LONG, MPI_INT, MPI_ANY_SOURCE, 2,
                 MPI_COMM_SELF, &status);
    require_status(&status, 0, 2, LONG);
    MPI_Sendrecv_replace(received, LONG, MPI_INT, self->rank, 3, self->rank, 3, MPI_COMM_WORLD,
                         &status);
    require_numbers(received, LONG, 1);
    MPI_Sendrecv(sent, 7, MPI_BYTE, 0, 2, &sent[8], 8, MPI_BYTE, 0, 2, MPI_COMM_SELF, &status);
    require_status(&status, 0, 2, MPI_UNDEFINED);
    free(sent);
}

static void data_are_replaced_in_a_ring_a_chain_and_pairs(const world *self) {
    const int peers[][2] = {
        {self->next, self->previous},
        {self->next ? self->next : MPI_PROC_NULL, self->rank ? self->previous : MPI_PROC_NULL},
        {self->partner, self->partner}};
    for (int i = 0; i < 3 * LENGTHS; i++) {
        int *numbers = filled(lengths[i / 3], self->rank);
        int source = peers[i % 3][1];
        MPI_Sendrecv_replace(numbers, lengths[i / 3], MPI_INT, peers[i % 3][0], i, source, i,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        require_numbers(numbers, lengths[i / 3], source == MPI_PROC_NULL ? self->rank : source);
    }
}

/* The even rank's receive is met by a plain send, short or long, before its own data can leave. */
static void a_replace_receives_before_its_send_is_taken(const world *self) {
    for (int i = 0; i < LENGTHS && self->partner != MPI_PROC_NULL; i++) {
        int *numbers = filled(LONG, self->rank);
        if (self->rank % 2 == 0) {
            MPI_Sendrecv_replace(numbers, LONG, MPI_INT, self->partner, 1, self->partner, 1,
                                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            require_over(numbers, lengths[i], self->partner, LONG, self->rank);
        } else {
            MPI_Send(numbers, lengths[i], MPI_INT, self->partner, 1, MPI_COMM_WORLD);
            MPI_Recv(numbers, LONG, MPI_INT, self->partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            require_numbers(numbers, LONG, self->partner);
        }
    }
}

/* Two ranks replace at once, but an earlier receive or send of the even one takes a part in it. */
static void two_replaces_need_not_match_each_other(const world *self) {
    for (int sends = 0; sends < 2 && self->partner != MPI_PROC_NULL; sends++) {
        int *numbers = filled(LONG, self->rank);
        int *other = filled(LONG, 100 + self->rank);
        bool even = self->rank % 2 == 0;
        MPI_Request request = MPI_REQUEST_NULL;
        if (even && sends)
            MPI_Isend(other, LONG, MPI_INT, self->partner, 1, MPI_COMM_WORLD, &request);
        else if (even)
            MPI_Irecv(other, LONG, MPI_INT, self->partner, 1, MPI_COMM_WORLD, &request);
        MPI_Sendrecv_replace(numbers, LONG, MPI_INT, self->partner, 1, self->partner, 1,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (!even && sends)
            MPI_Recv(other, LONG, MPI_INT, self->partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else if (!even)
            MPI_Send(other, LONG, MPI_INT, self->partner, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        bool crossed = even != sends;
        require_numbers(numbers, LONG, self->partner + (crossed ? 100 : 0));
        require_numbers(other, LONG, crossed ? self->partner : 100 + self->rank);
    }
}

const check message_checks[] = {CHECK(messages_of_every_length_arrive_whole),
                                CHECK(short_and_long_messages_keep_their_order),
                                CHECK(a_tag_picks_its_message_and_the_first_receive_wins),
                                CHECK(any_source_takes_each_message_once),
                                CHECK(the_null_process_and_the_null_request_do_nothing),
                                CHECK(a_rank_may_send_to_itself),
                                CHECK(data_are_replaced_in_a_ring_a_chain_and_pairs),
                                CHECK(a_replace_receives_before_its_send_is_taken),
                                CHECK(two_replaces_need_not_match_each_other),
                                {0}};
