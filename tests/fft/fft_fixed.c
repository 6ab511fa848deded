/* The contract of fixed-point plans. tests/kernels and test_fixed_point.py check their accuracy. */
#include <stdlib.h>

#include "fft/fft_trial.h"

#define FIXED(...)                                                                                 \
    ((twite_fft_options){.size = sizeof(twite_fft_options), .precision = TWITE_Q15, __VA_ARGS__})

static void assert_refused(const char *words, twite_fft_options options) {
    twite_fft_plan *plan = NULL;
    assert_fails(twite_fft_plan_create(&options, &plan), TWITE_ERROR_ARGUMENT, words);
    assert_null(plan);
}

static twite_fft_info info_of(twite_fft_options options) {
    prepared made = prepare(options, 1);
    twite_fft_info info = {.size = sizeof info};
    assert_ok(twite_fft_plan_describe(made.plan, &info));
    release(made);
    return info;
}

TEST(what_fixed_point_does_not_take_is_named) {
    static const size_t lengths[] = {8, 24, 1000, 1 << 23};
    for (size_t i = 0; i < TW_COUNT(lengths); i++)
        assert_refused("TWITE_F32", FIXED(.length = lengths[i]));
    assert_refused("shape", FIXED(.rank = 2, .shape = (size_t[]){16, 16}));
    assert_refused("ORTHO", FIXED(.length = 32, .norm = TWITE_FFT_NORM_ORTHO));
    assert_refused("int8", FIXED(.length = 32, .int8_input = 1, .in_place = 1));
    assert_refused("memory", FIXED(.length = 32, .batch = SIZE_MAX / 8));
}

TEST(a_refused_call_writes_nothing) {
    prepared fixed = prepare(FIXED(.length = 16), 1);
    prepared bytes = prepare(FIXED(.length = 16, .int8_input = 1), 1);
    prepared floating = prepare((twite_fft_options){sizeof(twite_fft_options), .length = 8}, 1);
    int16_t input[40] = {1};
    int16_t output[32] = {0};
    int16_t exponents[2] = {TWITE_FFT_MAX_FIXED_EXPONENT + 1, 7};
    twite_status argument = TWITE_ERROR_ARGUMENT;
    assert_fails(twite_fft_execute(fixed.plan, fixed.workspace, input, output), argument,
                 "twite_fft_execute_fixed");
    assert_fails(
        twite_fft_execute_fixed(floating.plan, fixed.workspace, input, NULL, output, exponents),
        argument, "floating point");
    assert_fails(twite_fft_execute_fixed(fixed.plan, fixed.workspace, input, NULL, output, NULL),
                 argument, "output_exponents");
    assert_fails(twite_fft_execute_fixed(fixed.plan, NULL, input, NULL, output, exponents),
                 argument, "workspace");
    assert_fails(twite_fft_execute_fixed(fixed.plan, fixed.workspace, input, exponents, output,
                                         exponents + 1),
                 argument, "input_exponents[0]");
    assert_fails(twite_fft_execute_fixed(fixed.plan, fixed.workspace, input, exponents + 1, output,
                                         exponents + 1),
                 argument, "overlap");
    assert_fails(
        twite_fft_execute_fixed(fixed.plan, fixed.workspace, input, NULL, input + 2, exponents),
        argument, "overlap");
    assert_fails(
        twite_fft_execute_fixed(bytes.plan, bytes.workspace, input, NULL, input, exponents),
        argument, "int8");
    assert_memory_equal(input, (int16_t[40]){1}, sizeof input);
    assert_memory_equal(output, (int16_t[32]){0}, sizeof output);
    assert_int_equal(exponents[1], 7);
    release(fixed);
    release(bytes);
    release(floating);
}

TEST(the_inverse_takes_the_blocks_that_the_forward_transform_gives) {
    for (size_t length = 16; length <= TWITE_FFT_MAX_FIXED_LENGTH; length *= 2) {
        for (int real = 0; real < 2; real++) {
            twite_fft_info forward = info_of(FIXED(.length = length, .real = real));
            twite_fft_info inverse = info_of(FIXED(.length = length, .real = real, .inverse = 1));
            assert_true(forward.output_blocks > 0 && forward.input_blocks > 0);
            assert_int_equal(forward.output_blocks, inverse.input_blocks);
            assert_int_equal(forward.input_blocks, inverse.output_blocks);
        }
    }
    assert_int_equal(
        info_of((twite_fft_options){sizeof(twite_fft_options), .length = 64}).output_blocks, 0);
}

TEST(a_norm_moves_only_the_exponents) {
    static const int bits[2][4] = {{0, -4, -2, 0}, {-4, 0, -2, 0}}; /* [inverse][norm] */
    for (int kind = 0; kind < 8; kind++) {
        prepared run = prepare(
            FIXED(.length = 16, .inverse = kind / 4, .norm = (twite_fft_norm)(kind % 4)), 1);
        int16_t values[32] = {1024};
        int16_t exponent = 0;
        assert_ok(
            twite_fft_execute_fixed(run.plan, run.workspace, values, NULL, values, &exponent));
        assert_int_equal(values[10], 1 << (10 + bits[kind / 4][kind % 4] - exponent));
        release(run);
    }
}

/* Every row is the first one, and must give what that gives alone and on one thread. */
static void assert_same_in_any_batch(twite_fft_options options, size_t batch, size_t threads) {
    size_t blocks = info_of(options).output_blocks;
    size_t bins = options.real ? options.length + 2 : 2 * options.length;
    size_t samples = options.real && !options.in_place ? options.length : bins;
    size_t pitches[2] = {options.inverse ? bins : samples, options.inverse ? samples : bins};
    size_t written = options.real && options.inverse ? options.length : bins;
    int16_t *input = must_allocate(batch * pitches[INPUT], sizeof *input);
    int16_t *output =
        options.in_place ? input : must_allocate(batch * pitches[OUTPUT], sizeof *output);
    int16_t *exponents = must_allocate(batch * blocks, sizeof *exponents);
    int16_t *expected = must_allocate(bins + blocks, sizeof *expected);
    fill_random(input, pitches[INPUT], TWITE_SAMPLE_I16);
    for (size_t i = 1; i < batch; i++)
        memcpy(input + i * pitches[INPUT], input, pitches[INPUT] * sizeof *input);
    prepared run = prepare(options, 1);
    assert_ok(
        twite_fft_execute_fixed(run.plan, run.workspace, input, NULL, expected, expected + bins));
    release(run);
    options.batch = batch;
    run = prepare(options, threads);
    assert_ok(twite_fft_execute_fixed(run.plan, run.workspace, input, NULL, output, exponents));
    release(run);
    for (size_t i = 0; i < batch; i++) {
        assert_int_equal(memcmp(output + i * pitches[OUTPUT], expected, written * sizeof *output),
                         0);
        assert_int_equal(
            memcmp(exponents + i * blocks, expected + bins, blocks * sizeof *exponents), 0);
    }
    if (output != input)
        free(output);
    free(input);
    free(exponents);
    free(expected);
}

TEST(threads_share_a_transform_or_take_one_each_and_change_no_bit) {
    static const size_t cases[][3] = {
        {1 << 18, 1, 5}, {32, 9001, 3}, {1 << 18, 2, 2}, {1 << 19, 3, 2}, {4096, 137, 5}};
    seed_random(1);
    for (size_t i = 0; i < SCALED(TW_COUNT(cases), 2); i++) {
        for (int kind = 0; kind < 8; kind++)
            assert_same_in_any_batch(FIXED(.length = cases[i][0], .real = kind & 1,
                                           .inverse = kind & 2, .in_place = kind & 4),
                                     cases[i][1], cases[i][2]);
    }
}

static int ignore_spectrum(void *context, const twite_spectrum *spectrum) {
    return context == spectrum;
}

TEST(the_spectrometer_names_what_fixed_point_does_not_take) {
    static const twite_spectrometer_options refused[] = {{.sample_type = TWITE_SAMPLE_F32},
                                                         {.channels = 1000},
                                                         {.channels = 1 << 22},
                                                         {.channels = 8, .complex_samples = 1}};
    for (size_t i = 0; i < TW_COUNT(refused); i++) {
        twite_spectrometer_options options = refused[i];
        options.size = sizeof options;
        options.precision = TWITE_Q15;
        options.sink = ignore_spectrum;
        twite_spectrometer *spectrometer = NULL;
        assert_fails(twite_spectrometer_create(&options, &spectrometer), TWITE_ERROR_ARGUMENT,
                     "`arith=f32`");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_fixed_point_does_not_take_is_named),
        cmocka_unit_test(a_refused_call_writes_nothing),
        cmocka_unit_test(the_inverse_takes_the_blocks_that_the_forward_transform_gives),
        cmocka_unit_test(a_norm_moves_only_the_exponents),
        cmocka_unit_test(threads_share_a_transform_or_take_one_each_and_change_no_bit),
        cmocka_unit_test(the_spectrometer_names_what_fixed_point_does_not_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
