#include "engine/copy.h"

#include <stdlib.h>
#include <string.h>

/* A transpose goes in squares of this side, whose cache lines stay in L1 until they are used up. */
enum { TILE = 16 };

void tw_fftw_walk_init(tw_fftw_walk *walk, const tw_fftw_dimension *dimensions, size_t rank) {
    walk->rank = 0;
    walk->turns = 1;
    for (size_t i = 0; i < rank; i++) {
        if (dimensions[i].length == 1)
            continue;
        size_t place = walk->rank++;
        for (; place && labs(walk->loops[place - 1].output) > labs(dimensions[i].output); place--)
            walk->loops[place] = walk->loops[place - 1];
        walk->loops[place] = dimensions[i];
        walk->turns *= dimensions[i].length;
    }
}

static tw_fftw_dimension take_loop(tw_fftw_walk *walk, size_t index) {
    if (index >= walk->rank)
        return (tw_fftw_dimension){.length = 1};
    tw_fftw_dimension loop = walk->loops[index];
    walk->rank--;
    walk->turns /= loop.length;
    memmove(&walk->loops[index], &walk->loops[index + 1], (walk->rank - index) * sizeof loop);
    return loop;
}

void tw_fftw_copy_init(tw_fftw_copy *copy, const tw_fftw_dimension *dimensions, size_t rank,
                       size_t number_size) {
    tw_fftw_walk *planes = &copy->planes;
    tw_fftw_walk_init(planes, dimensions, rank);
    copy->number_size = number_size;
    copy->inner = take_loop(planes, 0);
    size_t densest = 0;
    for (size_t i = 1; i < planes->rank; i++)
        if (labs(planes->loops[i].input) < labs(planes->loops[densest].input))
            densest = i;
    copy->outer = take_loop(planes, densest);
}

size_t tw_fftw_copy_init_packed(tw_fftw_copy *copy, const tw_fftw_problem *problem,
                                tw_fftw_side side, ptrdiff_t row) {
    tw_fftw_dimension dimensions[TW_FFTW_MAX_RANK + 1];
    ptrdiff_t packed = tw_fftw_parts(problem->type, side);
    for (size_t i = problem->rank; i-- > 0;) {
        dimensions[i] = problem->dimensions[i];
        dimensions[i].length = tw_fftw_stored_length(problem, i, side);
        *(side == TW_FFTW_INPUT ? &dimensions[i].output : &dimensions[i].input) = packed;
        packed = i + 1 == problem->rank ? row : packed * dimensions[i].length;
    }
    tw_fftw_copy_init(copy, dimensions, problem->rank, tw_fftw_number_size(problem));
    return (size_t)packed * copy->number_size;
}

/* What a copy does with each element. */
typedef enum move { ONE_NUMBER, JOIN_PARTS, SEPARATE_PARTS } move;

/* The callers of these give constants, so that memcpy becomes one move and dense rows vectorise. */
#define SPECIALISED static inline __attribute__((always_inline)) void

SPECIALISED copy_row(move how, ptrdiff_t size, tw_fftw_dimension row, const tw_fftw_arrays *arrays,
                     tw_fftw_offsets at) {
    const char *from = arrays->input[0] + at.input * size;
    char *to = arrays->output[0] + at.output * size;
    const char *imaginary_from =
        how == JOIN_PARTS ? arrays->input[1] + at.input * size : from + size;
    char *imaginary_to = how == SEPARATE_PARTS ? arrays->output[1] + at.output * size : to + size;
    for (ptrdiff_t x = 0; x < row.length; x++) {
        char parts[2][sizeof(double)];
        memcpy(parts[0], from + x * row.input * size, (size_t)size);
        if (how != ONE_NUMBER)
            memcpy(parts[1], imaginary_from + x * row.input * size, (size_t)size);
        memcpy(to + x * row.output * size, parts[0], (size_t)size);
        if (how != ONE_NUMBER)
            memcpy(imaginary_to + x * row.output * size, parts[1], (size_t)size);
    }
}

SPECIALISED copy_plane(move how, ptrdiff_t size, const tw_fftw_copy *copy,
                       const tw_fftw_arrays *arrays, tw_fftw_offsets start) {
    const tw_fftw_dimension inner = copy->inner;
    const tw_fftw_dimension outer = copy->outer;
    const ptrdiff_t dense_input = how == SEPARATE_PARTS ? 2 : 1;
    const ptrdiff_t dense_output = how == JOIN_PARTS ? 2 : 1;
    bool transposes = outer.length > 1 && labs(outer.input) < labs(inner.input);
    ptrdiff_t width = transposes ? TILE : inner.length;
    for (ptrdiff_t top = 0; top < outer.length; top += TILE) {
        for (ptrdiff_t left = 0; left < inner.length; left += width) {
            tw_fftw_dimension row = inner;
            row.length = width < inner.length - left ? width : inner.length - left;
            for (ptrdiff_t y = top; y < top + TILE && y < outer.length; y++) {
                tw_fftw_offsets at = {start.input + y * outer.input + left * inner.input,
                                      start.output + y * outer.output + left * inner.output};
                if (row.input == dense_input && row.output == dense_output)
                    copy_row(how, size, (tw_fftw_dimension){row.length, dense_input, dense_output},
                             arrays, at);
                else
                    copy_row(how, size, row, arrays, at);
            }
        }
    }
}

SPECIALISED copy_planes(move how, const tw_fftw_copy *copy, tw_fftw_arrays arrays) {
    for (ptrdiff_t plane = 0; plane < copy->planes.turns; plane++) {
        tw_fftw_offsets start = tw_fftw_walk_at(&copy->planes, plane);
        if (copy->number_size == sizeof(float))
            copy_plane(how, sizeof(float), copy, &arrays, start);
        else
            copy_plane(how, sizeof(double), copy, &arrays, start);
    }
}

void tw_fftw_copy_run(const tw_fftw_copy *copy, const void *from, void *to) {
    copy_planes(ONE_NUMBER, copy, (tw_fftw_arrays){{(char *)from}, {to}});
}

void tw_fftw_copy_join(const tw_fftw_copy *copy, char *const from[2], void *to) {
    copy_planes(JOIN_PARTS, copy, (tw_fftw_arrays){{from[0], from[1]}, {to}});
}

void tw_fftw_copy_separate(const tw_fftw_copy *copy, const void *from, char *const to[2]) {
    copy_planes(SEPARATE_PARTS, copy, (tw_fftw_arrays){{(char *)from}, {to[0], to[1]}});
}
