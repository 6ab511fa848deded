/* The job queue, on the device that is a host thread. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "offload/device.h"
#include "support/testing.h"

enum { LENGTH = TWITE_CHAIN_MULTIPLE };

static twite_device *open_coherent(double spin_seconds) {
    twite_device *device = NULL;
    assert_ok(twite_device_open(
        "coherent", &(twite_device_options){sizeof(twite_device_options), spin_seconds}, &device));
    return device;
}

/* With an odd number of links, it negates. */
static twite_device_plan *plan_chain(twite_device *device, size_t length, size_t links) {
    twite_device_plan *plan = NULL;
    twite_chain_options options = {sizeof options, length, links, .factor = -2};
    assert_ok(twite_device_plan_chain(device, &options, &plan));
    return plan;
}

static twite_ticket submit(twite_device *device, twite_job job) {
    twite_ticket ticket = 0;
    job.size = sizeof job;
    assert_ok(twite_job_submit(device, &job, &ticket));
    return ticket;
}

enum { CLIENTS = 4, WINDOW = 100 };

typedef struct client {
    twite_device *device;
    const twite_device_plan *plan;
    size_t jobs, wrong;
    bool polls;
    float numbers[WINDOW][LENGTH];
} client;

static bool collect(const client *self, twite_ticket ticket, size_t job) {
    int ended = 0;
    while (self->polls && twite_job_poll(self->device, ticket, &ended) == TWITE_OK && !ended)
        sched_yield();
    return (ended || twite_job_wait(self->device, ticket, 60) == TWITE_OK) &&
           self->numbers[job % WINDOW][job % LENGTH] == -(float)job;
}

/* Together the clients ask for more than the ring holds. */
static void *run_client(void *argument) {
    client *self = argument;
    twite_ticket tickets[WINDOW] = {0};
    for (size_t i = 0; i < self->jobs + WINDOW; i++) {
        float *numbers = self->numbers[i % WINDOW];
        if (i >= WINDOW)
            self->wrong += !collect(self, tickets[i % WINDOW], i - WINDOW);
        numbers[i % LENGTH] = (float)i;
        twite_job job = {sizeof job, self->plan, numbers, numbers, 1};
        while (i < self->jobs &&
               twite_job_submit(self->device, &job, &tickets[i % WINDOW]) == TWITE_ERROR_BUSY)
            sched_yield();
    }
    return NULL;
}

static void run_clients(double spin_seconds, size_t jobs) {
    twite_device *device = open_coherent(spin_seconds);
    client *clients = must_allocate(CLIENTS, sizeof *clients);
    pthread_t threads[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) {
        clients[i] =
            (client){device, plan_chain(device, LENGTH, 1), jobs / CLIENTS, .polls = i % 2};
        assert_int_equal(pthread_create(&threads[i], NULL, run_client, &clients[i]), 0);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(clients[i].wrong, 0);
    }
    twite_device_close(device);
    free(clients);
}

TEST(a_million_jobs_from_four_threads_each_run_once) {
    run_clients(0, 1000000);
}

TEST(no_wake_is_lost_when_nobody_spins) {
    run_clients(-1, 40000);
    twite_device *device = open_coherent(-1);
    for (int i = 0; i < 5000; i++)
        assert_ok(twite_job_wait(device, submit(device, (twite_job){0}), 60));
    twite_device_close(device);
}

/* A driver whose pieces wait for the test, and fail when it says. */
static atomic_int permits, starts;
static atomic_bool failing;

static twite_status start_when_let(void *state, const tw_piece *piece) {
    starts++;
    while (permits == 0)
        usleep(100);
    permits--;
    if (failing)
        return TW_FAIL(TWITE_ERROR_DEVICE, "broke at %d", starts);
    return tw_coherent_kind.start(state, piece);
}

static twite_device *open_gated(void) {
    static tw_device_kind gated;
    gated = tw_coherent_kind;
    gated.start = start_when_let;
    permits = starts = 0;
    failing = false;
    twite_device *device = open_coherent(0);
    device->kind = &gated;
    return device;
}

TEST(a_job_that_times_out_goes_on_and_a_full_ring_says_so) {
    twite_device *device = open_gated();
    float numbers[LENGTH] = {1};
    twite_ticket first =
        submit(device, (twite_job){0, plan_chain(device, LENGTH, 1), numbers, numbers, 1});
    twite_ticket last = 0;
    for (size_t i = 1; i < TWITE_DEVICE_MAX_JOBS; i++)
        last = submit(device, (twite_job){0});
    assert_fails(
        twite_job_submit(device, &(twite_job){.size = sizeof(twite_job)}, &(twite_ticket){0}),
        TWITE_ERROR_BUSY, "256 jobs in flight");
    double start = tw_clock();
    assert_fails(twite_job_wait(device, first, 0.02), TWITE_ERROR_TIMEOUT, "goes on");
    assert_true(tw_clock() - start >= 0.0195);
    assert_int_equal(twite_job_wait(device, first, 0), TWITE_ERROR_TIMEOUT);
    int ended = 1;
    assert_ok(twite_job_poll(device, first, &ended));
    assert_false(ended);
    permits = TWITE_DEVICE_MAX_JOBS;
    assert_ok(twite_job_wait(device, last, INFINITY));
    assert_ok(twite_job_poll(device, first, &ended));
    assert_true(ended && numbers[0] == -1);
    twite_device_close(device);
}

static void *let_one_go_later(void *device) {
    while (!((twite_device *)device)->queue.closing)
        usleep(100);
    usleep(20000);
    permits = 1;
    return NULL;
}

TEST(closing_waits_for_the_running_item_and_drops_the_rest) {
    twite_device *device = open_gated();
    float numbers[3][LENGTH] = {{1}, {2}, {3}};
    const twite_device_plan *plan = plan_chain(device, LENGTH, 1);
    submit(device, (twite_job){0, plan, numbers, numbers, 2});
    submit(device, (twite_job){0, plan, numbers[2], numbers[2], 1});
    while (starts == 0)
        usleep(100);
    pthread_t thread;
    pthread_create(&thread, NULL, let_one_go_later, device);
    twite_device_close(device);
    assert_true(numbers[0][0] == -1 && numbers[1][0] == 2 && numbers[2][0] == 3);
    pthread_join(thread, NULL);
}

TEST(freeing_memory_or_a_plan_waits_for_the_jobs) {
    enum { LONG = 1 << 20 };
    twite_device *device = open_coherent(0);
    twite_device_plan *plan = plan_chain(device, LONG, 101);
    void *memory = NULL;
    assert_ok(twite_device_alloc(device, LONG * sizeof(float), &memory));
    int ended = 0;
    twite_ticket ticket = submit(device, (twite_job){0, plan, memory, memory, 1});
    twite_device_plan_destroy(plan);
    assert_true(twite_job_poll(device, ticket, &ended) == TWITE_OK && ended);
    ticket = submit(device, (twite_job){0, plan_chain(device, LONG, 101), memory, memory, 1});
    twite_device_free(device, memory);
    assert_true(twite_job_poll(device, ticket, &ended) == TWITE_OK && ended);
    twite_device_close(device);
}

TEST(a_failure_is_its_own_jobs_and_is_never_taken_for_success) {
    twite_device *device = open_gated();
    float numbers[2][LENGTH] = {{1}, {2}};
    permits = INT32_MAX;
    failing = true;
    twite_ticket failed =
        submit(device, (twite_job){0, plan_chain(device, LENGTH, 1), numbers, numbers, 2});
    assert_fails(twite_job_wait(device, failed, 60), TWITE_ERROR_DEVICE, "coherent: broke at 1");
    assert_int_equal(starts, 1);
    failing = false;
    assert_ok(twite_job_wait(device, submit(device, (twite_job){0}), 60));
    failing = true;
    for (size_t i = 0; i < TWITE_DEVICE_MAX_JOBS; i++) {
        assert_fails(twite_job_wait(device, failed, 60), TWITE_ERROR_DEVICE, "broke at 1");
        assert_fails(twite_job_wait(device, submit(device, (twite_job){0}), 60), TWITE_ERROR_DEVICE,
                     "broke");
    }
    assert_fails(twite_job_wait(device, failed, 60), TWITE_ERROR_DEVICE, "may have failed");
    twite_device_close(device);
}

TEST(an_idle_device_sleeps) {
    twite_device *device = open_coherent(0);
    assert_ok(twite_job_wait(device, submit(device, (twite_job){0}), 60));
    double deadline = tw_clock() + 30;
    while (!device->queue.server_asleep && tw_clock() < deadline)
        usleep(1000);
    clockid_t clock = 0;
    struct timespec used[2];
    assert_int_equal(pthread_getcpuclockid(device->queue.server, &clock), 0);
    clock_gettime(clock, &used[0]);
    usleep(100000);
    clock_gettime(clock, &used[1]);
    assert_true((used[1].tv_sec - used[0].tv_sec) * 1000000000 + used[1].tv_nsec - used[0].tv_nsec <
                10000000);
    twite_device_close(device);
}

TEST(after_a_fork_it_refuses_and_does_not_hang) {
    twite_device *device = open_coherent(0);
    pid_t child = fork();
    if (child == 0) {
        twite_status status =
            twite_job_submit(device, &(twite_job){.size = sizeof(twite_job)}, &(twite_ticket){0});
        twite_device_close(device);
        _exit(status == TWITE_ERROR_DEVICE && strstr(twite_error_message(), "fork") ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_ok(twite_job_wait(device, submit(device, (twite_job){0}), 60));
    twite_device_close(device);
}

static void assert_refused(twite_device *device, twite_job job, const char *words) {
    job.size = sizeof job;
    assert_fails(twite_job_submit(device, &job, &(twite_ticket){0}), TWITE_ERROR_ARGUMENT, words);
}

TEST(wrong_calls_are_refused) {
    twite_device *device = NULL;
    assert_fails(twite_device_open("gpu", NULL, &device), TWITE_ERROR_ARGUMENT,
                 "gpu: is no device");
    assert_fails(twite_device_open("coherent:1", NULL, &device), TWITE_ERROR_ARGUMENT, "no modes");
    assert_null(device);
    device = open_coherent(0);
    twite_device *other = open_coherent(0);
    const twite_device_plan *plan = plan_chain(device, LENGTH, 1);
    float numbers[3 * LENGTH];
    assert_refused(other, (twite_job){0, plan, numbers, numbers, 1}, "another device");
    assert_refused(device, (twite_job){0, plan, numbers, numbers + 1, 1}, "overlap");
    assert_refused(device, (twite_job){0, plan, numbers + LENGTH, numbers, 2}, "overlap");
    assert_refused(device, (twite_job){0, plan, NULL, NULL, 1}, "source is NULL");
    assert_refused(device, (twite_job){0, plan, numbers, numbers, 0}, "count is 0");
    assert_refused(device, (twite_job){0, plan, numbers, numbers, SIZE_MAX / 2}, "memory");
    assert_refused(device, (twite_job){0, NULL, numbers, numbers, 1}, "plan is NULL");
    twite_ticket ticket = submit(device, (twite_job){0});
    assert_fails(twite_job_wait(device, ticket + 1, 1), TWITE_ERROR_ARGUMENT, "ticket");
    assert_fails(twite_job_wait(device, 0, 1), TWITE_ERROR_ARGUMENT, "ticket");
    assert_fails(twite_job_wait(device, ticket, NAN), TWITE_ERROR_ARGUMENT, "seconds");

    twite_device_plan *made = NULL;
    twite_fft_options fft = {sizeof fft, 64, .precision = TWITE_Q15};
    assert_fails(twite_device_plan_fft(device, &fft, &made), TWITE_ERROR_UNSUPPORTED,
                 "fixed point");
    twite_chain_options chain = {sizeof chain, 100, .links = 1};
    assert_fails(twite_device_plan_chain(device, &chain, &made), TWITE_ERROR_ARGUMENT,
                 "multiple of 128");
    twite_spectrometer_options units = {sizeof units, .integrate = 33};
    assert_fails(twite_device_plan_units(device, &units, 1, &made), TWITE_ERROR_ARGUMENT,
                 "1 to 32");
    twite_device_close(other);
    twite_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_jobs_from_four_threads_each_run_once),
        cmocka_unit_test(no_wake_is_lost_when_nobody_spins),
        cmocka_unit_test(a_job_that_times_out_goes_on_and_a_full_ring_says_so),
        cmocka_unit_test(closing_waits_for_the_running_item_and_drops_the_rest),
        cmocka_unit_test(freeing_memory_or_a_plan_waits_for_the_jobs),
        cmocka_unit_test(a_failure_is_its_own_jobs_and_is_never_taken_for_success),
        cmocka_unit_test(an_idle_device_sleeps),
        cmocka_unit_test(after_a_fork_it_refuses_and_does_not_hang),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
