/* The drop-in when memory runs out. The sanitized build also sees that nothing leaks. */
#include <errno.h>
#include <fftw3.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "support/testing.h"

static atomic_long allocations_left = LONG_MAX;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
int __real_posix_memalign(void **array, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **array, size_t alignment, size_t bytes);
void *__real_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset);
void *__wrap_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset);

void *__wrap_calloc(size_t count, size_t size) {
    return allocations_left-- > 0 ? __real_calloc(count, size) : NULL;
}

int __wrap_posix_memalign(void **array, size_t alignment, size_t bytes) {
    return allocations_left-- > 0 ? __real_posix_memalign(array, alignment, bytes) : ENOMEM;
}

void *__wrap_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset) {
    return allocations_left-- > 0 ? __real_mmap64(at, bytes, protection, flags, file, offset)
                                  : MAP_FAILED;
}
// NOLINTEND(bugprone-reserved-identifier)

enum { N = 1024, THREADS = 4 };

static fftw_plan plan_packed(double *array) {
    return fftw_plan_dft_1d(N, (void *)array, (void *)(array + 2 * N), FFTW_FORWARD, 0);
}

static fftw_plan plan_with_gaps(double *array) {
    return fftw_plan_guru_dft(1, &(fftw_iodim){N / 2, 2, 2}, 0, NULL, (void *)array,
                              (void *)(array + 2 * N), FFTW_FORWARD, 0);
}

static fftw_plan plan_split(double *array) {
    return fftw_plan_guru_split_dft(1, &(fftw_iodim){N, 1, 1}, 0, NULL, array, array + N,
                                    array + 2 * N, array + 3 * N, 0);
}

static fftw_plan plan_cosine(double *array) {
    return fftw_plan_r2r_2d(32, N / 32, array, array + 2 * N, FFTW_REDFT01, FFTW_REDFT01, 0);
}

/* Each of these plans turns an impulse into ones. */
static bool gave_one(double *array) {
    bool right = fabs(array[2 * N + 4] - 1) < 1e-14;
    array[2 * N + 4] = 0;
    return right;
}

TEST(planning_may_run_out_of_memory_anywhere_and_executing_needs_none) {
    fftw_plan (*const planners[])(double *) = {plan_packed, plan_with_gaps, plan_split,
                                               plan_cosine};
    static double array[4 * N] = {1};
    for (size_t i = 0; i < sizeof planners / sizeof *planners; i++) {
        fftw_plan plan = NULL;
        long allowed = 0;
        for (; !plan; allowed++) {
            assert_true(allowed < 1000);
            allocations_left = allowed;
            plan = planners[i](array);
        }
        assert_true(allowed > 3);
        allocations_left = 0;
        fftw_execute(plan);
        assert_true(gave_one(array));
        if (planners[i] == plan_with_gaps) {
            fftw_execute_dft(plan, (void *)array, (void *)(array + 2));
            assert_true(fabs(array[6] - 1) < 1e-14);
            memset(array + 1, 0, sizeof array - sizeof *array);
        }
        assert_int_equal(allocations_left, 0);
        fftw_destroy_plan(plan);
    }
}

static atomic_int wrong;

static void *execute_often(void *plan) {
    double array[4 * N] = {1};
    for (int round = 0; round < 300; round++) {
        fftw_execute_r2r(plan, array, array + 2 * N);
        wrong += !gave_one(array);
    }
    return NULL;
}

TEST(without_memory_threads_take_turns_on_a_plan) {
    static double array[4 * N];
    allocations_left = LONG_MAX;
    fftw_plan plan = plan_cosine(array);
    allocations_left = 0;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, execute_often, plan), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong, 0);
    fftw_destroy_plan(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planning_may_run_out_of_memory_anywhere_and_executing_needs_none),
        cmocka_unit_test(without_memory_threads_take_turns_on_a_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
