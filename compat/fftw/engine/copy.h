/* Walks over strided arrays, and copies between them. */
#ifndef TW_FFTW_COPY_H
#define TW_FFTW_COPY_H

#include "engine/problem.h"

/* Nested loops. Those with the smallest output stride come first, and turn fastest. */
typedef struct tw_fftw_walk {
    size_t rank;
    ptrdiff_t turns; /* Of all the loops together. */
    tw_fftw_dimension loops[TW_FFTW_MAX_RANK + 1];
} tw_fftw_walk;

typedef struct tw_fftw_offsets {
    ptrdiff_t input, output;
} tw_fftw_offsets;

void tw_fftw_walk_init(tw_fftw_walk *walk, const tw_fftw_dimension *dimensions, size_t rank);

static inline tw_fftw_offsets tw_fftw_walk_at(const tw_fftw_walk *walk, ptrdiff_t turn) {
    tw_fftw_offsets offsets = {0, 0};
    for (size_t i = 0; i < walk->rank; i++) {
        const tw_fftw_dimension *loop = &walk->loops[i];
        ptrdiff_t index = turn;
        if (i + 1 < walk->rank) {
            index = turn % loop->length;
            turn /= loop->length;
        }
        offsets.input += index * loop->input;
        offsets.output += index * loop->output;
    }
    return offsets;
}

/* A copy, as planes of the dimensions that are densest in the two arrays. */
typedef struct tw_fftw_copy {
    size_t number_size;
    tw_fftw_dimension inner, outer;
    tw_fftw_walk planes;
} tw_fftw_copy;

void tw_fftw_copy_init(tw_fftw_copy *copy, const tw_fftw_dimension *dimensions, size_t rank,
                       size_t number_size);

/* No element of `to` is one of `from`. */
void tw_fftw_copy_run(const tw_fftw_copy *copy, const void *from, void *to);

/* The same for complex numbers, from two parts to an interleaved array and back. */
void tw_fftw_copy_join(const tw_fftw_copy *copy, char *const from[2], void *to);
void tw_fftw_copy_separate(const tw_fftw_copy *copy, const void *from, char *const to[2]);

/* From the input to a packed, interleaved array, or from that to the output. The array's rows
 * are `row` numbers apart. Returns its size in bytes. */
size_t tw_fftw_copy_init_packed(tw_fftw_copy *copy, const tw_fftw_problem *problem,
                                tw_fftw_side side, ptrdiff_t row);

#endif
