/* One form for what FFTW's many planners can ask. */
#ifndef TW_FFTW_PROBLEM_H
#define TW_FFTW_PROBLEM_H

#include <stdbool.h>
#include <stddef.h>

#include "twite/fft.h"

enum { TW_FFTW_MAX_RANK = TWITE_FFT_MAX_RANK };

typedef enum tw_fftw_type { TW_FFTW_C2C, TW_FFTW_R2C, TW_FFTW_C2R, TW_FFTW_R2R } tw_fftw_type;

/* The values are part of FFTW's binary interface. */
typedef enum tw_fftw_kind {
    TW_FFTW_R2HC = 0,
    TW_FFTW_HC2R = 1,
    TW_FFTW_DHT = 2,
    TW_FFTW_REDFT00 = 3,
    TW_FFTW_REDFT01 = 4,
    TW_FFTW_REDFT10 = 5,
    TW_FFTW_REDFT11 = 6,
    TW_FFTW_RODFT00 = 7,
    TW_FFTW_RODFT01 = 8,
    TW_FFTW_RODFT10 = 9,
    TW_FFTW_RODFT11 = 10
} tw_fftw_kind;

/* A length and two strides, laid out as fftw_iodim64. */
typedef struct tw_fftw_dimension {
    ptrdiff_t length, input, output;
} tw_fftw_dimension;

/* The real parts, then the imaginary parts where they are given apart. */
typedef struct tw_fftw_arrays {
    char *input[2], *output[2];
} tw_fftw_arrays;

/* The arguments of a planner, other than its dimensions. */
typedef struct tw_fftw_request {
    twite_precision precision;
    tw_fftw_type type;
    bool split;
    bool backward;    /* For interleaved c2c. */
    const int *kinds; /* For r2r, one for each transformed dimension. */
    tw_fftw_arrays arrays;
} tw_fftw_request;

typedef struct tw_fftw_problem {
    twite_precision precision;
    tw_fftw_type type;
    bool split, backward;
    bool empty; /* A loop has no turns. */
    tw_fftw_arrays arrays;
    /* The loops come first. Strides count real numbers, also in a complex array. A dimension that
     * changes nothing is left out, but r2c and c2r always end with the one that they halve. */
    size_t rank, loop_rank;
    tw_fftw_dimension dimensions[TW_FFTW_MAX_RANK + 1];
    tw_fftw_kind kinds[TW_FFTW_MAX_RANK + 1];
} tw_fftw_problem;

typedef enum tw_fftw_side { TW_FFTW_INPUT, TW_FFTW_OUTPUT } tw_fftw_side;

/* Takes dimensions as the guru interface does. False if they are invalid or past a limit. After
 * success, no count or offset of the problem overflows, even in bytes. */
bool tw_fftw_problem_init(tw_fftw_problem *problem, const tw_fftw_request *request, int rank,
                          const tw_fftw_dimension *dimensions, int loop_rank,
                          const tw_fftw_dimension *loops);

static inline size_t tw_fftw_number_size(const tw_fftw_problem *problem) {
    return problem->precision == TWITE_F32 ? sizeof(float) : sizeof(double);
}

/* The numbers in an element: 1 or 2. */
static inline ptrdiff_t tw_fftw_parts(tw_fftw_type type, tw_fftw_side side) {
    return type == TW_FFTW_C2C || type == (side == TW_FFTW_INPUT ? TW_FFTW_C2R : TW_FFTW_R2C) ? 2
                                                                                              : 1;
}

static inline ptrdiff_t tw_fftw_stride(const tw_fftw_dimension *dimension, tw_fftw_side side) {
    return side == TW_FFTW_INPUT ? dimension->input : dimension->output;
}

/* The elements that one array has along a dimension. */
ptrdiff_t tw_fftw_stored_length(const tw_fftw_problem *problem, size_t index, tw_fftw_side side);

/* These two take complex arrays as interleaved. */
bool tw_fftw_has_gaps(const tw_fftw_problem *problem, tw_fftw_side side);
bool tw_fftw_ranges_overlap(const tw_fftw_problem *problem);

#endif
