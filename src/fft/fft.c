/* The public calls: they check their arguments, and leave the work to the plan. */
#include "twite/fft.h"

#include <stdlib.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/fp_mode.h"
#include "core/sized.h"
#include "fft/plan.h"
#include "fft/workspace.h"

struct twite_fft_workspace {
    char *memory; /* A plan's buffer, then its stack. */
    size_t bytes;
    tw_crew *crew; /* NULL on one thread, unless it has had a watch. */
    tw_arena arena;
};

static twite_status build_plan(twite_fft_plan *plan, const twite_fft_options *options) {
    tw_fft_layout layout;
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(tw_fft_layout_init(&layout, options));
    TW_TRY(tw_isa_select(&isa));
    return tw_fft_plan_init(plan, &layout, isa);
}

twite_status twite_fft_plan_create(const twite_fft_options *options, twite_fft_plan **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_fft_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return TW_OUT_OF_MEMORY();
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = build_plan(plan, options);
    tw_fp_mode_restore(mode);
    if (status == TWITE_OK)
        *created = plan;
    else
        twite_fft_plan_destroy(plan);
    return status;
}

void twite_fft_plan_destroy(twite_fft_plan *plan) {
    if (plan)
        tw_arena_free(&plan->arena);
    free(plan);
}

twite_status twite_fft_plan_describe(const twite_fft_plan *plan, twite_fft_info *info) {
    if (!plan)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "plan is NULL");
    twite_fft_info ours = {.strategies = plan->text};
    if (plan->fixed) {
        ours.input_blocks = plan->fixed->transform.input_blocks;
        ours.output_blocks = plan->fixed->transform.output_blocks;
    }
    return tw_sized_write(info, &ours, sizeof ours, TW_SIZE_THROUGH(twite_fft_info, strategies),
                          "info");
}

twite_status twite_fft_workspace_create(const twite_fft_plan *plan, size_t threads,
                                        twite_fft_workspace **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    if (!plan)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "plan is NULL");
    if (threads > TWITE_MAX_THREADS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "threads is %zu; the limit is %d", threads,
                       TWITE_MAX_THREADS);
    if (threads == 0)
        threads = plan->useful_threads > 1 ? tw_min(tw_cpus_allowed(), TWITE_MAX_THREADS) : 1;
    threads = tw_min(threads, plan->useful_threads);
    twite_fft_workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return TW_OUT_OF_MEMORY();
    workspace->bytes = plan->sizes.buffer + plan->sizes.stack;
    workspace->memory = tw_arena_array(&workspace->arena, workspace->bytes, 1);
    twite_status status = workspace->memory ? TWITE_OK : TWITE_ERROR_MEMORY;
    if (status == TWITE_OK && threads > 1)
        status = tw_crew_start(&workspace->arena, threads,
                               plan->sizes.buffer + plan->sizes.helper_stack, &workspace->crew);
    if (status == TWITE_OK)
        *created = workspace;
    else
        twite_fft_workspace_destroy(workspace);
    return status;
}

void twite_fft_workspace_destroy(twite_fft_workspace *workspace) {
    if (!workspace)
        return;
    tw_crew_stop(workspace->crew);
    tw_arena_free(&workspace->arena);
    free(workspace);
}

twite_status tw_fft_workspace_watch(const twite_fft_plan *plan, twite_fft_workspace *workspace,
                                    tw_watch watch) {
    tw_crew *crew = workspace->crew;
    if (!crew)
        TW_TRY(tw_crew_start(&workspace->arena, 1, plan->sizes.buffer + plan->sizes.helper_stack,
                             &crew));
    workspace->crew = crew;
    tw_crew_watch(crew, watch);
    return TWITE_OK;
}

static inline bool overlap(const twite_fft_plan *plan, const void *input, const void *output) {
    ptrdiff_t distance = (ptrdiff_t)((uintptr_t)output - (uintptr_t)input);
    return distance < plan->input_span.high - plan->output_span.low &&
           distance > plan->input_span.low - plan->output_span.high;
}

static inline twite_status check_call(const twite_fft_plan *plan,
                                      const twite_fft_workspace *workspace, const void *input,
                                      const void *output) {
    if (!plan || !workspace || !input || !output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL",
                       !plan        ? "plan"
                       : !workspace ? "workspace"
                       : !input     ? "input"
                                    : "output");
    if (plan->sizes.buffer + plan->sizes.stack > workspace->bytes)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "workspace is too small; make one for this plan");
    if (input == output && plan->not_in_place)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "in place, %s", plan->not_in_place);
    if (input != output && overlap(plan, input, output))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "input and output overlap; they must be equal or apart");
    return TWITE_OK;
}

static tw_scratch scratch_for(const twite_fft_plan *plan, twite_fft_workspace *workspace) {
    tw_scratch scratch = {workspace->memory, .stack = workspace->memory + plan->sizes.buffer};
    if (workspace->crew && plan->useful_threads > 1)
        scratch.crew = tw_crew_equip(workspace->crew, plan->sizes);
    return scratch;
}

__attribute__((noinline)) static twite_status execute(const twite_fft_plan *plan,
                                                      twite_fft_workspace *workspace,
                                                      const void *input, void *output) {
    TW_TRY(check_call(plan, workspace, input, output));
    if (plan->fixed)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "plan is in fixed point; call twite_fft_execute_fixed");
    tw_scratch scratch = scratch_for(plan, workspace);
    if (plan->only_line)
        plan->only_line->run(plan->only_line, input, output, &scratch);
    else
        tw_fft_plan_run(plan, input, output, &scratch);
    return TWITE_OK;
}

twite_status twite_fft_execute(const twite_fft_plan *plan, twite_fft_workspace *workspace,
                               const void *input, void *output) {
    /* The shortest transforms take some 20 ns, and would feel every further step. */
    bool is_plain = plan && plan->only_kernel.run && workspace && input && output &&
                    !overlap(plan, input, output);
    if (__builtin_expect(!is_plain, 0))
        return execute(plan, workspace, input, output);
    plan->only_kernel.run(plan->only_kernel.table, input, output, NULL);
    return TWITE_OK;
}

twite_status twite_fft_execute_fixed(const twite_fft_plan *plan, twite_fft_workspace *workspace,
                                     const void *input, const int16_t *input_exponents,
                                     int16_t *output, int16_t *output_exponents) {
    TW_TRY(check_call(plan, workspace, input, output));
    if (!plan->fixed)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "plan is in floating point; call twite_fft_execute");
    if (!output_exponents)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "output_exponents is NULL");
    tw_q15_arrays arrays = {input, input_exponents, (char *)output, output_exponents};
    TW_TRY(tw_q15_batch_check(plan->fixed, &arrays));
    tw_scratch scratch = scratch_for(plan, workspace);
    tw_q15_batch_run(plan->fixed, &arrays, &scratch);
    return TWITE_OK;
}
