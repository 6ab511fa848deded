/* The tables and the steps of a complex fixed-point transform, by the six-step method.
 *
 * The input is a matrix, which is cut into blocks of `lanes` columns. The first pass transforms
 * those, and turns them: it multiplies by the six-step twiddles, and transposes. The second
 * transforms the columns of that. Each column has an exponent, so input pair i has that of column
 * i % columns, and bin k that of column k % rows of the second pass.
 *
 * Fewer than 64 pairs are one column, and have no second pass.
 */
#ifndef TW_FFT_Q15_MATRIX_H
#define TW_FFT_Q15_MATRIX_H

#include "fft/q15/scalar.h"
#include "twite/spectrometer.h"

typedef struct tw_q15_problem {
    size_t length; /* A power of two, within the limits of twite/fft.h. */
    bool real, inverse;
    twite_sample_type type; /* Of the input. Unsigned bytes go forward only. */
} tw_q15_problem;

typedef struct tw_q15_matrix {
    const tw_q15_kernels *kernels;
    size_t pairs, rows, columns;
    size_t sample_bytes; /* Of an input pair. */
    bool inverse;
    twite_sample_type type;
    tw_q15_column first, second;
    /* For each block. Row r has the twiddles near[r % near_count] x far[r / near_count]. */
    size_t near_count, far_count;
    char *near, *far;
    char *window; /* Or NULL. */
} tw_q15_matrix;

/* What passes from the first pass to the second, with an entry for each column. */
typedef struct tw_q15_notes {
    int16_t *exponents, *needed;
    uint32_t *factors;
} tw_q15_notes;

/* `roots` has the problem's length as its order. A real inverse gets a matrix for int16. */
twite_status tw_q15_matrix_init(tw_q15_matrix *matrix, tw_arena *arena, tw_isa isa,
                                tw_q15_problem problem, const tw_roots *roots);

/* Makes a window of zeros. Then tw_q15_weigh() sets the weights of the two parts of each pair. */
twite_status tw_q15_add_window(tw_q15_matrix *matrix, tw_arena *arena);
void tw_q15_weigh(const tw_q15_matrix *matrix, size_t pair, tw_complex weights);

/* A whole number of cache lines, for a column of either pass and one point more. */
size_t tw_q15_buffer_bytes(const tw_q15_matrix *matrix);

size_t tw_q15_notes_bytes(const tw_q15_matrix *matrix);

/* Places the notes in `memory`, and starts them with the input's exponents, or with 0 for NULL. */
tw_q15_notes tw_q15_start_notes(const tw_q15_matrix *matrix, char *memory,
                                const int16_t *exponents);

/* Transforms one block of the input's columns into `buffer`. */
void tw_q15_first_block(const tw_q15_matrix *matrix, const char *input, size_t block,
                        const tw_q15_notes *notes, char *buffer);

/* The same for a block whose rows lie elsewhere. */
void tw_q15_first_rows(const tw_q15_matrix *matrix, const tw_q15_rows *rows, size_t block,
                       const tw_q15_notes *notes, char *buffer);

/* The tile of that block's rows from `row` on, without its target. */
tw_q15_tile tw_q15_tile_at(const tw_q15_matrix *matrix, size_t block, size_t row,
                           const char *buffer);

/* After the first pass, finds what brings all its columns to one exponent. */
tw_q15_alignment tw_q15_align(const tw_q15_matrix *matrix, const tw_q15_notes *notes);

#endif
