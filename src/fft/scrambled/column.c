#include "fft/scrambled/column.h"

#include "core/integer.h"

enum { NO_RUNS = 31 };

size_t tw_column_next_radix(const tw_scrambled_kernels *kernels, size_t length) {
    if (!tw_is_power_of_two(length)) {
        size_t odd = length % 5 == 0 ? 5 : length % 3 == 0 ? 3 : 7;
        /* A stage of radix 2 alone would be little more than a pass over memory. Two of radix 10
         * save a pass too. */
        bool has_two_tens = length % 8 == 4 && length % 25 == 0;
        return (length % 4 == 2 && odd < 7) || has_two_tens ? 2 * odd : odd;
    }
    if (length <= kernels->radix)
        return length;
    /* The fewest stages that leave one run, as even as they can be. */
    size_t bits = tw_log2(length / kernels->radix);
    size_t stages = tw_divide_up(bits, tw_log2(kernels->radix));
    return (size_t)1 << tw_divide_up(bits, stages);
}

tw_fft_stage tw_column_stage_shape(const tw_scrambled_kernels *kernels, size_t length,
                                   size_t radix) {
    size_t leg_points = length / radix;
    return (tw_fft_stage){.radix = radix,
                          .block_pitch = tw_fft_offset(kernels, length),
                          .leg = tw_fft_offset(kernels, leg_points),
                          .run_pitch = tw_fft_offset(kernels, kernels->radix),
                          .runs = tw_divide_up(leg_points, kernels->radix),
                          .run_length = tw_min(leg_points, kernels->radix)};
}

static tw_fft_stage shape_in(const tw_column *column, size_t length, size_t radix) {
    size_t point = tw_fft_point_size(column->kernels);
    if (column->run_bits == NO_RUNS)
        return (tw_fft_stage){radix, length * point, length / radix * point, 0, 1, length / radix};
    return tw_column_stage_shape(column->kernels, length, radix);
}

/* A block holds the outputs that are congruent to its entry in `residues`, modulo `modulus`. */
static void fill_twiddles(float *twiddles, const tw_roots *roots, const uint32_t *residues,
                          size_t blocks, size_t modulus, size_t radix) {
    for (size_t block = 0; block < blocks; block++) {
        for (size_t leg = 1; leg < radix; leg++) {
            tw_complex root = tw_root(roots, (uint64_t)residues[block] * leg, modulus * radix);
            *twiddles++ = (float)root.re;
            *twiddles++ = (float)root.im;
        }
    }
}

static void split_residues(uint32_t *residues, size_t blocks, size_t modulus, size_t radix) {
    for (size_t block = blocks; block-- > 0;) {
        uint32_t residue = residues[block];
        for (size_t k = 0; k < radix; k++)
            residues[block * radix + k] = residue + (uint32_t)(k * modulus);
    }
}

twite_status tw_column_init(tw_column *column, tw_arena *arena, const tw_scrambled_kernels *kernels,
                            const tw_roots *roots, size_t length, tw_column_start start) {
    *column =
        (tw_column){kernels, start.groups, length / start.radix,
                    .run_bits = tw_is_power_of_two(length) ? tw_log2(kernels->radix) : NO_RUNS};
    column->bins = tw_arena_array(arena, start.groups * column->group_length, sizeof(uint32_t));
    if (!column->bins)
        return TWITE_ERROR_MEMORY;
    for (size_t group = 0; group < start.groups; group++)
        column->bins[group] = (uint32_t)(start.first_group + group);

    for (size_t modulus = start.radix; modulus < length;) {
        size_t radix =
            (start.next_radix ? start.next_radix : tw_column_next_radix)(kernels, length / modulus);
        size_t blocks = start.groups * (modulus / start.radix);
        float *twiddles = NULL;
        if (modulus > 1) {
            twiddles = tw_arena_array(arena, blocks * (radix - 1), 2 * sizeof(float));
            if (!twiddles)
                return TWITE_ERROR_MEMORY;
            fill_twiddles(twiddles, roots, column->bins, blocks, modulus, radix);
        }
        column->stages[column->stage_count++] =
            (tw_column_stage){shape_in(column, length / modulus, radix), length / modulus,
                              modulus / start.radix, twiddles};
        split_residues(column->bins, blocks, modulus, radix);
        modulus *= radix;
    }
    return TWITE_OK;
}

const float *tw_column_twiddles(const tw_column *column, size_t index, size_t group) {
    const tw_column_stage *stage = &column->stages[index];
    if (!stage->twiddles)
        return NULL;
    return stage->twiddles + 2 * (stage->shape.radix - 1) * group * stage->blocks_per_group;
}

void tw_column_run(const tw_column *column, size_t stages, float *data, size_t first, size_t count,
                   tw_prefetch *prefetch) {
    data += tw_column_offset(column, first * column->group_length);
    for (size_t i = 0; i < stages; i++) {
        const tw_column_stage *stage = &column->stages[i];
        tw_fft_stage_fn *kernel = column->kernels->stage[stage->shape.radix];
        kernel(&stage->shape, data, count * stage->blocks_per_group,
               tw_column_twiddles(column, i, first), prefetch);
    }
}

void tw_column_run_through(const tw_column *column, size_t stages, float *data, size_t end,
                           size_t *next_blocks) {
    for (size_t i = 0; i < stages; i++) {
        const tw_column_stage *stage = &column->stages[i];
        size_t radix = stage->shape.radix;
        size_t block = next_blocks[i];
        if (block * stage->block_points >= end)
            continue;
        next_blocks[i] = tw_divide_up(end, stage->block_points);
        column->kernels->stage[radix](
            &stage->shape, data + block * stage->shape.block_pitch, next_blocks[i] - block,
            stage->twiddles ? stage->twiddles + 2 * (radix - 1) * block : NULL, &(tw_prefetch){0});
    }
}
