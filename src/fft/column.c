#include "fft/column.h"

#include "core/error.h"

enum { NEAR_BYTES = 16 << 10, GROUP_BYTES = 256 << 10 };

static twite_status make_stage(tw_dft_stage *stage, tw_planner *planner,
                               const tw_dft_kernels *kernels, const tw_roots *roots, bool prime,
                               double scale) {
    size_t radix = stage->radix;
    size_t index = 0;
    void *table = tw_arena_array(planner->arena, radix + stage->leg * (radix - 1),
                                 tw_dft_pair_bytes(kernels));
    if (!table)
        return TWITE_ERROR_MEMORY;
    for (; prime && index < radix; index++)
        tw_put_pair(kernels, table, index, tw_root_at(roots, roots->order / radix * index));
    size_t step = roots->order / (radix * stage->leg);
    for (size_t j = 0; j < stage->leg; j++) {
        for (size_t k = 1; k < radix; k++)
            tw_put_pair(kernels, table, index++, tw_scaled(tw_root_at(roots, j * k * step), scale));
    }
    stage->twiddles = table;
    return TWITE_OK;
}

/* Block b of a stage's input is the transform of the rows that are b modulo its radix. */
static void reverse_digits(uint32_t *firsts, const tw_radices *radices, size_t count) {
    size_t done = 1;
    for (size_t i = 1; i < radices->count; i++) {
        count /= radices->radix[i];
        for (size_t j = done; j < done * radices->radix[i]; j++)
            firsts[j] = firsts[j - done] + (uint32_t)count;
        done *= radices->radix[i];
    }
}

static void choose_near_steps(tw_dft_column *column) {
    size_t most = knob("NEAR", NEAR_BYTES) / tw_dft_point_bytes(column->kernels);
    column->near_length = column->length;
    for (size_t i = 0; i < column->step_count; i++) {
        size_t block = column->length / column->steps[i].blocks;
        if (block <= most) {
            column->near_steps = i + 1;
            column->near_length = block;
        }
    }
    for (size_t i = 0; i < column->near_steps; i++)
        column->steps[i].near_blocks =
            column->steps[i].blocks * column->near_length / column->length;
}

twite_status tw_dft_column_init(tw_dft_column *column, tw_planner *planner,
                                const tw_dft_kernels *kernels, const tw_roots *roots,
                                tw_dft_column_options options) {
    tw_radices radices = tw_choose_radices(options.length, options.exits);
    size_t leg = radices.radix[0];
    /* A point more keeps neighbouring columns in different sets. */
    *column = (tw_dft_column){.kernels = kernels,
                              .length = options.length,
                              .pitch = (options.length | 1) * tw_dft_point_bytes(kernels),
                              .entry = kernels->entry[leg][options.swaps_in],
                              .entry_radix = leg,
                              .entry_count = options.length / leg,
                              .step_count = radices.count - 1 - options.exits,
                              .scale = options.scale};
    uint32_t *firsts = tw_arena_array(planner->arena, column->entry_count, sizeof *firsts);
    column->steps = tw_arena_array(planner->arena, column->step_count, sizeof *column->steps);
    if (!firsts || !column->steps)
        return TWITE_ERROR_MEMORY;
    reverse_digits(firsts, &radices, column->entry_count);
    column->firsts = firsts;
    tw_planner_go_on(planner, "radix %zu", leg);
    for (size_t i = 0; i < column->step_count; i++) {
        size_t radix = radices.radix[i + 1];
        bool prime = radix > TW_DFT_MAX_RADIX || !kernels->stage[radix];
        column->steps[i] =
            (tw_dft_step){.run = prime ? kernels->prime_stage : kernels->stage[radix],
                          .stage = {.radix = radix, .leg = leg},
                          .blocks = options.length / (leg * radix)};
        TW_TRY(make_stage(&column->steps[i].stage, planner, kernels, roots, prime, 1));
        tw_planner_go_on(planner, ", %zu", radix);
        leg *= radix;
    }
    choose_near_steps(column);
    if (!options.exits)
        return TWITE_OK;
    size_t radix = radices.radix[radices.count - 1];
    column->exit = kernels->exit[radix][options.swaps_out];
    column->exit_stage = (tw_dft_stage){.radix = radix, .leg = leg};
    if (radix > 1)
        tw_planner_go_on(planner, ", %zu", radix);
    return make_stage(&column->exit_stage, planner, kernels, roots, false, options.scale);
}

void tw_dft_column_steps(const tw_dft_column *column, char *points) {
    const tw_dft_step *steps = column->steps;
    size_t point_bytes = tw_dft_point_bytes(column->kernels);
    for (size_t first = 0; first < column->length; first += column->near_length) {
        for (size_t i = 0; i < column->near_steps; i++)
            steps[i].run(&steps[i].stage, points + first * point_bytes, steps[i].near_blocks);
    }
    for (size_t i = column->near_steps; i < column->step_count; i++)
        steps[i].run(&steps[i].stage, points, steps[i].blocks);
}

void tw_dft_column_transform(const tw_dft_column *column, size_t width, const char *input,
                             ptrdiff_t input_pitch, char *output, ptrdiff_t output_pitch,
                             char *buffer) {
    tw_dft_block block = {input_pitch, width, buffer, column->pitch};
    tw_dft_column_enter(column, &block, input);
    for (size_t done = 0; done < width; done += column->kernels->lanes, buffer += column->pitch)
        tw_dft_column_steps(column, buffer);
    block.row_pitch = output_pitch;
    column->exit(&block, output, &column->exit_stage, column->scale);
}

tw_dft_groups tw_dft_group_columns(const tw_dft_column *column, size_t total, size_t row_bytes) {
    size_t lanes = column->kernels->lanes;
    size_t vectors =
        tw_min(row_bytes / tw_dft_point_bytes(column->kernels),
               knob("GROUP", GROUP_BYTES) / (column->length * tw_dft_point_bytes(column->kernels)));
    size_t width = tw_max(vectors, 1) * lanes;
    tw_dft_groups groups = {total, width, (total - lanes) / width + 1, 0};
    size_t widest =
        tw_max(tw_dft_group_width(&groups, 0), tw_dft_group_width(&groups, groups.count - 1));
    groups.buffer_bytes = tw_divide_up(widest, lanes) * column->pitch;
    return groups;
}
