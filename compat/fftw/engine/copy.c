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

/* `size` is a constant in each caller, so that memcpy becomes one move. */
static inline __attribute__((always_inline)) void
copy_plane(const tw_fftw_copy *copy, const char *from, char *to, ptrdiff_t size) {
    const tw_fftw_dimension inner = copy->inner;
    const tw_fftw_dimension outer = copy->outer;
    ptrdiff_t width =
        outer.length > 1 && labs(outer.input) < labs(inner.input) ? TILE : inner.length;
    for (ptrdiff_t top = 0; top < outer.length; top += TILE) {
        ptrdiff_t bottom = top + TILE < outer.length ? top + TILE : outer.length;
        for (ptrdiff_t left = 0; left < inner.length; left += width) {
            ptrdiff_t right = left + width < inner.length ? left + width : inner.length;
            for (ptrdiff_t y = top; y < bottom; y++)
                for (ptrdiff_t x = left; x < right; x++)
                    memcpy(to + (y * outer.output + x * inner.output) * size,
                           from + (y * outer.input + x * inner.input) * size, (size_t)size);
        }
    }
}

void tw_fftw_copy_run(const tw_fftw_copy *copy, const char *from, char *to) {
    ptrdiff_t size = (ptrdiff_t)copy->number_size;
    for (ptrdiff_t plane = 0; plane < copy->planes.turns; plane++) {
        tw_fftw_offsets at = tw_fftw_walk_at(&copy->planes, plane);
        if (size == sizeof(float))
            copy_plane(copy, from + at.input * size, to + at.output * size, sizeof(float));
        else
            copy_plane(copy, from + at.input * size, to + at.output * size, sizeof(double));
    }
}
