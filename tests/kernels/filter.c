/* The filter's kernels, through the filter: whole blocks from a ring, against the true weights. */
#include "radio/filterbank/filter.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "kernels/check.h"

enum { LONG_CHANNELS = 1 << 16 };

/* The frame starts in the ring's last block. Integers are divided by `divisor`. */
static bool filters(tw_isa isa, tw_frame_shape shape, int divisor) {
    size_t numbers = 2 * shape.channels;
    size_t block_bytes = tw_block_bytes(&shape);
    char *ring = guarded(shape.taps * block_bytes, shape.channels % 2);
    fill_random(ring, shape.taps * numbers, shape.type);
    for (size_t i = 0; i < shape.taps * numbers && divisor > 1; i++) {
        int value = (int)floor(number_at(ring, i, shape.type) / divisor);
        if (shape.type == TWITE_SAMPLE_I16)
            memcpy(ring + 2 * i, &(int16_t){(int16_t)value}, sizeof(int16_t));
        else
            ring[i] = (char)(value + (shape.type == TWITE_SAMPLE_U8 ? 128 : 0));
    }
    tw_arena arena = {0};
    tw_filter filter;
    error_sum sum = {0};
    bool fixed = shape.precision == TWITE_Q15;
    if (tw_filter_init(&filter, &arena, isa, &shape, 0) == TWITE_OK) {
        char *output = guarded(tw_filter_output_bytes(&filter), 0);
        const char *end = ring + shape.taps * block_bytes;
        int exponent = tw_filter_block(&filter, &(tw_blocks){end - block_bytes, ring, end}, output);
        for (size_t i = 0; i < numbers; i++) {
            double expected = 0;
            for (size_t tap = 0; tap < shape.taps; tap++)
                expected +=
                    number_at(ring, (tap + shape.taps - 1) % shape.taps * numbers + i, shape.type) *
                    reference_weight(&shape, (tap * numbers + i) / (shape.real ? 1 : 2));
            double actual = number_at(output, i, fixed ? TWITE_SAMPLE_I16 : TWITE_SAMPLE_F32);
            add_error(&sum, ldexp(actual, exponent) / filter.gain, expected);
        }
    }
    tw_arena_free(&arena);
    /* Fixed point: 70 dB, of which a long block's steps take the most. */
    return error_within(sum, fixed ? 3.2e-4 : float_tolerance(shape.taps));
}

static bool filters_all(tw_isa isa, twite_sample_type type, twite_precision precision,
                        bool is_long) {
    bool fixed = precision == TWITE_Q15;
    tw_frame_shape shape = {LONG_CHANNELS, type, type % 2, TWITE_WINDOW_HANN, 3, precision};
    if (is_long && !fixed) {
        /* Each count of first taps, with and without more, and a last segment that is short. */
        shape.taps = (size_t[]){3, 4, 6, 5}[type];
        shape.channels += 7 * (size_t)type;
    }
    if (is_long)
        return filters(isa, shape, fixed ? 20 : 1);
    bool passed = true;
    for (shape.channels = 8; shape.channels < 150; shape.channels += fixed ? shape.channels : 7) {
        shape.real = !shape.real;
        shape.taps = 1 + random_below(8);
        passed &= filters(isa, shape, 1) && filters(isa, shape, fixed ? 50 : 1);
    }
    return passed;
}

/* A ring holds the frames' blocks, and they start in its last. */
static bool frames_have_their_own_bits(tw_isa isa, twite_sample_type type, size_t taps) {
    tw_frame_shape shape = {96, type, type % 2, TWITE_WINDOW_HANN, taps, TWITE_F32};
    size_t bytes = (taps + TW_FILTER_FRAMES - 1) * tw_block_bytes(&shape);
    char *ring = guarded(bytes, taps % 2);
    fill_random(ring, bytes / number_bytes(type), type);
    tw_blocks blocks = {ring + bytes - tw_block_bytes(&shape), ring, ring + bytes};
    tw_arena arena = {0};
    tw_filter filter;
    bool passed = tw_filter_init(&filter, &arena, isa, &shape, 0) == TWITE_OK;
    size_t pitch = tw_filter_output_bytes(&filter);
    char *together = guarded(TW_FILTER_FRAMES * pitch, 0);
    char *alone = guarded(pitch, 0);
    if (passed)
        tw_filter_frames(&filter, &blocks, together, pitch);
    for (size_t i = 0; i < TW_FILTER_FRAMES && passed;
         i++, blocks = tw_next_blocks(blocks, &shape)) {
        tw_filter_block(&filter, &blocks, alone);
        passed = memcmp(alone, together + i * pitch, pitch) == 0;
    }
    tw_arena_free(&arena);
    return passed;
}

void check_filter_kernels(tw_isa isa) {
    const tw_filter_kernels *kernels = tw_filter_kernels_for(isa);
    for (int i = 0; i < 2 * TW_NUMBER_TYPES; i++) {
        twite_sample_type type = (twite_sample_type)(i / 2);
        const char *blocks = i % 2 ? "long" : "short";
        report(filters_all(isa, type, TWITE_F32, i % 2),
               (any_kernel *)kernels->to_floats[type][i % 2], "filter of type %d, %s blocks", type,
               blocks);
        if (type == TWITE_SAMPLE_F32)
            continue;
        /* Too low a peak would wrap, and too high a one would lose the weak samples' bits. */
        bool passed = filters_all(isa, type, TWITE_Q15, i % 2);
        report(passed, (any_kernel *)kernels->to_fixed[type][i % 2],
               "fixed-point filter of type %d, %s blocks", type, blocks);
        report(passed, (any_kernel *)kernels->peak[type], "and its peaks");
    }
    for (twite_sample_type type = 0; type <= TWITE_SAMPLE_F32; type++)
        report(frames_have_their_own_bits(isa, type, 2) &&
                   frames_have_their_own_bits(isa, type, 5) &&
                   frames_have_their_own_bits(isa, type, TWITE_SPECTROMETER_MAX_TAPS),
               (any_kernel *)kernels->frames_to_floats[type], "several frames of type %d", type);
    report_coverage("filter", kernels, kernels + 1);
}
