#include "fft/sweep.h"

#include <string.h>

/* Threads work within a line, not on a line each, where each would need more stack than this. */
enum { MOST_HELPER_STACK = 16 << 20 };

static size_t spacing(tw_axis axis) {
    return tw_magnitude(axis.input) / 2 + tw_magnitude(axis.output) / 2;
}

static bool follows(ptrdiff_t stride, size_t length, ptrdiff_t next) {
    ptrdiff_t end = 0;
    return !__builtin_mul_overflow(stride, length, &end) && end == next;
}

/* Lists the dimensions but one from the shortest strides up, and joins those that follow on. */
static size_t order_loops(tw_axis *loops, const tw_axis *axes, size_t rank, size_t along) {
    size_t count = 0;
    for (size_t i = 0; i < rank; i++) {
        if (i == along || axes[i].length == 1)
            continue;
        size_t at = count++;
        for (; at > 0 && spacing(loops[at - 1]) > spacing(axes[i]); at--)
            loops[at] = loops[at - 1];
        loops[at] = axes[i];
    }
    if (count == 0) {
        loops[0] = (tw_axis){.length = 1};
        return 1;
    }
    size_t kept = 0;
    for (size_t i = 1; i < count; i++) {
        tw_axis *inner = &loops[kept];
        if (follows(inner->input, inner->length, loops[i].input) &&
            follows(inner->output, inner->length, loops[i].output))
            inner->length *= loops[i].length;
        else
            loops[++kept] = loops[i];
    }
    return kept + 1;
}

twite_status tw_sweep_init(tw_sweep *sweep, tw_planner *planner, tw_line_problem line,
                           const tw_axis *axes, size_t rank, size_t along,
                           tw_scratch_sizes *sizes) {
    tw_axis *loops = tw_arena_array(planner->arena, rank, sizeof *loops);
    if (!loops)
        return TWITE_ERROR_MEMORY;
    *sweep =
        (tw_sweep){.loop_count = order_loops(loops, axes, rank, along) - 1, .loops = loops + 1};
    size_t repeats = 1;
    for (size_t i = 0; i < sweep->loop_count; i++)
        repeats *= sweep->loops[i].length;
    size_t lines = repeats * loops[0].length;
    tw_planner_say(planner, "dimension %zu, %zu line%s:", along, lines, lines == 1 ? "" : "s");

    /* The quickest first. The last takes any problem. */
    static tw_pass_strategy *const strategies[] = {tw_plan_products, tw_plan_columns,
                                                   tw_plan_gathered_columns, tw_plan_rows};
    tw_pass_problem problem = {line, axes[along].input, axes[along].output, loops[0]};
    const tw_pass *pass = NULL;
    planner->depth++;
    for (size_t i = 0; i < TW_COUNT(strategies) && !pass && !planner->arena->failed; i++)
        pass = strategies[i](planner, &problem);
    planner->depth--;
    if (!pass)
        return TWITE_ERROR_MEMORY;

    sweep->pass = pass;
    sweep->items = repeats * pass->pieces;
    sweep->shared = sweep->items > 1 && !(pass->shares && pass->stack_bytes > MOST_HELPER_STACK);
    sizes->buffer = tw_max(sizes->buffer, tw_round_up(pass->buffer_bytes, TW_CACHE_LINE));
    sizes->stack = tw_max(sizes->stack, pass->stack_bytes);
    if (sweep->shared)
        sizes->helper_stack = tw_max(sizes->helper_stack, pass->stack_bytes);
    return TWITE_OK;
}

const tw_line *tw_sweep_only_line(const tw_sweep *sweep) {
    return sweep->items == 1 ? sweep->pass->line : NULL;
}

typedef struct job {
    const tw_sweep *sweep;
    const char *input;
    char *output;
} job;

static void run_items(const void *context, size_t first, size_t end, const tw_scratch *own) {
    const job *work = context;
    const tw_sweep *sweep = work->sweep;
    const tw_pass *pass = sweep->pass;
    size_t piece = first % pass->pieces;
    for (size_t repeat = first / pass->pieces; first < end; repeat++, piece = 0) {
        ptrdiff_t input = 0;
        ptrdiff_t output = 0;
        size_t rest = repeat;
        for (const tw_axis *loop = sweep->loops; rest > 0; rest /= loop++->length) {
            input += (ptrdiff_t)(rest % loop->length) * loop->input;
            output += (ptrdiff_t)(rest % loop->length) * loop->output;
        }
        size_t count = tw_min(pass->pieces - piece, end - first);
        pass->run(pass, work->input + input, work->output + output, piece, piece + count, own);
        first += count;
    }
}

void tw_sweep_run(const tw_sweep *sweep, const char *input, char *output,
                  const tw_scratch *scratch) {
    /* A small array would feel the divisions that find an item's place. */
    if (sweep->items == 1) {
        sweep->pass->run(sweep->pass, input, output, 0, 1, scratch);
        return;
    }
    job work = {sweep, input, output};
    bool few = sweep->items < 4 * tw_crew_threads(scratch->crew);
    if (!sweep->shared || (sweep->pass->shares && few))
        run_items(&work, 0, sweep->items, scratch);
    else
        tw_share(scratch, sweep->items, run_items, &work);
}
