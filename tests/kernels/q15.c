/* The fixed-point kernels, through the public calls, between guard pages. Each result is compared
 * with the reference, and all of them with the bits that every instruction set must give. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"
#include "fft/q15/kernels.h"
#include "kernels/check.h"
#include "twite/fft.h"

/* 55 dB. A power has twice the error. */
static const double tolerance = 1.78e-3;

/* They change only when the arithmetic does. */
static const uint64_t transform_digest = 0xAD110B513C0DAAC7U;
static const uint64_t spectrum_digest = 0x3FC66F0F1AD71282U;

static const uint64_t filter_bank_digest = 0xD55DB82BD34457F6U;

static void digest(uint64_t *state, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        *state = (*state ^ ((const uint8_t *)data)[i]) * 0x100000001B3U;
}

static double complex pair_of(const void *numbers, twite_sample_type type, const int16_t *exponents,
                              size_t blocks, size_t index) {
    double complex pair = number_at(numbers, 2 * index, type) +
                          number_at(numbers, 2 * index + 1, type) * (double complex)I;
    return pair * ldexp(1, exponents[index & (blocks - 1)]);
}

/* The whole complex signal or spectrum that an array stands for. */
static double complex *expand(const void *numbers, twite_sample_type type, const int16_t *exponents,
                              size_t blocks, size_t length, bool real, bool is_spectrum) {
    double complex *values = guarded(length * sizeof *values, 0);
    for (size_t i = 0; i < length; i++) {
        size_t index = !real ? i : is_spectrum ? tw_min(i, length - i) : i / 2;
        double complex pair = pair_of(numbers, type, exponents, blocks, index);
        if (real && !is_spectrum)
            values[i] = i % 2 ? cimag(pair) : creal(pair);
        else if (real && 2 * i % length == 0)
            values[i] = creal(pair);
        else
            values[i] = index == i ? pair : conj(pair);
    }
    return values;
}

static bool transform_is_right(twite_fft_options options, uint64_t *state) {
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    twite_fft_info info = {.size = sizeof info};
    if (twite_fft_plan_create(&options, &plan) != TWITE_OK ||
        twite_fft_plan_describe(plan, &info) != TWITE_OK ||
        twite_fft_workspace_create(plan, 1, &workspace) != TWITE_OK)
        abort();
    size_t length = options.length;
    twite_sample_type type = options.int8_input ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_I16;
    size_t numbers[2] = {options.real ? length : 2 * length,
                         options.real ? length + 2 : 2 * length};
    size_t input_bytes = numbers[options.inverse] * number_bytes(type);
    size_t output_bytes = numbers[!options.inverse] * sizeof(int16_t);
    void *input = guarded(input_bytes, length % 3 == 1 ? AT_START : 0);
    int16_t *output = guarded(output_bytes, length % 3 == 1 ? 0 : AT_START);
    int16_t *given = guarded(info.input_blocks * sizeof *given, 0);
    int16_t *exponents = guarded(info.output_blocks * sizeof *exponents, 0);
    fill_random(input, numbers[options.inverse], type);
    for (size_t i = 0; i < info.input_blocks; i++)
        given[i] = (int16_t)((int)random_below(2) - 40);
    bool passed =
        twite_fft_execute_fixed(plan, workspace, input, given, output, exponents) == TWITE_OK;
    if (!options.int8_input) {
        int16_t *both = memcpy(guarded(tw_max(input_bytes, output_bytes), 0), input, input_bytes);
        int16_t *again = guarded(info.output_blocks * sizeof *again, AT_START);
        twite_fft_execute_fixed(plan, workspace, both, given, both, again);
        passed = passed && memcmp(both, output, output_bytes) == 0 &&
                 memcmp(again, exponents, info.output_blocks * sizeof *again) == 0;
    }
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);
    digest(state, output, output_bytes);
    digest(state, exponents, info.output_blocks * sizeof *exponents);

    double complex *from =
        expand(input, type, given, info.input_blocks, length, options.real, options.inverse);
    double complex *to = expand(output, TWITE_SAMPLE_I16, exponents, info.output_blocks, length,
                                options.real, !options.inverse);
    reference_dft(options.inverse ? to : from, length);
    error_sum sum = {0};
    for (size_t i = 0; i < length; i++)
        add_error(&sum, to[i], from[i]);
    return passed && error_within(sum, tolerance);
}

static int keep_spectrum(void *context, const twite_spectrum *spectrum) {
    memcpy(context, spectrum->values, spectrum->channels * sizeof(float));
    return 0;
}

static bool spectrum_is_right(twite_spectrometer_options options, uint64_t *state) {
    size_t channels = options.channels;
    tw_frame_shape shape = {channels,       options.sample_type, !options.complex_samples,
                            options.window, options.taps,        options.precision};
    size_t steps = shape.taps * tw_block_steps(&shape);
    void *samples = guarded(shape.taps * tw_block_bytes(&shape), 0);
    float *values = options.sink_context = guarded(channels * sizeof *values, 0);
    fill_random(samples, shape.taps * 2 * channels, options.sample_type);
    twite_spectrometer *spectrometer = NULL;
    bool passed = twite_spectrometer_create(&options, &spectrometer) == TWITE_OK &&
                  twite_spectrometer_push(spectrometer, samples, steps) == TWITE_OK &&
                  twite_spectrometer_finish(spectrometer) == TWITE_OK;
    twite_spectrometer_destroy(spectrometer);
    digest(state, values, channels * sizeof *values);

    double *powers = guarded(channels * sizeof *powers, 0);
    add_reference_powers(powers, samples, 1, &shape);
    double energy = reference_energy(&shape);
    error_sum sum = {0};
    for (size_t i = 0; i < channels; i++)
        add_error(&sum, (double)values[i], powers[i] / energy);
    return passed && error_within(sum, 2 * tolerance);
}

/* With kurtosis, which one frame is too few for, the powers come from bins in natural order. */
static void check_filter_banks(size_t length, uint64_t *state) {
    bool passed = true;
    for (int kind = 0; kind < 2 * TW_Q15_TYPES; kind++)
        passed &= spectrum_is_right(
            (twite_spectrometer_options){
                sizeof(twite_spectrometer_options), length / 2 << (kind & 1), .threads = 1,
                .sample_type = (twite_sample_type)(kind / 2), .complex_samples = kind & 1,
                .window = TWITE_WINDOW_HANN, .precision = TWITE_Q15, .sink = keep_spectrum,
                .taps = 2 + random_below(4),
                .kurtosis_sigma = (tw_log2(length) + (unsigned)kind) % 4 ? 0 : 3},
            state);
    report(passed, NULL, "fixed-point filter banks of %zu samples", length);
}

void check_q15_kernels(void) {
    static const unsigned sizes[] = {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17};
    uint64_t states[3] = {1, 1, 1};
    seed_random(15);
    for (size_t i = 0; i < TW_COUNT(sizes); i++) {
        size_t length = (size_t)1 << sizes[i];
        bool passed = true;
        for (int kind = 0; kind < 8; kind++)
            passed &= transform_is_right(
                (twite_fft_options){sizeof(twite_fft_options), length, .precision = TWITE_Q15,
                                    .real = kind & 1, .inverse = kind >> 1 & 1,
                                    .int8_input = kind >> 2},
                &states[0]);
        report(passed, NULL, "fixed-point transforms of %zu points", length);
        passed = true;
        for (int kind = 0; kind < 4 * TW_Q15_TYPES; kind++)
            passed &= spectrum_is_right(
                (twite_spectrometer_options){
                    sizeof(twite_spectrometer_options), length / 2 << (kind & 1), .threads = 1,
                    .sample_type = (twite_sample_type)(kind / 4), .complex_samples = kind & 1,
                    .window = kind & 2 ? TWITE_WINDOW_HAMMING : TWITE_WINDOW_RECT,
                    .precision = TWITE_Q15, .sink = keep_spectrum, .taps = 1},
                &states[1]);
        report(passed, NULL, "fixed-point spectra of %zu samples", length);
    }
    for (size_t i = 0; i < TW_COUNT(sizes); i++)
        check_filter_banks((size_t)1 << sizes[i], &states[2]);
    report(states[2] == filter_bank_digest, NULL, "the filter banks' bits, %#llx",
           (unsigned long long)states[2]);
    report(states[0] == transform_digest, NULL, "the transforms' bits, %#llx",
           (unsigned long long)states[0]);
    report(states[1] == spectrum_digest, NULL, "the spectra's bits, %#llx",
           (unsigned long long)states[1]);
}
