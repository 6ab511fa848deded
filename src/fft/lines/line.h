/* A line is one contiguous transform in one dimension. Each strategy for it has a file here. */
#ifndef TW_FFT_LINES_LINE_H
#define TW_FFT_LINES_LINE_H

#include "core/integer.h"
#include "fft/crew.h"
#include "fft/planner.h"

enum { TW_DIRECT_BYTES = 256 << 10 }; /* The longest line that direct.c takes. */

typedef struct tw_line_problem {
    size_t length;
    bool real, inverse;
    double scale;
    twite_fft_kind kind; /* Of a real-to-real line, which is also `real`; or 0. */
    bool orthogonal;
    bool flows;       /* It is one of many that come from main memory, and may get a tw_flow. */
    bool half_wanted; /* Of a complex line: the outputs past length / 2 may be left out. */
} tw_line_problem;

typedef struct tw_line tw_line;

/* The output is the input, or lies apart from it and leaves it as it was. */
typedef void tw_line_fn(const tw_line *line, const char *input, char *output,
                        const tw_scratch *scratch);

typedef struct tw_line_kernel {
    tw_dft_tiny_fn *run;
    const void *table;
} tw_line_kernel;

/* The first member of a strategy's own struct. */
struct tw_line {
    tw_line_fn *run;
    size_t buffer_bytes, stack_bytes;
    bool shares;           /* It uses the crew, whose helpers then need no stack. */
    size_t prefetch_steps; /* That it takes with the scratch's flow; 0 if it ignores that. */
    tw_line_kernel kernel; /* Where the line is no more than this; or zeros. */
};

/* NULL, with the planner's arena failed, if memory ran out. */
const tw_line *tw_plan_line(tw_planner *planner, tw_line_problem problem);

/* The same for a part of another line, indented in the description. */
const tw_line *tw_plan_inner_line(tw_planner *planner, tw_line_problem problem);

/* A strategy also returns NULL to decline. line.c lists which kinds each gets. */
typedef const tw_line *tw_line_strategy(tw_planner *planner, tw_line_problem problem);

tw_line_strategy tw_plan_real_to_real, tw_plan_even_real, tw_plan_odd_inverse,
    tw_plan_real_as_complex;
tw_line_strategy tw_plan_by_residues, tw_plan_tiny, tw_plan_direct, tw_plan_three_pass,
    tw_plan_six_step, tw_plan_one_lane, tw_plan_bluestein;

/* The stack that `count` pairs take. A page and a few lines keep signals of the same power of two
 * out of each other's sets. */
static inline size_t tw_stack_bytes(const tw_planner *planner, size_t count) {
    return tw_round_up(count * planner->pair_bytes, TW_CACHE_LINE) + (size_t)5 * TW_CACHE_LINE;
}

/* For a line that keeps `stack_bytes` for itself, and runs `inner`. */
static inline tw_line tw_line_around(tw_line_fn *run, size_t stack_bytes, const tw_line *inner) {
    return (tw_line){run, inner->buffer_bytes, stack_bytes + inner->stack_bytes,
                     .shares = inner->shares};
}

#endif
