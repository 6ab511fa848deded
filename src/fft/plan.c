#include "fft/plan.h"

#include "core/error.h"

/* The last dimension comes first, or last in a real inverse. Others of length 1 need no sweep,
 * unless they have a kind, which may scale a single number. */
static size_t order_dimensions(const tw_fft_layout *layout, size_t *order) {
    size_t last = layout->rank - 1;
    bool ends_real = layout->real && layout->inverse;
    size_t count = 0;
    for (size_t i = layout->rank; i-- > layout->batch_rank;) {
        if (i == last && layout->real ? !ends_real : layout->shape[i] > 1 || layout->kinds[i])
            order[count++] = i;
    }
    if (ends_real || count == 0)
        order[count++] = last;
    return count;
}

static void describe(tw_planner *planner, const tw_fft_layout *layout, tw_isa isa) {
    const char *kind = layout->real_to_real ? "real-to-real"
                       : !layout->real      ? "complex"
                       : layout->inverse    ? "complex-to-real"
                                            : "real-to-complex";
    static const char *const precisions[] = {"float", "double", "16-bit fixed point"};
    tw_planner_say(planner, "%s %s transform in %s, on %s", layout->inverse ? "inverse" : "forward",
                   kind, precisions[layout->precision], tw_isa_name(isa));
    planner->depth++;
}

static twite_status plan_fixed(twite_fft_plan *plan, tw_planner *planner,
                               const tw_fft_layout *layout, tw_isa isa) {
    plan->fixed = tw_arena_array(&plan->arena, 1, sizeof *plan->fixed);
    if (!plan->fixed)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_q15_batch_init(plan->fixed, &plan->arena, layout, isa));
    const tw_q15_transform *transform = &plan->fixed->transform;
    const tw_q15_matrix *matrix = &transform->matrix;
    plan->sizes =
        (tw_scratch_sizes){transform->buffer_bytes, transform->stack_bytes, transform->stack_bytes};
    if (matrix->columns == 1)
        tw_planner_say(planner, "%zu pairs in one lane", matrix->pairs);
    else
        tw_planner_say(planner, "%zu pairs in six steps, on %zu lanes: %zu by %zu", matrix->pairs,
                       matrix->kernels->lanes, matrix->rows, matrix->columns);
    return TWITE_OK;
}

static twite_status plan_sweeps(twite_fft_plan *plan, tw_planner *planner,
                                const tw_fft_layout *layout) {
    size_t order[TWITE_FFT_MAX_RANK];
    size_t count = order_dimensions(layout, order);
    plan->sweeps = tw_arena_array(&plan->arena, count, sizeof *plan->sweeps);
    if (!plan->sweeps)
        return TWITE_ERROR_MEMORY;
    const size_t *shape = (layout->inverse ? &layout->input : &layout->output)->shape;
    const ptrdiff_t *middle = layout->output.strides;
    ptrdiff_t packed[TWITE_FFT_MAX_RANK];
    if (layout->real && layout->inverse && count > 1) {
        size_t bytes = planner->pair_bytes;
        for (size_t i = layout->rank; i-- > 0; bytes *= shape[i])
            packed[i] = (ptrdiff_t)bytes;
        middle = packed;
        plan->middle_bytes = tw_stack_bytes(planner, bytes / planner->pair_bytes);
    }
    for (size_t step = 0; step < count; step++) {
        const ptrdiff_t *from = step == 0 ? layout->input.strides : middle;
        const ptrdiff_t *to = step + 1 == count ? layout->output.strides : middle;
        tw_axis axes[TWITE_FFT_MAX_RANK];
        for (size_t i = 0; i < layout->rank; i++)
            axes[i] = (tw_axis){shape[i], from[i], to[i]};
        size_t along = order[step];
        bool real = layout->real_to_real || (layout->real && along + 1 == layout->rank);
        tw_line_problem line = {layout->shape[along], real,
                                layout->inverse,      step == 0 ? layout->scale : 1,
                                layout->kinds[along], .orthogonal = layout->orthogonal};
        TW_TRY(tw_sweep_init(&plan->sweeps[step], planner, line, axes, layout->rank, along,
                             &plan->sizes));
    }
    plan->sweep_count = count;
    plan->only_line = count == 1 ? tw_sweep_only_line(plan->sweeps) : NULL;
    if (plan->only_line)
        plan->only_kernel = plan->only_line->kernel;
    plan->sizes.stack += plan->middle_bytes;
    return TWITE_OK;
}

twite_status tw_fft_plan_init(twite_fft_plan *plan, const tw_fft_layout *layout, tw_isa isa) {
    bool fixed = layout->precision == TWITE_Q15;
    tw_planner planner;
    TW_TRY(tw_planner_init(&planner, &plan->arena, isa, fixed ? TWITE_F32 : layout->precision,
                           layout->rank - layout->batch_rank));
    describe(&planner, layout, isa);
    TW_TRY(fixed ? plan_fixed(plan, &planner, layout, isa) : plan_sweeps(plan, &planner, layout));
    plan->input_span = layout->input.span;
    plan->output_span = layout->output.span;
    plan->not_in_place = layout->not_in_place;

    plan->useful_threads = tw_max(layout->complex_bytes / TW_SHARE_BYTES, 1);
    plan->text = planner.text;
    return TWITE_OK;
}

void tw_fft_plan_run(const twite_fft_plan *plan, const char *input, char *output,
                     const tw_scratch *scratch) {
    char *middle = plan->middle_bytes ? scratch->stack : output;
    tw_scratch rest = tw_scratch_after(scratch, plan->middle_bytes, plan->useful_threads > 1);
    rest.flow = scratch->flow;
    for (size_t step = 0; step < plan->sweep_count; step++)
        tw_sweep_run(&plan->sweeps[step], step == 0 ? input : middle,
                     step + 1 == plan->sweep_count ? output : middle, &rest);
}
