/* A program that knows only FFTW. It holds for the real library too, and lets the sanitizers see
 * every route of ours: arrays are allocated at their exact size. */
#include <complex.h>
#include <fftw3.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "support/testing.h"

enum { THREADS = 8 };

static double noise(size_t index) {
    uint64_t bits = (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
    return (double)(bits >> 44) / (1 << 19) - 1; /* Exact in float. */
}

static double *make_noise(int count, size_t seed) {
    double *array = fftw_alloc_real((size_t)count);
    for (int i = 0; i < count; i++)
        array[i] = noise(seed + (size_t)i);
    return array;
}

/* The sums here are of at most a few hundred terms below 1. */
static bool near(double complex value, double complex expected) {
    return cabs(value - expected) < 1e4 * DBL_EPSILON;
}

static double complex root(int power, int order) {
    return cexp(-2 * M_PI * I * (power % order) / order);
}

/* Of the complex numbers that make_noise() gives. */
static double complex expected_bin(int k, int n, size_t seed) {
    double complex sum = 0;
    for (int j = 0; j < n; j++)
        sum += (noise(seed + 2 * (size_t)j) + I * noise(seed + 2 * (size_t)j + 1)) * root(j * k, n);
    return sum;
}

TEST(a_plan_outlives_the_arrays_that_it_was_made_with) {
    enum { N = 60 };
    fftwf_complex *input = fftwf_alloc_complex(N);
    fftwf_complex *output = fftwf_alloc_complex(N);
    fftwf_plan plan = fftwf_plan_dft_1d(N, input, output, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwf_free(input);
    fftwf_free(output);
    input = fftwf_malloc(N * sizeof *input);
    output = fftwf_malloc(N * sizeof *output);
    for (size_t i = 0; i < N; i++)
        input[i] = (float)noise(2 * i) + I * (float)noise(2 * i + 1);
    fftwf_execute_dft(plan, input, output);
    for (int k = 0; k < N; k++)
        assert_true(cabs(output[k] - expected_bin(k, N, 0)) < N * FLT_EPSILON);
    fftwf_destroy_plan(plan);
    fftwf_free(input);
    fftwf_free(output);
}

TEST(a_padded_real_array_makes_the_round_trip_in_place) {
    enum { ROWS = 5 };
    for (int n = 1; n <= 12; n++) {
        int pitch = 2 * (n / 2 + 1);
        double *array = make_noise(ROWS * pitch, 0);
        fftw_complex *bins = (fftw_complex *)array;
        fftw_plan forward = fftw_plan_dft_r2c_2d(ROWS, n, array, bins, FFTW_ESTIMATE);
        fftw_plan backward = fftw_plan_dft_c2r_2d(ROWS, n, bins, array, FFTW_ESTIMATE);
        fftw_execute(forward);
        fftw_execute(backward);
        for (int i = 0; i < ROWS * pitch; i++)
            assert_true(i % pitch >= n || near(array[i], ROWS * n * noise((size_t)i)));
        fftw_destroy_plan(forward);
        fftw_destroy_plan(backward);
        fftw_free(array);
    }
}

TEST(every_real_to_real_kind_is_undone_by_its_partner) {
    static const struct {
        fftw_r2r_kind kind, inverse;
        int factor, shift; /* The round trip scales by factor (n + shift). */
    } pairs[] = {{FFTW_R2HC, FFTW_HC2R, 1, 0},        {FFTW_DHT, FFTW_DHT, 1, 0},
                 {FFTW_REDFT00, FFTW_REDFT00, 2, -1}, {FFTW_RODFT00, FFTW_RODFT00, 2, 1},
                 {FFTW_REDFT10, FFTW_REDFT01, 2, 0},  {FFTW_RODFT10, FFTW_RODFT01, 2, 0},
                 {FFTW_REDFT11, FFTW_REDFT11, 2, 0},  {FFTW_RODFT11, FFTW_RODFT11, 2, 0}};
    for (size_t p = 0; p < sizeof pairs / sizeof *pairs; p++) {
        for (int n = 2; n <= 9; n++) {
            fftw_r2r_kind kind = pairs[p].kind;
            fftw_r2r_kind inverse = pairs[p].inverse;
            double *input = make_noise(3 * n, 0);
            double *output = fftw_alloc_real(3 * (size_t)n);
            fftw_plan there = fftw_plan_r2r_2d(n, 3, input, output, kind, kind, FFTW_ESTIMATE);
            fftw_plan back =
                fftw_plan_r2r_2d(n, 3, output, output, inverse, inverse, FFTW_ESTIMATE);
            fftw_execute(there);
            fftw_execute(back);
            int scale =
                pairs[p].factor * (n + pairs[p].shift) * pairs[p].factor * (3 + pairs[p].shift);
            for (int i = 0; i < 3 * n; i++)
                assert_true(near(output[i], scale * noise((size_t)i)));
            fftw_destroy_plan(there);
            fftw_destroy_plan(back);
            fftw_free(input);
            fftw_free(output);
        }
    }
}

TEST(rank_0_transposes_in_place) {
    enum { ROWS = 19, COLUMNS = 35 };
    double *array = make_noise(ROWS * COLUMNS, 0);
    const fftw_iodim64 loops[] = {{ROWS, COLUMNS, 1}, {COLUMNS, 1, ROWS}};
    fftw_plan plan = fftw_plan_guru64_r2r(0, NULL, 2, loops, array, array, NULL, FFTW_ESTIMATE);
    fftw_execute(plan);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        assert_true(array[i] == noise(i % ROWS * COLUMNS + i / ROWS));
    fftw_destroy_plan(plan);
    fftw_free(array);
}

enum { SHARED_LENGTH = 64 };

typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    fftw_plan direct, split, hartley;
    size_t seed;
    int wrong;
} worker;

static void *execute_shared_plans(void *argument) {
    enum { N = SHARED_LENGTH };
    worker *self = argument;
    double *input = make_noise(2 * N, self->seed);
    double *output = fftw_alloc_real(2 * N);
    double complex expected[N];
    for (int k = 0; k < N; k++)
        expected[k] = expected_bin(k, N, self->seed);
    pthread_barrier_wait(self->start);
    for (int round = 0; round < 1000; round++) {
        fftw_execute_dft(self->direct, (fftw_complex *)input, (fftw_complex *)output);
        for (int k = 0; k < N; k++)
            self->wrong += !near(output[2 * k] + I * output[2 * k + 1], expected[k]);
        fftw_execute_split_dft(self->split, input, input + 1, output, output + N);
        for (int k = 0; k < N; k++)
            self->wrong += !near(output[k] + I * output[N + k], expected[k]);
        fftw_execute_r2r(self->hartley, output, output);
        fftw_execute_r2r(self->hartley, output, output);
        for (int k = 0; k < N; k++)
            self->wrong += !near(output[k] / N, creal(expected[k]));
    }
    fftw_free(input);
    fftw_free(output);
    return NULL;
}

static void *plan_and_execute(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(self->start);
    for (int n = 1; n <= 30; n++) {
        fftw_complex *array = (fftw_complex *)make_noise(2 * n, self->seed);
        fftw_plan plan = fftw_plan_dft_1d(n, array, array, FFTW_FORWARD, FFTW_ESTIMATE);
        fftw_execute(plan);
        for (int k = 0; k < n; k++)
            self->wrong += !near(array[k], expected_bin(k, n, self->seed));
        fftw_destroy_plan(plan);
        fftw_free(array);
    }
    return NULL;
}

static void run_workers(void *(*work)(void *), worker model) {
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    model.start = &start;
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = model;
        workers[i].seed = 1000 * i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    int wrong = 0;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        wrong += workers[i].wrong;
    }
    pthread_barrier_destroy(&start);
    assert_int_equal(wrong, 0);
}

TEST(threads_execute_one_plan_at_once) {
    enum { N = SHARED_LENGTH };
    double *input = fftw_alloc_real(2 * N);
    double *output = fftw_alloc_real(2 * N);
    worker model = {.direct = fftw_plan_dft_1d(N, (fftw_complex *)input, (fftw_complex *)output,
                                               FFTW_FORWARD, FFTW_ESTIMATE),
                    .split = fftw_plan_guru_split_dft(1, &(fftw_iodim){N, 2, 1}, 0, NULL, input,
                                                      input + 1, output, output + N, FFTW_ESTIMATE),
                    .hartley = fftw_plan_r2r_1d(N, output, output, FFTW_DHT, FFTW_ESTIMATE)};
    run_workers(execute_shared_plans, model);
    fftw_destroy_plan(model.direct);
    fftw_destroy_plan(model.split);
    fftw_destroy_plan(model.hartley);
    fftw_free(input);
    fftw_free(output);
}

TEST(threads_plan_at_once) {
    fftw_make_planner_thread_safe();
    run_workers(plan_and_execute, (worker){0});
}

TEST(a_batch_runs_on_several_threads) {
    enum { N = 64, COUNT = 2048 };
    fftw_plan_with_nthreads(3);
    fftw_complex *array = (fftw_complex *)make_noise(2 * N * COUNT, 0);
    fftw_plan plan = fftw_plan_many_dft(1, &(int){N}, COUNT, array, NULL, 1, N, array, NULL, 1, N,
                                        FFTW_FORWARD, FFTW_ESTIMATE);
    assert_int_equal(fftw_planner_nthreads(), 3);
    fftw_plan_with_nthreads(1);
    fftw_execute(plan);
    for (int i = 0; i < COUNT; i++)
        assert_true(near(array[i * N + i % N], expected_bin(i % N, N, 2 * (size_t)i * N)));
    char *text = fftw_sprint_plan(plan);
    assert_true(strlen(text) > 0);
    free(text);
    fftw_destroy_plan(plan);
    fftw_free(array);
}

TEST(exported_wisdom_can_be_imported_and_a_cut_one_cannot) {
    assert_memory_equal(fftw_version, "fftw-3.", 7);
    char *text = fftw_export_wisdom_to_string();
    assert_int_equal(fftw_import_wisdom_from_string(text), 1);
    free(text);
    assert_int_equal(fftw_import_wisdom_from_string("(fftw-3.3.10 fftw_wisdom #x1 (a"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_outlives_the_arrays_that_it_was_made_with),
        cmocka_unit_test(a_padded_real_array_makes_the_round_trip_in_place),
        cmocka_unit_test(every_real_to_real_kind_is_undone_by_its_partner),
        cmocka_unit_test(rank_0_transposes_in_place),
        cmocka_unit_test(threads_execute_one_plan_at_once),
        cmocka_unit_test(threads_plan_at_once),
        cmocka_unit_test(a_batch_runs_on_several_threads),
        cmocka_unit_test(exported_wisdom_can_be_imported_and_a_cut_one_cannot),
    };
    if (!fftw_init_threads())
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fftw_cleanup_threads();
    fftwf_cleanup();
    return failed;
}
