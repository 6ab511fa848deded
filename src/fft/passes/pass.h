/* A pass transforms every line of an array along one dimension. Each strategy has a file here. */
#ifndef TW_FFT_PASSES_PASS_H
#define TW_FFT_PASSES_PASS_H

#include "fft/lines/line.h"

/* A dimension, with its strides in bytes. */
typedef struct tw_axis {
    size_t length;
    ptrdiff_t input, output;
} tw_axis;

typedef struct tw_pass_problem {
    tw_line_problem line;
    ptrdiff_t input_stride, output_stride; /* Along the line. */
    tw_axis across;                        /* The other dimension with the shortest strides. */
} tw_pass_problem;

typedef struct tw_pass tw_pass;

/* Transforms the lines of pieces `first` to `end` - 1 of the dimension across. Each line's output
 * is its input, or lies apart from every input. */
typedef void tw_pass_fn(const tw_pass *pass, const char *input, char *output, size_t first,
                        size_t end, const tw_scratch *scratch);

/* The first member of a strategy's own struct. */
struct tw_pass {
    tw_pass_fn *run;
    size_t pieces;
    size_t buffer_bytes, stack_bytes;
    bool shares;         /* As for a line. */
    const tw_line *line; /* Where the pass only runs this, on contiguous lines. */
};

/* A strategy returns NULL to decline, or with the planner's arena failed. */
typedef const tw_pass *tw_pass_strategy(tw_planner *planner, const tw_pass_problem *problem);

tw_pass_strategy tw_plan_products, tw_plan_columns, tw_plan_gathered_columns, tw_plan_rows;

static inline size_t tw_magnitude(ptrdiff_t stride) {
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

#endif
