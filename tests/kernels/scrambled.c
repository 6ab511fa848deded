#include <string.h>

#include "core/integer.h"
#include "fft/scrambled/column.h"
#include "kernels/check.h"

/* Prefetches start at a page that may not be read, which must do no harm. */
static tw_prefetch forbidden_prefetch(void) {
    return (tw_prefetch){(uintptr_t)guarded(0, 0), 2};
}

/* `twists` is NULL for an ordinary stage. */
static bool stage_is_right(const tw_scrambled_kernels *kernels, const float *before,
                           const float *after, size_t length, size_t radix, size_t blocks,
                           const float *twiddles, const float *twists) {
    size_t leg_points = length / radix;
    error_sum sum = {0};
    for (size_t i = 0; i < blocks * leg_points * kernels->lanes; i++) {
        size_t lane = i % kernels->lanes;
        size_t butterfly = i / kernels->lanes % leg_points;
        size_t block = i / kernels->lanes / leg_points;
        size_t first = tw_fft_offset(kernels, block * length) + tw_fft_offset(kernels, butterfly);
        size_t leg = tw_fft_offset(kernels, leg_points);
        double complex outputs[MOST_LEGS];
        const float *own = twiddles ? twiddles + 2 * (radix - 1) * block : twists;
        reference_butterfly(kernels, outputs, before + first, leg, radix, lane, own,
                            twists != NULL);
        double complex factor =
            twists ? lane_of(kernels, twists + (radix - 1 + butterfly) * 2 * kernels->lanes, lane)
                   : 1;
        for (size_t k = 0; k < radix; k++)
            add_error(&sum, lane_of(kernels, after + first + k * leg, lane), outputs[k] * factor);
    }
    return error_within(sum, float_tolerance(radix));
}

static void check_stage(const tw_scrambled_kernels *kernels, tw_fft_stage_fn *kernel,
                        size_t radix) {
    bool passed = true;
    /* Within a run, where the radix fits one, then legs of one and of three runs. */
    for (size_t runs = radix <= kernels->radix ? 0 : 1; runs <= 3; runs += runs ? 2 : 1) {
        size_t length = runs ? radix * runs * kernels->radix : radix;
        size_t blocks = runs || radix == kernels->radix ? 3 : 1;
        tw_fft_stage shape = tw_column_stage_shape(kernels, length, radix);
        for (int twiddled = 0; twiddled < 2; twiddled++) {
            float *data = random_floats(span_of(kernels, blocks * length));
            const float *before = copy_of(data, span_of(kernels, blocks * length));
            const float *twiddles = twiddled ? random_floats(2 * (radix - 1) * blocks) : NULL;
            tw_prefetch prefetch = forbidden_prefetch();
            kernel(&shape, data, blocks, twiddles, &prefetch);
            passed = stage_is_right(kernels, before, data, length, radix, blocks, twiddles, NULL) &&
                     passed;
        }
    }
    report(passed, (any_kernel *)kernel, "stage of radix %zu", radix);
}

static void check_twist(const tw_scrambled_kernels *kernels, tw_fft_twist_fn *kernel,
                        size_t radix) {
    size_t length = radix * 3 * kernels->radix;
    tw_fft_stage shape = tw_column_stage_shape(kernels, length, radix);
    float *data = random_floats(span_of(kernels, length));
    const float *before = copy_of(data, span_of(kernels, length));
    const float *twists = random_floats((radix - 1 + length / radix) * 2 * kernels->lanes);
    tw_prefetch prefetch = forbidden_prefetch();
    kernel(&shape, data, twists, &prefetch);
    report(stage_is_right(kernels, before, data, length, radix, 1, NULL, twists),
           (any_kernel *)kernel, "twist of radix %zu", radix);
}

static void check_turn(const tw_scrambled_kernels *kernels) {
    enum { RUNS = 3 };
    size_t lanes = kernels->lanes;
    size_t radix = kernels->radix;
    size_t point = 2 * lanes;
    size_t pitch = (lanes + 2) * point;
    const float *data = random_floats(span_of(kernels, RUNS * radix));
    const float *twiddles = random_floats(2 * (radix - 1) * RUNS);
    float *rows = random_floats((RUNS * radix / lanes - 1) * pitch + lanes * point);
    float between = rows[lanes * point];
    tw_prefetch prefetch = forbidden_prefetch();
    kernels->turn(data, RUNS, tw_fft_offset(kernels, radix), twiddles, rows, pitch, &prefetch);
    error_sum sum = {0};
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t lane = 0; lane < lanes; lane++) {
            double complex outputs[MOST_LEGS];
            reference_butterfly(kernels, outputs, data + tw_fft_offset(kernels, run * radix), point,
                                radix, lane, twiddles + 2 * (radix - 1) * run, false);
            for (size_t k = 0; k < radix; k++)
                add_error(&sum,
                          lane_of(kernels, rows + (run * radix + k) / lanes * pitch + lane * point,
                                  k % lanes),
                          outputs[k]);
        }
    }
    report(error_within(sum, float_tolerance(radix)) && rows[lanes * point] == between,
           (any_kernel *)kernels->turn, "turn");
}

/* One stage, on blocks of `length` values. Each block's twiddles start at leg 1. */
static void split(size_t radix, double complex *values, size_t count, size_t length,
                  const float *twiddles) {
    for (size_t first = 0; first < count; first++) {
        if (first % length >= length / radix)
            continue;
        double complex legs[MOST_LEGS];
        for (size_t leg = 0; leg < radix; leg++) {
            legs[leg] = values[first + leg * length / radix];
            size_t at = 2 * (radix - 1) * (first / length) + 2 * leg;
            if (twiddles && leg > 0)
                legs[leg] *=
                    (double)twiddles[at - 2] + (double)twiddles[at - 1] * (double complex)I;
        }
        reference_dft(legs, radix);
        for (size_t leg = 0; leg < radix; leg++)
            values[first + leg * length / radix] = legs[leg];
    }
}

static void check_leaves(const tw_scrambled_kernels *kernels, tw_fft_leaves_fn *kernel,
                         size_t leaf) {
    enum { LEAVES = 3 };
    size_t lanes = kernels->lanes;
    size_t count = LEAVES * leaf;
    size_t last = lanes == 16 ? 16 : 4;
    size_t floats = (count + LEAVES - 1) * 2 * lanes;
    tw_fft_leaves leaves = {random_floats(floats),
                            LEAVES,
                            random_floats(lanes * 2 * 4 * LEAVES),
                            random_floats(count / 16 * 6),
                            random_floats(count / last * 2 * (last - 1)),
                            random_floats(span_of(kernels, count)),
                            forbidden_prefetch().next};
    const float *before = copy_of(leaves.data, floats);
    kernel(&leaves);
    swap_quarters(kernels, leaves.runs, count / lanes);
    error_sum sum = {0};
    for (size_t lane = 0; lane < lanes; lane++) {
        double complex values[LEAVES * TW_FFT_LARGE_LEAF];
        for (size_t i = 0; i < count; i++)
            values[i] = lane_of(kernels, before + (i + i / leaf) * 2 * lanes, lane) *
                        lane_of(kernels, leaves.first_twiddles + 4 * i / leaf * 2 * lanes, lane);
        split(4, values, count, leaf, NULL);
        if (leaf > 4 * last)
            split(4, values, count, 16, leaves.middle_twiddles);
        split(last, values, count, last, leaves.last_twiddles);
        for (size_t i = 0; i < count; i++)
            add_error(&sum,
                      lane_of(kernels, leaves.runs + tw_fft_offset(kernels, i - i % lanes + lane),
                              i % lanes),
                      values[i]);
    }
    report(error_within(sum, float_tolerance(leaf)), (any_kernel *)kernel, "leaves of %zu points",
           leaf);
}

/* The last of three tiles overlaps the second. */
static void check_tiles(const tw_scrambled_kernels *kernels) {
    enum { TILES = 3, OVERLAP = 5 };
    size_t lanes = kernels->lanes;
    size_t last = (TILES - 1) * lanes - OVERLAP;
    const float *data = random_floats((last + lanes) * 2 * lanes);
    const float *factor = random_floats(2 * lanes);
    float *runs = random_floats(span_of(kernels, TILES * lanes));
    kernels->turn_tiles(data, TILES, data + last * 2 * lanes, factor, runs,
                        forbidden_prefetch().next);
    swap_quarters(kernels, runs, TILES);
    error_sum sum = {0};
    for (size_t first = 0; first < TILES * lanes; first += lanes) {
        for (size_t i = 0; i < lanes; i++) {
            const float *point = data + (tw_min(first, last) + i) * 2 * lanes;
            for (size_t lane = 0; lane < lanes; lane++)
                add_error(&sum, lane_of(kernels, runs + tw_fft_offset(kernels, first + lane), i),
                          lane_of(kernels, point, lane) * lane_of(kernels, factor, lane));
        }
    }
    report(error_within(sum, float_tolerance(1)), (any_kernel *)kernels->turn_tiles, "tiles");
}

static void check_real_tile(const tw_scrambled_kernels *kernels) {
    size_t lanes = kernels->lanes;
    const float *samples = random_floats(2 * lanes * lanes);
    float *run = random_floats(span_of(kernels, lanes));
    float *folded = random_floats(2 * lanes);
    kernels->real_tile(samples, run, folded);
    error_sum sum = {0};
    for (size_t lane = 0; lane < lanes; lane++) {
        double complex values[MOST_LEGS];
        for (size_t leg = 0; leg < 2 * lanes; leg++)
            values[leg] = (double)samples[leg * lanes + lane];
        reference_dft(values, 2 * lanes);
        add_error(&sum, folded[lane], (values[0] + values[lanes]) / 2);
        add_error(&sum, folded[lanes + lane], (values[0] - values[lanes]) / 2);
        for (size_t k = 0; k < lanes; k++)
            add_error(&sum, lane_of(kernels, run + lane * 2 * lanes, k), values[k ? k : 1]);
    }
    report(error_within(sum, float_tolerance(2 * lanes)), (any_kernel *)kernels->real_tile,
           "one real tile");
}

static void check_pieces(tw_fft_pieces_fn *kernel) {
    const size_t legs = 3;
    const size_t pitch = 1001;
    const size_t bytes = 512;
    char *input = guarded((legs - 1) * pitch + bytes, 0);
    char *output = guarded(legs * bytes, 0);
    fill_random(input, (legs - 1) * pitch + bytes, TWITE_SAMPLE_U8);
    kernel(input, pitch, legs, bytes, output);
    bool passed = true;
    for (size_t leg = 0; leg < legs; leg++)
        passed = passed && memcmp(output + leg * bytes, input + leg * pitch, bytes) == 0;
    report(passed, (any_kernel *)kernel, "pieces");
}

static void check_strip(tw_fft_strip_fn *kernel, size_t width) {
    size_t pieces = width < TW_CACHE_LINE ? TW_CACHE_LINE / width : 1;
    bool passed = true;
    for (size_t slack = 0; slack < TW_CACHE_LINE; slack += 7) {
        tw_fft_strips shape = {
            .row_bytes = 192, .legs = 12, .butterflies = 5, .strip_bytes = 60 * width + 16};
        size_t rows = shape.legs * shape.butterflies;
        size_t bytes = (rows - 1) * shape.row_bytes + pieces * width;
        char *input = guarded(bytes, slack);
        char *strips = guarded((pieces - 1) * shape.strip_bytes + rows * width, 0);
        fill_random(input, bytes, TWITE_SAMPLE_U8);
        kernel(&shape, input, strips);
        for (size_t row = 0; row < rows; row++) {
            size_t place = row % shape.butterflies * shape.legs + row / shape.butterflies;
            for (size_t i = 0; i < pieces; i++)
                passed = passed && memcmp(strips + i * shape.strip_bytes + place * width,
                                          input + row * shape.row_bytes + i * width, width) == 0;
        }
    }
    report(passed, (any_kernel *)kernel, "strips of %zu bytes", width);
}

void check_scrambled_kernels(tw_isa isa) {
    const tw_scrambled_kernels *kernels = tw_scrambled_kernels_for(isa);
    for (size_t radix = 2; radix < TW_COUNT(kernels->stage); radix++) {
        if (kernels->stage[radix])
            check_stage(kernels, kernels->stage[radix], radix);
    }
    for (size_t i = 0; i < TW_COUNT(kernels->twist); i++)
        check_twist(kernels, kernels->twist[i], (size_t)2 << i);
    check_turn(kernels);
    for (size_t i = 0; i < TW_COUNT(kernels->leaves); i++) {
        if (kernels->leaves[i])
            check_leaves(kernels, kernels->leaves[i], i ? TW_FFT_LARGE_LEAF : TW_FFT_SMALL_LEAF);
    }
    if (kernels->lanes == kernels->radix) {
        check_tiles(kernels);
        check_real_tile(kernels);
        check_pieces(kernels->copy_pieces);
    }
    for (size_t i = 0; i < TW_COUNT(kernels->strip); i++)
        check_strip(kernels->strip[i], (size_t)4 << i);
    report_coverage("FFT", kernels->stage, kernels + 1);
}
