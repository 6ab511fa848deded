/* What holds for any Fourier transform. It needs no reference, so large primes are cheap here. */
#include <math.h>
#include <stdlib.h>

#include "fft/fft_trial.h"
#include "support/mixed_radix.h"

typedef void property(const problem *task);

static double complex *run(const problem *task, double complex *input) {
    return run_with(task, random_setting(task), input);
}

/* The real inverse is checked by the round trip, since its input has symmetries to keep. */
static void check_on_many_problems(property *check, uint64_t seed) {
    static const size_t long_lengths[] = {4096,  10007, 20014, 32768,  44100,  59049,
                                          65537, 65536, 98304, 226981, 1 << 19};
    size_t long_count = SCALED(TW_COUNT(long_lengths), 4);
    seed_random(seed);
    for (size_t round = 0; round < SCALED(250, 40); round++) {
        problem task = random_problem(4000);
        if (round < long_count) {
            task.rank = 1;
            task.batch_rank = 0;
            task.shape[0] = long_lengths[round];
        }
        task.inverse = task.inverse && !task.real;
        choose_strides(&task);
        check(&task);
    }
}

/* Multiplies a spectrum by what a delay along one axis does to it. */
static void turn(const problem *task, double complex *spectrum, size_t axis, size_t delay) {
    size_t length = task->shape[axis];
    size_t extent = extent_of(task, OUTPUT, axis);
    size_t step = 1;
    for (size_t inner = axis + 1; inner < task->rank; inner++)
        step *= extent_of(task, OUTPUT, inner);
    double complex *roots = reference_roots(length);
    for (size_t i = 0, count = count_of(task, OUTPUT); i < count; i++) {
        double complex root = roots[i / step % extent * delay % length];
        spectrum[i] *= task->inverse ? conj(root) : root;
    }
    free(roots);
}

static void impulse(const problem *task) {
    size_t count = count_of(task, OUTPUT);
    size_t batch = count_of(task, INPUT) / points_of(task);
    double complex *input = must_allocate(count_of(task, INPUT), sizeof *input);
    double complex *expected = must_allocate(count, sizeof *expected);
    for (size_t i = 0; i < count; i++) {
        size_t height = 1 + i / (count / batch);
        expected[i] = scale_of(task) * (double)height;
    }
    size_t place = 0;
    for (size_t axis = task->batch_rank; axis < task->rank; axis++) {
        size_t delay = random_below(task->shape[axis]);
        place = place * task->shape[axis] + delay;
        turn(task, expected, axis, delay);
    }
    for (size_t i = 0; i < batch; i++)
        input[i * points_of(task) + place] = (double)(1 + i);
    double complex *output = run(task, input);
    assert_close(task, output, expected, count, 1);
    free(output);
    free(expected);
    free(input);
}

static void linearity(const problem *task) {
    double complex *first = random_input(task);
    double complex *second = random_input(task);
    double complex *expected = run(task, first);
    double complex *of_second = run(task, second);
    /* Where there are few values, a sum must not cancel. */
    double complex weight = task->real ? -0x1p-3 : 0.1 + 0.2 * (double complex)I;
    weight *= fmin(1, cabs(first[0]));
    for (size_t i = 0, count = count_of(task, INPUT); i < count; i++)
        first[i] += weight * second[i];
    for (size_t i = 0, count = count_of(task, OUTPUT); i < count; i++)
        expected[i] += weight * of_second[i];
    double complex *output = run(task, first);
    assert_close(task, output, expected, count_of(task, OUTPUT), sqrt(2));
    free(output);
    free(of_second);
    free(expected);
    free(second);
    free(first);
}

static void shift(const problem *task) {
    size_t axis = task->batch_rank + random_below(task->rank - task->batch_rank);
    size_t delay = random_below(task->shape[axis]);
    size_t step = 1;
    for (size_t inner = axis + 1; inner < task->rank; inner++)
        step *= task->shape[inner];
    size_t block = step * task->shape[axis];
    size_t count = count_of(task, INPUT);
    double complex *input = random_input(task);
    double complex *expected = run(task, input);
    turn(task, expected, axis, delay);
    double complex *delayed = must_allocate(count, sizeof *delayed);
    for (size_t i = 0; i < count; i++)
        delayed[i - i % block + (i + delay * step) % block] = input[i];
    double complex *output = run(task, delayed);
    assert_close(task, output, expected, count_of(task, OUTPUT), sqrt(2));
    free(output);
    free(delayed);
    free(expected);
    free(input);
}

static double complex root_of_energy(const problem *task, int side, const double complex *values) {
    size_t length = task->shape[task->rank - 1];
    size_t width = extent_of(task, side, task->rank - 1);
    long double energy = 0;
    for (size_t i = 0, count = count_of(task, side); i < count; i++) {
        /* A bin also stands for its mirror image, where that is left out. */
        bool mirrored = i % width > 0 && length - i % width >= width;
        energy += (mirrored ? 2 : 1) * creal(values[i] * conj(values[i]));
    }
    return sqrt((double)energy);
}

static void parseval(const problem *task) {
    double complex *input = random_input(task);
    double complex *output = run(task, input);
    double complex actual = root_of_energy(task, OUTPUT, output);
    double complex expected =
        root_of_energy(task, INPUT, input) * sqrt((double)points_of(task)) * scale_of(task);
    assert_close(task, &actual, &expected, 1, 1);
    free(output);
    free(input);
}

static void round_trip(const problem *task) {
    problem back = *task;
    back.inverse = !task->inverse;
    choose_strides(&back);
    double complex *input = random_input(task);
    double complex *spectrum = run(task, input);
    double complex *output = run(&back, spectrum);
    size_t count = count_of(task, INPUT);
    for (size_t i = 0; task->norm == TWITE_FFT_NORM_NONE && i < count; i++)
        input[i] *= (double)points_of(task);
    assert_close(task, output, input, count, sqrt(2));
    free(output);
    free(spectrum);
    free(input);
}

TEST(an_impulse_gives_a_wave) {
    check_on_many_problems(impulse, 1);
}

TEST(a_sum_gives_the_sum_of_the_spectra) {
    check_on_many_problems(linearity, 2);
}

TEST(a_shift_turns_the_phases) {
    check_on_many_problems(shift, 3);
}

TEST(the_energy_is_kept) {
    check_on_many_problems(parseval, 4);
}

TEST(the_opposite_transform_gives_the_input_back) {
    check_on_many_problems(round_trip, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_impulse_gives_a_wave),
        cmocka_unit_test(a_sum_gives_the_sum_of_the_spectra),
        cmocka_unit_test(a_shift_turns_the_phases),
        cmocka_unit_test(the_energy_is_kept),
        cmocka_unit_test(the_opposite_transform_gives_the_input_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
