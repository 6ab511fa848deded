#include "engine/problem.h"

#include <stdint.h>

#include "core/integer.h"

/* Leaves room for padding, for two parts and for 8 bytes a number. */
static const size_t most_numbers = PTRDIFF_MAX / 64;

/* The numbers that an array reaches below its first element, and from that element on. */
typedef struct extent {
    size_t below, above, count;
} extent;

static size_t magnitude(ptrdiff_t value) {
    return value < 0 ? 0 - (size_t)value : (size_t)value;
}

ptrdiff_t tw_fftw_stored_length(const tw_fftw_problem *problem, size_t index, tw_fftw_side side) {
    ptrdiff_t length = problem->dimensions[index].length;
    bool halved = problem->type != TW_FFTW_C2C && tw_fftw_parts(problem->type, side) == 2 &&
                  index + 1 == problem->rank;
    return halved ? length / 2 + 1 : length;
}

static extent extent_of(const tw_fftw_problem *problem, tw_fftw_side side) {
    size_t parts = (size_t)tw_fftw_parts(problem->type, side);
    extent result = {.above = parts, .count = parts};
    for (size_t i = 0; i < problem->rank; i++) {
        size_t length = (size_t)tw_fftw_stored_length(problem, i, side);
        ptrdiff_t stride = tw_fftw_stride(&problem->dimensions[i], side);
        size_t *end = stride < 0 ? &result.below : &result.above;
        *end = tw_saturating_sum(*end, tw_saturating_product(length - 1, magnitude(stride)));
        result.count = tw_saturating_product(result.count, length);
    }
    return result;
}

static bool fits(const tw_fftw_problem *problem, tw_fftw_side side) {
    extent reach = extent_of(problem, side);
    return tw_max(tw_saturating_sum(reach.below, reach.above), reach.count) <= most_numbers;
}

bool tw_fftw_has_gaps(const tw_fftw_problem *problem, tw_fftw_side side) {
    extent reach = extent_of(problem, side);
    return reach.below + reach.above != reach.count;
}

bool tw_fftw_ranges_overlap(const tw_fftw_problem *problem) {
    size_t size = tw_fftw_number_size(problem);
    extent input = extent_of(problem, TW_FFTW_INPUT);
    extent output = extent_of(problem, TW_FFTW_OUTPUT);
    uintptr_t from = (uintptr_t)problem->arrays.input[0];
    uintptr_t to = (uintptr_t)problem->arrays.output[0];
    return from <= to ? to - from < (input.above + output.below) * size
                      : from - to < (output.above + input.below) * size;
}

static bool append(tw_fftw_problem *problem, tw_fftw_dimension dimension) {
    ptrdiff_t input_parts = tw_fftw_parts(problem->type, TW_FFTW_INPUT);
    ptrdiff_t output_parts = tw_fftw_parts(problem->type, TW_FFTW_OUTPUT);
    if (dimension.length == 1) {
        /* Its strides mean nothing, and programs give any. */
        dimension = (tw_fftw_dimension){1, input_parts, output_parts};
    } else if (tw_max(magnitude(dimension.input), magnitude(dimension.output)) > most_numbers) {
        return false;
    } else if (!problem->split) {
        dimension.input *= input_parts;
        dimension.output *= output_parts;
    }
    problem->dimensions[problem->rank++] = dimension;
    return true;
}

static bool is_valid_kind(int kind, ptrdiff_t length) {
    return kind >= TW_FFTW_R2HC && kind <= TW_FFTW_RODFT11 &&
           (kind != TW_FFTW_REDFT00 || length > 1);
}

bool tw_fftw_problem_init(tw_fftw_problem *problem, const tw_fftw_request *request, int rank,
                          const tw_fftw_dimension *dimensions, int loop_rank,
                          const tw_fftw_dimension *loops) {
    *problem = (tw_fftw_problem){.precision = request->precision,
                                 .type = request->type,
                                 .split = request->split,
                                 .backward = request->backward,
                                 .arrays = request->arrays};
    if (rank < 0 || loop_rank < 0 || rank > TW_FFTW_MAX_RANK - loop_rank)
        return false;
    for (int i = 0; i < loop_rank; i++) {
        if (loops[i].length < 0 || (loops[i].length > 1 && !append(problem, loops[i])))
            return false;
        problem->empty = problem->empty || loops[i].length == 0;
    }
    problem->loop_rank = problem->rank;

    bool halves = request->type == TW_FFTW_R2C || request->type == TW_FFTW_C2R;
    for (int i = 0; i < rank; i++) {
        ptrdiff_t length = dimensions[i].length;
        bool matters = length > 1 || (halves && i == rank - 1);
        if (request->type == TW_FFTW_R2R) {
            if (!is_valid_kind(request->kinds[i], length))
                return false;
            problem->kinds[problem->rank] = (tw_fftw_kind)request->kinds[i];
            matters = true; /* Some kinds scale a single number. */
        }
        if (length < 1 || (matters && !append(problem, dimensions[i])))
            return false;
    }
    if (halves && rank == 0)
        append(problem, (tw_fftw_dimension){.length = 1});
    return fits(problem, TW_FFTW_INPUT) && fits(problem, TW_FFTW_OUTPUT);
}
