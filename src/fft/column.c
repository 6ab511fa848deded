#include "fft/column.h"

#include "core/error.h"

enum { NEAR_BYTES = 16 << 10 };

/* Later steps wait for L2 themselves, so only these first ones and those in L1 prefetch. */
enum { PREFETCHING_STEPS = 2 };

/* Memory gives long runs much faster than short ones, which is worth a buffer that leaves L2. */
static const struct {
    size_t row_bytes, buffer_bytes;
} group_limits[2] = {{512, 256 << 10}, {1024, 1 << 20}}; /* [far] */

static twite_status make_stage(tw_dft_stage *stage, tw_planner *planner,
                               const tw_dft_kernels *kernels, const tw_roots *roots, bool prime,
                               double scale) {
    size_t radix = stage->radix;
    size_t index = 0;
    void *table = tw_arena_array(planner->arena, radix + stage->leg * (radix - 1),
                                 tw_dft_pair_bytes(kernels));
    if (!table)
        return TWITE_ERROR_MEMORY;
    size_t step = roots->order / (radix * stage->leg);
    for (; prime && index < radix; index++)
        tw_put_pair(kernels, table, index, tw_root_at(roots, index * stage->leg * step));
    for (size_t j = 0; j < stage->leg; j++) {
        for (size_t k = 1; k < radix; k++)
            tw_put_pair(kernels, table, index++, tw_scaled(tw_root_at(roots, j * k * step), scale));
    }
    stage->count = stage->leg;
    stage->roots = table;
    stage->twiddles = (char *)table + (prime ? radix : 0) * tw_dft_pair_bytes(kernels);
    return TWITE_OK;
}

static size_t block_length(const tw_dft_step *step) {
    return step->stage.radix * step->stage.leg;
}

static void choose_near_steps(tw_dft_column *column) {
    size_t most = NEAR_BYTES / tw_dft_point_bytes(column->kernels);
    size_t near_length = 0;
    for (size_t i = 0;
         i < column->step_count && (i == 0 || block_length(&column->steps[i]) <= most); i++) {
        column->near_steps = i + 1;
        near_length = block_length(&column->steps[i]);
    }
    for (size_t i = 0; i < column->near_steps; i++)
        column->steps[i].near_blocks = near_length / block_length(&column->steps[i]);
}

twite_status tw_dft_column_init(tw_dft_column *column, tw_planner *planner,
                                const tw_dft_kernels *kernels, const tw_roots *roots,
                                tw_dft_column_options options) {
    tw_radices radices = tw_choose_radices(kernels, options.length, options.exits);
    size_t leg = radices.radix[0];
    /* An odd pitch keeps neighbouring columns in different sets. */
    *column = (tw_dft_column){.kernels = kernels,
                              .length = options.length,
                              .pitch = (options.length | 1) * tw_dft_point_bytes(kernels),
                              .entry = kernels->entry[leg][false][options.swaps_in],
                              .entry_radix = leg,
                              .entry_count = options.length / leg,
                              .step_count = radices.count - 1 - options.exits,
                              .scale = options.scale,
                              .far = options.far};
    uint32_t *places = tw_arena_array(planner->arena, column->entry_count, sizeof *places);
    column->steps = tw_arena_array(planner->arena, column->step_count, sizeof *column->steps);
    if (!places || !column->steps)
        return TWITE_ERROR_MEMORY;
    tw_reverse_digits(places, &radices, options.length);
    column->places = places;
    tw_planner_go_on(planner, "radix %zu", leg);
    for (size_t i = 0; i < column->step_count; i++) {
        size_t radix = radices.radix[i + 1];
        bool prime = radix > TW_DFT_MAX_RADIX || !kernels->stage[radix];
        column->steps[i] =
            (tw_dft_step){.run = prime ? kernels->prime_stage : kernels->stage[radix],
                          .stage = {.radix = radix, .leg = leg}};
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

size_t tw_dft_column_prefetch_steps(const tw_dft_column *column) {
    size_t count = 0;
    for (size_t i = 0;
         i < tw_min(column->step_count, tw_max(column->near_steps, PREFETCHING_STEPS)); i++)
        count += column->length / column->steps[i].stage.radix;
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion): at most TW_MAX_RADICES deep.
void tw_dft_column_block(const tw_dft_column *column, size_t step_count, char *points,
                         tw_prefetch *prefetch) {
    const tw_dft_step *steps = column->steps;
    if (step_count <= column->near_steps) {
        for (size_t i = 0; i < step_count; i++)
            steps[i].run(&steps[i].stage, points, steps[i].near_blocks, prefetch);
        return;
    }
    const tw_dft_step *last = &steps[step_count - 1];
    size_t leg_bytes = last->stage.leg * tw_dft_point_bytes(column->kernels);
    for (size_t leg = 0; leg < last->stage.radix; leg++)
        tw_dft_column_block(column, step_count - 1, points + leg * leg_bytes, prefetch);
    last->run(&last->stage, points, 1,
              step_count <= PREFETCHING_STEPS ? prefetch : &(tw_prefetch){0});
}

void tw_dft_column_transform(const tw_dft_column *column, size_t width, const char *input,
                             ptrdiff_t input_pitch, char *output, ptrdiff_t output_pitch,
                             char *buffer, tw_prefetch prefetch) {
    tw_dft_block block = tw_dft_column_rows(column, input_pitch, width, buffer);
    tw_dft_column_enter(column, &block, input, &prefetch);
    for (size_t i = 0; i * column->kernels->lanes < width; i++)
        tw_dft_column_steps(column, buffer + i * column->pitch, &prefetch);
    block = tw_dft_column_rows(column, output_pitch, width, buffer);
    column->exit(&block, output, &column->exit_stage, column->scale);
}

tw_dft_groups tw_dft_group_columns(const tw_dft_column *column, size_t total) {
    size_t lanes = column->kernels->lanes;
    size_t point_bytes = tw_dft_point_bytes(column->kernels);
    size_t vectors =
        tw_min(group_limits[column->far].row_bytes / point_bytes,
               group_limits[column->far].buffer_bytes / (column->length * point_bytes));
    size_t width = tw_max(vectors, 1) * lanes;
    tw_dft_groups groups = {total, width, (total - lanes) / width + 1, 0};
    size_t widest =
        tw_max(tw_dft_group_width(&groups, 0), tw_dft_group_width(&groups, groups.count - 1));
    groups.buffer_bytes = tw_divide_up(widest, lanes) * column->pitch;
    return groups;
}
