/* The kernels of real-to-real transforms. A long line is loaded into the form that an FFT of about
 * its length takes, and stored from that FFT's result. Short lines are multiplied by a matrix. */
#ifndef TW_FFT_KERNELS_REAL_TO_REAL_H
#define TW_FFT_KERNELS_REAL_TO_REAL_H

#include "fft/roots.h"
#include "twite/fft.h"

enum { TW_R2R_MAX_PRODUCT = 32 };

/* With n for the length, and w(a) for exp(-i pi a):
 *
 *   kind                      FFT                   before[j]            after[k]
 *   to half-complex, Hartley  real, of n
 *   from half-complex         inverse real, of n
 *   DCT 1                     real, of 2 (n - 1)
 *   DST 1                     real, of 2 (n + 1)
 *   type 2                    real, of n                                 w(k / 2n)
 *   type 3                    inverse real, of n    w(j / 2n)
 *   type 4, even n            complex, of n / 2     w((8j + 1) / 8n)     the same
 *   type 4, odd n             complex, of n         w(j / n)             w((2k + 1) / 4n)
 */
typedef struct tw_r2r_line {
    twite_fft_kind kind;
    ptrdiff_t length;
    const tw_complex *before, *after;
    double end_scale; /* The square root of 2 in an orthogonal transform, and otherwise 1. */
} tw_r2r_line;

/* From the caller's line to the FFT's input, or from its output to the caller's line. */
typedef void tw_r2r_step_fn(const tw_r2r_line *line, const void *from, void *to);

/* At an even length, type 2 needs only the sums and differences of mirrored inputs, and type 3
 * gives mirrored outputs as the sum and the difference of two halves. Either spares half the
 * products. */
typedef enum tw_r2r_symmetry {
    TW_R2R_PLAIN,
    TW_R2R_MIRRORED_INPUTS,
    TW_R2R_MIRRORED_OUTPUTS
} tw_r2r_symmetry;

/* Row j of the matrix has what input j adds to each output, and is TW_R2R_MAX_PRODUCT numbers long.
 * The strides are in bytes: along a line, and from one line to the next. */
typedef struct tw_r2r_product {
    const void *matrix;
    size_t length;
    ptrdiff_t input_stride, output_stride, input_pitch, output_pitch;
    tw_r2r_symmetry symmetry;
} tw_r2r_product;

/* Each line's output is its input, or lies apart from every input. */
typedef void tw_r2r_product_fn(const tw_r2r_product *product, const char *input, char *output,
                               size_t lines);

typedef struct tw_r2r_kernels {
    tw_r2r_step_fn *load, *store;
    tw_r2r_product_fn *contiguous;   /* For lines whose outputs are. */
    tw_r2r_product_fn *side_by_side; /* For lines that are one number apart in both arrays. */
} tw_r2r_kernels;

#endif
