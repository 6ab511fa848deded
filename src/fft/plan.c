#include "fft/plan.h"

#include "core/error.h"

/* The last dimension comes first, or last in a real inverse. Others of length 1 need no sweep. */
static size_t order_dimensions(const tw_fft_layout *layout, size_t *order) {
    size_t last = layout->rank - 1;
    bool ends_real = layout->real && layout->inverse;
    size_t count = 0;
    for (size_t i = layout->rank; i-- > layout->batch_rank;) {
        if (i == last && layout->real ? !ends_real : layout->shape[i] > 1)
            order[count++] = i;
    }
    if (ends_real || count == 0)
        order[count++] = last;
    return count;
}

static void describe(tw_planner *planner, const tw_fft_layout *layout, tw_isa isa) {
    const char *kind = !layout->real     ? "complex"
                       : layout->inverse ? "complex-to-real"
                                         : "real-to-complex";
    tw_planner_say(planner, "%s %s transform in %s, on %s", layout->inverse ? "inverse" : "forward",
                   kind, layout->precision == TWITE_F32 ? "float" : "double", tw_isa_name(isa));
    planner->depth++;
}

twite_status tw_fft_plan_init(twite_fft_plan *plan, const tw_fft_layout *layout, tw_isa isa) {
    size_t order[TWITE_FFT_MAX_RANK];
    size_t count = order_dimensions(layout, order);
    tw_planner planner;
    TW_TRY(tw_planner_init(&planner, &plan->arena, isa, layout->precision, count));
    plan->sweeps = tw_arena_array(&plan->arena, count, sizeof *plan->sweeps);
    if (!plan->sweeps)
        return TWITE_ERROR_MEMORY;
    describe(&planner, layout, isa);

    const size_t *shape = (layout->inverse ? &layout->input : &layout->output)->shape;
    const ptrdiff_t *middle = layout->output.strides;
    ptrdiff_t packed[TWITE_FFT_MAX_RANK];
    if (layout->real && layout->inverse && count > 1) {
        size_t bytes = planner.pair_bytes;
        for (size_t i = layout->rank; i-- > 0; bytes *= shape[i])
            packed[i] = (ptrdiff_t)bytes;
        middle = packed;
        plan->middle_bytes = tw_stack_bytes(&planner, bytes / planner.pair_bytes);
    }
    for (size_t step = 0; step < count; step++) {
        const ptrdiff_t *from = step == 0 ? layout->input.strides : middle;
        const ptrdiff_t *to = step + 1 == count ? layout->output.strides : middle;
        tw_axis axes[TWITE_FFT_MAX_RANK];
        for (size_t i = 0; i < layout->rank; i++)
            axes[i] = (tw_axis){shape[i], from[i], to[i]};
        size_t along = order[step];
        tw_line_problem line = {layout->shape[along], layout->real && along + 1 == layout->rank,
                                layout->inverse, step == 0 ? layout->scale : 1};
        TW_TRY(tw_sweep_init(&plan->sweeps[step], &planner, line, axes, layout->rank, along,
                             &plan->sizes));
    }
    plan->sweep_count = count;
    plan->only_line = count == 1 ? tw_sweep_only_line(plan->sweeps) : NULL;
    if (plan->only_line)
        plan->only_kernel = plan->only_line->kernel;
    plan->input_span = layout->input.span;
    plan->output_span = layout->output.span;
    plan->not_in_place = layout->not_in_place;
    plan->sizes.stack += plan->middle_bytes;
    plan->useful_threads = tw_max(layout->complex_bytes / TW_SHARE_BYTES, 1);
    plan->text = planner.text;
    return TWITE_OK;
}

void tw_fft_plan_run(const twite_fft_plan *plan, const char *input, char *output,
                     const tw_scratch *scratch) {
    char *middle = plan->middle_bytes ? scratch->stack : output;
    tw_scratch rest = tw_scratch_after(scratch, plan->middle_bytes, plan->useful_threads > 1);
    for (size_t step = 0; step < plan->sweep_count; step++)
        tw_sweep_run(&plan->sweeps[step], step == 0 ? input : middle,
                     step + 1 == plan->sweep_count ? output : middle, &rest);
}
