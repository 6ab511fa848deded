/* What threaded MPI does where the standard lets a job hang or die. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "support/testing.h"

enum { LONG = 100000 };

static int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

#define RANKS(name) static int name(void *argument __attribute__((unused)))

#define assert_job_fails(ranks, function, status, message)                                         \
    do {                                                                                           \
        assert_int_equal(twite_mpiexec(ranks, function, NULL, NULL), status);                      \
        assert_string_equal(twite_error_message(), message);                                       \
    } while (0)

RANKS(both_receive) {
    return MPI_Recv(NULL, 0, MPI_INT, own_rank() ^ 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

RANKS(both_send) {
    static const char data[LONG];
    return MPI_Send(data, LONG, MPI_CHAR, own_rank() ^ 1, 3, MPI_COMM_WORLD);
}

RANKS(one_leaves) {
    MPI_Request request;
    if (own_rank() == 0)
        return 0;
    MPI_Irecv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

RANKS(one_exits) {
    if (own_rank() == 0)
        pthread_exit(NULL);
    return MPI_Barrier(MPI_COMM_WORLD);
}

RANKS(collectives_differ) {
    int number = 0;
    return own_rank() ? MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD)
                      : MPI_Barrier(MPI_COMM_WORLD);
}

RANKS(tags_differ) {
    char data[LONG] = "";
    return MPI_Sendrecv_replace(data, LONG, MPI_CHAR, own_rank() ^ 1, 0, own_rank() ^ 1, own_rank(),
                                MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

TEST(a_deadlock_names_the_ranks_and_their_calls) {
    assert_job_fails(
        2, both_receive, TWITE_ERROR_DEADLOCK,
        "deadlock: rank 0 in MPI_Recv from rank 1, tag 7; rank 1 in MPI_Recv from rank 0, tag 7");
    assert_job_fails(
        2, both_send, TWITE_ERROR_DEADLOCK,
        "deadlock: rank 0 in MPI_Send to rank 1, tag 3; rank 1 in MPI_Send to rank 0, tag 3");
    assert_job_fails(2, one_leaves, TWITE_ERROR_DEADLOCK,
                     "deadlock: rank 1 in MPI_Wait for MPI_Irecv from rank 0 (which has ended)");
    assert_fails(twite_mpiexec(2, one_exits, NULL, NULL), TWITE_ERROR_DEADLOCK, "has ended");
    assert_job_fails(
        2, collectives_differ, TWITE_ERROR_DEADLOCK,
        "deadlock: rank 0 in MPI_Barrier from rank 1; rank 1 in MPI_Bcast from rank 0");
    assert_fails(twite_mpiexec(2, tags_differ, NULL, NULL), TWITE_ERROR_DEADLOCK,
                 "MPI_Sendrecv_replace");
    assert_fails(twite_mpiexec(64, both_receive, NULL, NULL), TWITE_ERROR_DEADLOCK, "and 56 more");
}

static double seconds_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

RANKS(one_is_slow) {
    double start = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    if (own_rank() == 0)
        nanosleep(&(struct timespec){0, 400000000}, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds_of(CLOCK_THREAD_CPUTIME_ID) - start > 0.1;
}

TEST(a_slow_rank_is_no_deadlock_and_the_others_sleep) {
    assert_ok(twite_mpiexec(2, one_is_slow, NULL, NULL));
}

static int too_long(void *bytes) {
    char data[LONG] = "";
    if (own_rank() == 0)
        return MPI_Send(data, *(int *)bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    return MPI_Recv(data, 3, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

TEST(a_truncated_message_is_an_error) {
    for (int bytes = 4; bytes < LONG; bytes *= 20)
        assert_fails(twite_mpiexec(2, too_long, &bytes, NULL), TWITE_ERROR_DATA,
                     "rank 1 in MPI_Recv: message truncated: rank 0 sent");
}

static void count_cleanup(void *cleanups) {
    ++*(atomic_int *)cleanups;
}

/* The others are in the middle of copies from its stack, and of requests. */
static int one_aborts(void *cleanups) {
    char data[LONG] = "";
    char kept[100];
    MPI_Request request;
    MPI_Irecv(kept, 100, MPI_CHAR, MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &request);
    pthread_cleanup_push(count_cleanup, cleanups);
    for (int round = 0; round < 5 || own_rank() != 2; round++) {
        MPI_Send(data, 100, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        MPI_Sendrecv_replace(data, LONG, MPI_CHAR, (own_rank() + 1) % 4, 0, MPI_ANY_SOURCE, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Abort(MPI_COMM_WORLD, 42);
    pthread_cleanup_pop(0);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

RANKS(one_fails) {
    return own_rank() == 1 ? 3 : MPI_Barrier(MPI_COMM_WORLD);
}

TEST(an_abort_ends_every_rank_and_the_next_job_runs) {
    for (int job = 0; job < 20; job++) {
        atomic_int cleanups = 0;
        assert_fails(twite_mpiexec(4, one_aborts, &cleanups, NULL), TWITE_ERROR_STOPPED,
                     "rank 2 in MPI_Abort: aborted with code 42");
        assert_int_equal(cleanups, 4);
    }
    assert_job_fails(3, one_fails, TWITE_ERROR_STOPPED, "rank 1 in its function: returned 3");
    assert_ok(twite_mpiexec(1, one_fails, NULL, NULL));
}

static void *call_without_a_rank(void *refused) {
    *(bool *)refused = MPI_Barrier(MPI_COMM_WORLD) == MPI_ERR_OTHER &&
                       strstr(twite_error_message(), "not a running rank");
    return NULL;
}

static int wrong_call(void *which) {
    static float number;
    static MPI_Request request;
    switch (*(int *)which) {
    case 0:
        return MPI_Send(&number, 1, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
    case 1:
        return MPI_Send(&number, 1, MPI_FLOAT, 0, MPI_ANY_TAG, MPI_COMM_WORLD);
    case 2:
        return MPI_Bcast(&number, -1, MPI_FLOAT, 0, MPI_COMM_WORLD);
    case 3:
        return MPI_Bcast(&number, 1, MPI_SUM, 0, MPI_COMM_WORLD);
    case 4:
        return MPI_Barrier(MPI_COMM_NULL);
    case 5:
        return MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_FLOAT, MPI_BXOR, MPI_COMM_WORLD);
    case 6:
        return MPI_Dims_create(7, 2, (int[]){2, 0});
    case 7:
        return MPI_Cart_shift(MPI_COMM_WORLD, 0, 1, &(int){0}, &(int){0});
    default:
        return MPI_Irecv(&number, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, &request);
    }
}

TEST(a_wrong_call_is_named) {
    const char *const faults[] = {"MPI_Send: the destination is 1",
                                  "the tag is -1",
                                  "a count is -1",
                                  "the datatype",
                                  "MPI_COMM_NULL",
                                  "not apply to MPI_FLOAT",
                                  "7 nodes",
                                  "not a Cartesian grid",
                                  "MPI_Irecv is still pending"};
    for (int i = 0; i < 9; i++)
        assert_fails(twite_mpiexec(1, wrong_call, &i, NULL), TWITE_ERROR_ARGUMENT, faults[i]);
    pthread_t other;
    bool refused = false;
    assert_int_equal(pthread_create(&other, NULL, call_without_a_rank, &refused), 0);
    pthread_join(other, NULL);
    assert_true(refused);
    assert_fails(twite_mpiexec(0, one_fails, NULL, NULL), TWITE_ERROR_ARGUMENT, "from 1 to 1024");
    twite_mpi_options options = {sizeof options, .buffer_bytes = 255};
    assert_fails(twite_mpiexec(1, one_fails, NULL, &options), TWITE_ERROR_ARGUMENT, "from 256");
}

/* Far more than an inbox holds, while the receiver is away, and then more than it keeps. */
static int flood(void *sent) {
    enum { EARLY = 1000, ALL = 20000 };
    int wrong = 0;
    for (int i = 0; i < ALL && own_rank() == 0; i++) {
        MPI_Send(&i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        ++*(atomic_int *)sent;
    }
    while (own_rank() == 1 && *(atomic_int *)sent < EARLY)
        sched_yield();
    for (int i = 0, number = 0; i < ALL && own_rank() == 1; i++) {
        MPI_Recv(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        wrong |= number != i;
    }
    return wrong;
}

static int nest(void *argument) {
    atomic_int sent = 0;
    (void)argument;
    return twite_mpiexec(2, flood, &sent, NULL) != TWITE_OK || MPI_Barrier(MPI_COMM_WORLD);
}

TEST(jobs_run_side_by_side_and_a_short_send_does_not_wait) {
    assert_ok(twite_mpiexec(3, nest, NULL, NULL));
}

/* The barrier comes behind far more messages than a rank keeps without holding their sender back.
 */
static int flood_before_barrier(void *count) {
    enum { ALL = 100000 };
    int numbers[20] = {0};
    for (int i = 0; i < ALL && own_rank() > 0; i++) {
        numbers[0] = i;
        MPI_Send(numbers, *(int *)count, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    int next[3] = {0};
    for (int i = 0; i < 2 * ALL && own_rank() == 0; i++) {
        MPI_Status status;
        MPI_Recv(numbers, 20, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        if (*(int *)count > 0 && numbers[0] != next[status.MPI_SOURCE]++)
            return 1;
    }
    return 0;
}

TEST(short_sends_never_deadlock_however_many) {
    assert_ok(twite_mpiexec(3, flood_before_barrier, &(int){0}, NULL));
    assert_ok(twite_mpiexec(3, flood_before_barrier, &(int){1}, NULL));
    assert_ok(twite_mpiexec(3, flood_before_barrier, &(int){20}, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadlock_names_the_ranks_and_their_calls),
        cmocka_unit_test(a_slow_rank_is_no_deadlock_and_the_others_sleep),
        cmocka_unit_test(a_truncated_message_is_an_error),
        cmocka_unit_test(an_abort_ends_every_rank_and_the_next_job_runs),
        cmocka_unit_test(a_wrong_call_is_named),
        cmocka_unit_test(jobs_run_side_by_side_and_a_short_send_does_not_wait),
        cmocka_unit_test(short_sends_never_deadlock_however_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
