/* Threads, batches and forks change no bit of a result. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fft/fft_trial.h"

static const size_t thread_counts[] = {1, 2, 5};
enum { THREAD_COUNTS = TW_COUNT(thread_counts) };

/* Every transform of the batch, which is the first axis, is the same one. */
static void assert_position_does_not_matter(const problem *task, setting how) {
    size_t batch = task->shape[0];
    size_t input_count = count_of(task, INPUT) / batch;
    size_t output_count = count_of(task, OUTPUT) / batch;
    double complex *input = random_input(task);
    for (size_t i = input_count; i < batch * input_count; i++)
        input[i] = input[i - input_count];
    double complex *first = NULL;
    for (size_t i = 0; i < THREAD_COUNTS; i++) {
        how.threads = thread_counts[i];
        double complex *output = run_with(task, how, input);
        first = first ? first : output;
        for (size_t place = 0; place < batch; place++)
            assert_same_bits(task, output + place * output_count, first, output_count);
        if (output != first)
            free(output);
    }
    free(first);
    free(input);
}

TEST(a_row_has_the_same_bits_at_every_position_of_a_batch) {
    seed_random(1);
    for (const size_t *length = telling_lengths; *length; length++) {
        for (size_t kind = 0; kind < KINDS && *length <= SCALED(11025, 1031); kind++) {
            if (*length > SCALED(2000, 16) && random_below(4) > 0)
                continue;
            problem task = of_kind(rows_of(37, *length), kind);
            assert_position_does_not_matter(&task, random_setting(&task));
        }
    }
}

/* A large batch is planned for main memory. Ranks cut an image into batches of any size. */
TEST(and_in_a_batch_of_any_size) {
    seed_random(6);
    for (size_t length = 64; length <= SCALED(1 << 17, 256); length *= 2) {
        for (size_t kind = 0; kind < KINDS; kind++) {
            problem alone = of_kind(rows_of(1, length), kind);
            problem many = of_kind(rows_of((1 << 20) / length, length), kind);
            double complex *input = random_input(&many);
            double complex *row = run_with(&alone, (setting){.threads = 1}, input);
            double complex *rows =
                run_with(&many, (setting){.threads = 1, .at_start = true}, input);
            assert_same_bits(&alone, rows, row, count_of(&alone, OUTPUT));
            free(rows);
            free(row);
            free(input);
        }
    }
}

TEST(so_has_a_transform_of_any_layout) {
    seed_random(2);
    for (size_t round = 0; round < SCALED(150, 20); round++) {
        problem task = random_problem(round % 10 ? 300 : 4000);
        if (task.rank == MOST_AXES)
            continue;
        memmove(task.shape + 1, task.shape, task.rank * sizeof *task.shape);
        task.shape[0] = 37;
        task.rank++;
        task.batch_rank++;
        choose_strides(&task);
        assert_position_does_not_matter(&task, random_setting(&task));
    }
}

TEST(threads_inside_one_transform_change_no_bit) {
    static const size_t shapes[][2] = {{1, 1 << 17}, {360, 250},  {1, 65537},  {1, 177147},
                                       {1, 1 << 19}, {512, 512},  {1, 200000}, {1, 2 * 65537},
                                       {67, 2000},   {3, 1 << 16}};
    seed_random(3);
    for (size_t i = 0; i < SCALED(TW_COUNT(shapes), 3); i++) {
        for (size_t kind = 0; kind < KINDS; kind += 2) {
            if (SCALED(false, random_below(2)))
                continue;
            problem task = {.rank = 3, .batch_rank = 1, .shape = {1, shapes[i][0], shapes[i][1]}};
            task = of_kind(task, kind + random_below(2));
            task.in_place = random_below(2);
            assert_position_does_not_matter(&task, random_setting(&task));
        }
    }
}

/* Only an output that starts on a cache line is written past the caches. */
TEST(a_transform_that_no_cache_holds) {
    static const size_t cases[][3] = {{1, 1 << 19, 5}, {1, 1 << 20, 0}, {1, 3 << 19, 1},
                                      {1, 1 << 20, 6}, {1, 810000, 0},  {1100, 1024, 0}};
    seed_random(5);
    for (size_t i = 0; i < SCALED(TW_COUNT(cases), 1); i++) {
        problem task =
            of_kind((problem){.rank = 2, .shape = {cases[i][0], cases[i][1]}}, cases[i][2]);
        double complex *input = random_input(&task);
        double complex *aligned = run_with(&task, (setting){.threads = 3, .at_start = true}, input);
        double complex *shifted = run_with(&task, (setting){.slack = {4, 4}}, input);
        double complex *expected = expected_output(&task, input);
        assert_close(&task, aligned, expected, count_of(&task, OUTPUT), 1);
        assert_same_bits(&task, shifted, aligned, count_of(&task, OUTPUT));
        double complex *arrays[] = {expected, shifted, aligned, input};
        for (size_t j = 0; j < TW_COUNT(arrays); j++)
            free(arrays[j]);
    }
}

/* A few different rows, over and over. The output starts at a cache line, and then off one. */
static void run_large_batch(size_t length, size_t kind) {
    enum { DISTINCT = 5 };
    problem few = of_kind(rows_of(DISTINCT, length), kind);
    size_t bytes[2];
    for (int side = INPUT; side <= OUTPUT; side++)
        bytes[side] = count_of(&few, side) * element_bytes(&few, side);
    size_t repeats = (36 << 20) / bytes[OUTPUT];
    char *from = must_allocate(repeats, bytes[INPUT]);
    char *to = must_allocate(repeats * bytes[OUTPUT] + 128, 1);
    double complex *input = random_input(&few);
    write_array(&few, from, input);
    for (size_t i = 1; i < repeats; i++)
        memcpy(from + i * bytes[INPUT], from, bytes[INPUT]);
    double complex *expected = expected_output(&few, input);

    problem all = of_kind(rows_of(DISTINCT * repeats, length), kind);
    prepared run = prepare(options_of(&all), 1 + random_below(3));
    char *first = must_allocate(1, bytes[OUTPUT]);
    for (size_t round = 0; round < 2; round++) {
        char *start = to + 64 - (uintptr_t)to % 64 + round * (1 + random_below(63));
        assert_ok(twite_fft_execute(run.plan, run.workspace, from, start));
        if (round == 0)
            memcpy(first, start, bytes[OUTPUT]);
        for (size_t i = 0; i < repeats; i++)
            assert_int_equal(memcmp(start + i * bytes[OUTPUT], first, bytes[OUTPUT]), 0);
    }
    double complex *output = read_array(&few, OUTPUT, first);
    assert_close(&all, output, expected, count_of(&few, OUTPUT), 1);
    release(run);
    void *arrays[] = {output, first, expected, input, to, from};
    for (size_t i = 0; i < TW_COUNT(arrays); i++)
        free(arrays[i]);
}

TEST(a_batch_that_no_cache_holds) {
    static const size_t cases[][2] = {{1024, 0}, {4096, 5}, {64, 4},   {256, 1},
                                      {2048, 2}, {1024, 7}, {1000, 0}, {65536, 0},
                                      {512, 0},  {512, 5},  {192, 4}};
    seed_random(4);
    for (size_t i = 0; i < SCALED(TW_COUNT(cases), 1); i++)
        run_large_batch(cases[i][0], cases[i][1]);
}

enum { CALLERS = 16, SHARED_LENGTH = 1000, LONGEST = 70000 };

typedef struct caller {
    pthread_t thread;
    pthread_barrier_t *start;
    const twite_fft_plan *shared;
    const float *input;
    size_t index;
    uint64_t digest; /* Of every result; 0 after a failure. */
} caller;

static bool digest_run(caller *self, const twite_fft_plan *plan, float *output, size_t count) {
    twite_fft_workspace *workspace = NULL;
    bool done = twite_fft_workspace_create(plan, 2, &workspace) == TWITE_OK &&
                twite_fft_execute(plan, workspace, self->input, output) == TWITE_OK;
    twite_fft_workspace_destroy(workspace);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &output[i], sizeof bits);
        self->digest = self->digest * 1000003 + bits;
    }
    return done;
}

/* cmocka's assertions work on the main thread only. */
static void *plan_run_and_destroy(void *argument) {
    static const size_t lengths[] = {64, 67, 1000, 1031, 4096, 243, LONGEST};
    caller *self = argument;
    float *output = must_allocate(2 * LONGEST, sizeof *output);
    if (self->start)
        pthread_barrier_wait(self->start);
    bool done = true;
    for (size_t round = 0; round < SCALED(14, 4); round++) {
        twite_fft_options options = {.size = sizeof options,
                                     .length = lengths[(self->index + round) % 7],
                                     .real = round % 3 == 0};
        twite_fft_plan *plan = NULL;
        done = done && twite_fft_plan_create(&options, &plan) == TWITE_OK &&
               digest_run(self, plan, output, options.length) &&
               (!self->shared || digest_run(self, self->shared, output, 2 * SHARED_LENGTH));
        twite_fft_plan_destroy(plan);
    }
    self->digest = done ? self->digest | 1 : 0;
    free(output);
    return NULL;
}

static void run_callers(const twite_fft_plan *shared) {
    float *input = must_allocate(2 * LONGEST, sizeof *input);
    fill_random(input, 2 * LONGEST, TWITE_SAMPLE_F32);
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, CALLERS);
    caller callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = (caller){.start = &start, .shared = shared, .input = input, .index = i};
        assert_int_equal(
            pthread_create(&callers[i].thread, NULL, plan_run_and_destroy, &callers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < CALLERS; i++) {
        caller alone = {.shared = shared, .input = input, .index = i};
        plan_run_and_destroy(&alone);
        assert_true(alone.digest != 0);
        assert_int_equal(callers[i].digest, alone.digest);
    }
    pthread_barrier_destroy(&start);
    free(input);
}

/* It runs first, so that nothing has been set up for it. */
TEST(sixteen_threads_plan_at_once) {
    run_callers(NULL);
}

TEST(sixteen_threads_share_a_plan) {
    twite_fft_options options = {.size = sizeof options, .length = SHARED_LENGTH};
    twite_fft_plan *plan = NULL;
    assert_ok(twite_fft_plan_create(&options, &plan));
    run_callers(plan);
    twite_fft_plan_destroy(plan);
}

/* Large enough to use its threads. */
typedef struct threaded {
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
    float *input, *expected, *output;
} threaded;

enum { THREADED_NUMBERS = 2 << 17 };

static threaded begin_threaded(size_t batch) {
    twite_fft_options options = {
        .size = sizeof options, .length = THREADED_NUMBERS / 2 / batch, .batch = batch};
    prepared run = prepare(options, 3);
    threaded made = {run.plan, run.workspace,
                     .input = must_allocate(3 * THREADED_NUMBERS, sizeof(float))};
    made.expected = made.input + THREADED_NUMBERS;
    made.output = made.expected + THREADED_NUMBERS;
    fill_random(made.input, THREADED_NUMBERS, TWITE_SAMPLE_F32);
    assert_ok(twite_fft_execute(made.plan, made.workspace, made.input, made.expected));
    return made;
}

static bool repeats_its_result(const threaded *run) {
    size_t bytes = THREADED_NUMBERS * sizeof(float);
    memset(run->output, 0, bytes);
    return twite_fft_execute(run->plan, run->workspace, run->input, run->output) == TWITE_OK &&
           memcmp((char *)run->output, (char *)run->expected, bytes) == 0;
}

static void end_threaded(threaded *run) {
    twite_fft_workspace_destroy(run->workspace);
    twite_fft_plan_destroy(run->plan);
    free(run->input);
}

TEST(both_sides_of_a_fork_carry_on) {
    for (size_t batch = 1; batch <= 128; batch *= 128) {
        threaded run = begin_threaded(batch);
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0 && !THREADS_AFTER_FORK)
            _exit(0);
        bool right = repeats_its_result(&run);
        end_threaded(&run);
        if (child == 0)
            _exit(!right);
        int status = 1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_true(right);
    }
}

TEST(every_thread_rounds_as_the_caller_does_now) {
    for (size_t batch = 1; batch <= 128; batch *= 128) {
        threaded run = begin_threaded(batch);
        twite_fft_workspace *alone = NULL;
        assert_ok(twite_fft_workspace_create(run.plan, 1, &alone));
        fesetround(FE_UPWARD);
        bool unchanged = repeats_its_result(&run);
        bool same = twite_fft_execute(run.plan, alone, run.input, run.expected) == TWITE_OK;
        for (size_t round = 0; round < SCALED(20, 2); round++)
            same = same && repeats_its_result(&run);
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        assert_false(unchanged);
        assert_true(same);
        assert_int_equal(mode, FE_UPWARD);
        assert_ok(twite_fft_execute(run.plan, alone, run.input, run.expected));
        assert_true(repeats_its_result(&run));
        twite_fft_workspace_destroy(alone);
        end_threaded(&run);
    }
}

TEST(a_nan_spoils_only_its_own_transform) {
    seed_random(5);
    for (const size_t *length = telling_lengths; *length; length++) {
        for (size_t kind = 0; kind < KINDS && *length <= SCALED(2000, 128); kind++) {
            problem task = of_kind(rows_of(5, *length), kind);
            size_t count = count_of(&task, OUTPUT) / 5;
            double complex *input = random_input(&task);
            double complex *clean = run_with(&task, (setting){0}, input);
            input[2 * count_of(&task, INPUT) / 5] = NAN;
            double complex *output = run_with(&task, (setting){0}, input);
            assert_true(isnan(creal(output[2 * count])));
            assert_same_bits(&task, output, clean, 2 * count);
            assert_same_bits(&task, output + 3 * count, clean + 3 * count, 2 * count);
            free(output);
            free(clean);
            free(input);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_threads_plan_at_once),
        cmocka_unit_test(sixteen_threads_share_a_plan),
        cmocka_unit_test(a_row_has_the_same_bits_at_every_position_of_a_batch),
        cmocka_unit_test(and_in_a_batch_of_any_size),
        cmocka_unit_test(so_has_a_transform_of_any_layout),
        cmocka_unit_test(threads_inside_one_transform_change_no_bit),
        cmocka_unit_test(a_transform_that_no_cache_holds),
        cmocka_unit_test(a_batch_that_no_cache_holds),
        cmocka_unit_test(both_sides_of_a_fork_carry_on),
        cmocka_unit_test(every_thread_rounds_as_the_caller_does_now),
        cmocka_unit_test(a_nan_spoils_only_its_own_transform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
