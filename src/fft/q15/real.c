#include "fft/q15/real.h"

#include "core/integer.h"

twite_status tw_q15_weights_init(tw_q15_weights *weights, tw_arena *arena,
                                 const tw_q15_matrix *matrix, const tw_roots *roots) {
    size_t lanes = matrix->kernels->lanes;
    size_t blocks = matrix->inverse ? matrix->columns : tw_q15_output_blocks(matrix);
    size_t near_count = blocks == 1 ? matrix->pairs / 2 : blocks;
    size_t far_count = matrix->pairs / 2 / near_count;
    *weights = (tw_q15_weights){blocks, tw_arena_array(arena, near_count, TW_Q15_PAIR_BYTES),
                                tw_arena_array(arena, far_count, sizeof *weights->far)};
    if (!weights->near || !weights->far)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < near_count; i++) {
        tw_q15_pair weight = tw_q15_pair_of(tw_q15_weight(roots, i + 1, matrix->inverse));
        if (blocks == 1)
            tw_q15_put_pair(weights->near, i, weight);
        else
            tw_q15_put_lane(lanes, weights->near, i / lanes, i % lanes, weight);
    }
    for (size_t i = 0; i < far_count; i++) {
        tw_complex root = tw_root_at(roots, i * blocks);
        weights->far[i] =
            tw_q15_twiddle_of((tw_complex){root.re, matrix->inverse ? -root.im : root.im});
    }
    return TWITE_OK;
}

size_t tw_q15_mirror_bytes(const tw_q15_matrix *matrix, const tw_q15_weights *weights) {
    return weights->blocks / matrix->kernels->lanes * sizeof(tw_q15_mirror);
}

typedef struct job {
    const tw_q15_matrix *matrix;
    const tw_q15_weights *weights;
    char *bins;
    tw_q15_levels levels;
    tw_q15_mirror *mirrors;
} job;

static void sweep_rows(const void *context, size_t row, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const tw_q15_matrix *matrix = work->matrix;
    size_t blocks = work->weights->blocks;
    for (; row < end; row++)
        matrix->kernels->untangle[matrix->inverse](
            work->bins + (row * blocks + 1) * TW_Q15_PAIR_BYTES,
            work->bins + (matrix->pairs - row * blocks) * TW_Q15_PAIR_BYTES, work->mirrors,
            blocks / matrix->kernels->lanes, work->weights->far[row]);
}

static void sweep_pairs(const job *work) {
    size_t pairs = work->matrix->pairs;
    int bits = work->levels.needed[0] - work->levels.exponents[0];
    for (size_t k = 1; k <= pairs / 2; k++) {
        tw_q15_pair bin = tw_q15_pair_shift(tw_q15_get_pair(work->bins, k), bits);
        tw_q15_pair image = tw_q15_pair_shift(tw_q15_get_pair(work->bins, pairs - k), bits);
        tw_q15_untangle_pair(&bin, &image, tw_q15_get_pair(work->weights->near, k - 1));
        tw_q15_put_pair(work->bins, pairs - k, image);
        tw_q15_put_pair(work->bins, k, bin);
    }
}

/* Does all bins but the first, which it returns shifted. The exponents become those needed. */
static tw_q15_pair sweep(const job *work, const tw_scratch *scratch) {
    size_t blocks = work->weights->blocks;
    size_t lanes = work->matrix->kernels->lanes;
    int16_t *exponents = work->levels.exponents;
    int16_t *needed = work->levels.needed;
    for (size_t i = 1; i < blocks / 2; i++) {
        int16_t common = (int16_t)(needed[i] > needed[blocks - i] ? needed[i] : needed[blocks - i]);
        needed[i] = needed[blocks - i] = common;
    }
    for (size_t vector = 0; vector < blocks / lanes; vector++) {
        tw_q15_mirror *mirror = &work->mirrors[vector];
        mirror->near = work->weights->near + vector * lanes * TW_Q15_PAIR_BYTES;
        for (size_t lane = 0; lane < lanes; lane++) {
            size_t bin = (vector * lanes + lane + 1) & (blocks - 1);
            size_t image = (blocks - bin) & (blocks - 1);
            tw_q15_set_shift(&mirror->bins, lane, needed[bin] - exponents[bin]);
            tw_q15_set_shift(&mirror->images, lane, needed[image] - exponents[image]);
        }
    }
    if (blocks == 1)
        sweep_pairs(work);
    else
        tw_share(scratch, work->matrix->pairs / 2 >> tw_log2(blocks), sweep_rows, work);
    tw_q15_pair first = tw_q15_pair_shift(tw_q15_get_pair(work->bins, 0), needed[0] - exponents[0]);
    memcpy(exponents, needed, blocks * sizeof *exponents);
    return first;
}

void tw_q15_untangle(const tw_q15_matrix *matrix, const tw_q15_weights *weights, char *bins,
                     tw_q15_levels levels, const tw_scratch *scratch) {
    tw_q15_pair first =
        sweep(&(job){matrix, weights, bins, levels, (void *)scratch->stack}, scratch);
    /* The sweep doubles the bins. */
    tw_q15_put_pair(bins, 0, (tw_q15_pair){(int16_t)(2 * (first.re + first.im)), 0});
    tw_q15_put_pair(bins, matrix->pairs, (tw_q15_pair){(int16_t)(2 * (first.re - first.im)), 0});
    for (size_t i = 0; i < weights->blocks; i++)
        levels.exponents[i]--;
}

static void measure_blocks(const void *context, size_t block, size_t end, const tw_scratch *own) {
    (void)own;
    const job *work = context;
    const tw_q15_matrix *matrix = work->matrix;
    for (; block < end; block++) {
        size_t first = block * matrix->kernels->lanes;
        matrix->kernels->measure(
            work->bins + first * TW_Q15_PAIR_BYTES, matrix->rows,
            matrix->columns * TW_Q15_PAIR_BYTES,
            (tw_q15_levels){work->levels.exponents + first, work->levels.needed + first});
    }
}

void tw_q15_tangle(const tw_q15_matrix *matrix, const tw_q15_weights *weights, char *bins,
                   tw_q15_levels levels, const tw_scratch *scratch) {
    job work = {matrix, weights, bins, levels, (void *)scratch->stack};
    if (matrix->columns == 1) {
        /* The idle lanes read past the bins. */
        size_t bytes = matrix->pairs * TW_Q15_PAIR_BYTES;
        memset(scratch->buffer + bytes, 0, tw_q15_point_bytes(matrix->kernels));
        matrix->kernels->measure(memcpy(scratch->buffer, bins, bytes), matrix->pairs,
                                 TW_Q15_PAIR_BYTES, levels);
    } else {
        tw_share(scratch, matrix->columns / matrix->kernels->lanes, measure_blocks, &work);
    }
    tw_q15_pair first = sweep(&work, scratch);
    tw_q15_put_pair(bins, 0,
                    (tw_q15_pair){(int16_t)(first.re + first.im), (int16_t)(first.re - first.im)});
}
