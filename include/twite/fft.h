/** Fourier transforms of any length, in any number of dimensions, in float or double, and of
 * powers of two in 16-bit fixed point. Cosine, sine and Hartley transforms use the same plans.
 *
 * Forward: X[k] = sum over n of x[n] exp(-2 pi i k n / N). The inverse has the opposite sign.
 * Results are in natural order. A complex element is a real part, then an imaginary part.
 *
 * A plan is immutable and knows no arrays, so any number of threads may share it. Each of them
 * brings its own workspace. On one instruction set, a plan gives the same bits for any thread
 * count, alignment and position in its batch, in place or not.
 */
#ifndef TWITE_FFT_H
#define TWITE_FFT_H

#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_FFT_MAX_RANK 64                    /**< Dimensions, those of the batch included. */
#define TWITE_FFT_MAX_LENGTH ((uint64_t)1 << 36) /**< Of one transformed dimension. */

#define TWITE_FFT_MIN_FIXED_LENGTH 16
#define TWITE_FFT_MAX_FIXED_LENGTH 4194304
#define TWITE_FFT_MAX_FIXED_EXPONENT 16000 /**< Of an input's exponents, either way. */

/** What a result is divided by. N is the product of the transformed lengths. The names are
 * numpy's. */
typedef enum twite_fft_norm {
    TWITE_FFT_NORM_BACKWARD = 0, /**< The inverse by N. */
    TWITE_FFT_NORM_FORWARD = 1,  /**< The forward transform by N. */
    TWITE_FFT_NORM_ORTHO = 2,    /**< Both by the square root of N. */
    TWITE_FFT_NORM_NONE = 3      /**< Neither, as in FFTW. */
} twite_fft_norm;

/** The transforms from real numbers to real numbers, as SciPy and FFTW define them. For the norm, n
 * numbers count as N = 2 n points in a cosine or sine transform, except that N is 2 (n - 1) in DCT
 * 1 and 2 (n + 1) in DST 1. */
typedef enum twite_fft_kind {
    TWITE_FFT_DCT_1 = 1, /**< It needs a length of 2 or more. */
    TWITE_FFT_DCT_2 = 2, /**< The usual DCT: X[k] = 2 sum of x[j] cos(pi k (2 j + 1) / 2 n). */
    TWITE_FFT_DCT_3 = 3,
    TWITE_FFT_DCT_4 = 4,
    TWITE_FFT_DST_1 = 5,
    TWITE_FFT_DST_2 = 6,
    TWITE_FFT_DST_3 = 7,
    TWITE_FFT_DST_4 = 8,
    TWITE_FFT_HARTLEY = 9,
    /** The real parts of bins 0 to n / 2, then the imaginary parts of bins (n - 1) / 2 down to 1.
     */
    TWITE_FFT_TO_HALF_COMPLEX = 10,
    TWITE_FFT_FROM_HALF_COMPLEX = 11
} twite_fft_kind;

/** Start from `{.size = sizeof options}`, and give either `length` or `rank` and `shape`.
 * Zero is the default of every other field. The arrays are not needed after planning. */
typedef struct twite_fft_options {
    size_t size;

    size_t length; /**< One dimension, packed. */
    size_t batch;  /**< With `length`: that many transforms, one after another. 0 means 1. */

    size_t rank;         /**< The dimensions in `shape` and in the strides. */
    const size_t *shape; /**< Of the real array, where there is one. */
    size_t batch_rank;   /**< The first so many dimensions are not transformed. Less than `rank`. */
    /** In elements of that array, real or complex, and of either sign. NULL: packed, with the last
     * dimension contiguous. Input elements may overlap. The output's dimensions must nest: taken
     * from the smallest stride up, each steps over all that the ones before it span. */
    const ptrdiff_t *input_strides, *output_strides;

    /** TWITE_Q15 takes `length`, a power of two within the limits above, and `batch`, but no shape.
     * See twite_fft_execute_fixed(). */
    twite_precision precision;
    /** Nonzero: the forward transform takes real numbers, and the inverse gives them. Where their
     * last dimension is n, that of the complex array is n / 2 + 1. As in numpy, the inverse ignores
     * the imaginary parts that a real signal cannot have in that dimension. */
    int real;
    int inverse;
    twite_fft_norm norm;
    /** Nonzero: refuse a layout that cannot work in place, and pad packed real rows to
     * 2 (n / 2 + 1) numbers. In place, both arrays have the same strides in bytes, except that the
     * last dimension of a real transform has stride 1 in both. */
    int in_place;
    int int8_input; /**< Nonzero, with TWITE_Q15: the input is int8_t, so never in place. */

    /** NULL for a Fourier transform. Otherwise it has a kind for each transformed dimension, and
     * both arrays are real and of the same shape. `inverse` undoes those kinds. */
    const twite_fft_kind *kinds;
    /** Whether the first and last numbers of DCT 1 to 3 and DST 2 and 3 are scaled by the square
     * root of 2, so that the transform is orthogonal. Above 0 they are, and below 0 they are not.
     * By default they are with TWITE_FFT_NORM_ORTHO alone, as in SciPy. */
    int orthogonalize;
} twite_fft_options;

/** What a plan's options came to. The caller sets `size`. */
typedef struct twite_fft_info {
    size_t size;
    /** In fixed point, the exponents of one transform's input and output; otherwise 0. The inverse
     * of the same length and kind has the two the other way round. */
    size_t input_blocks, output_blocks;
    const char *strategies; /**< One to a line, for people to read. It lasts as long as the plan. */
} twite_fft_info;

typedef struct twite_fft_plan twite_fft_plan;

/** The scratch memory and the threads of one caller. After a fork between calls, it works in both
 * processes. */
typedef struct twite_fft_workspace twite_fft_workspace;

/** Makes a plan, without trial runs. On failure `*created` is NULL. */
TWITE_API twite_status twite_fft_plan_create(const twite_fft_options *options,
                                             twite_fft_plan **created);

/** Takes NULL. */
TWITE_API void twite_fft_plan_destroy(twite_fft_plan *plan);

TWITE_API twite_status twite_fft_plan_describe(const twite_fft_plan *plan, twite_fft_info *info);

/** Makes a workspace for `plan`. It also serves any plan that needs no more memory, and may outlive
 * them all. `threads` counts the caller; 0 means the CPUs allowed. A plan that is too small to gain
 * gets fewer. On failure `*created` is NULL. */
TWITE_API twite_status twite_fft_workspace_create(const twite_fft_plan *plan, size_t threads,
                                                  twite_fft_workspace **created);

/** Takes NULL. */
TWITE_API void twite_fft_workspace_destroy(twite_fft_workspace *workspace);

/** Transforms `input` into `output`, in the caller's floating-point mode. It allocates nothing.
 *
 * Both point to the element whose indices are all 0, and may have any alignment. They are equal,
 * for a transform in place, or else the ranges of memory that they span do not overlap, and the
 * input is only read. Gaps between the output's elements are left as they are, except for the
 * padding of real rows in place. A call that fails has written nothing.
 */
TWITE_API twite_status twite_fft_execute(const twite_fft_plan *plan, twite_fft_workspace *workspace,
                                         const void *input, void *output);

/** The same for a plan of TWITE_Q15. It never wraps, and gives the same bits on every instruction
 * set.
 *
 * Numbers go in pairs: the parts of a complex element, or two real ones. Pair i of a transform is
 * in block i % blocks, and stands for its numbers times 2 to the power of that block's exponent.
 * twite_fft_plan_describe() gives the blocks. Each array of exponents holds that many for each
 * transform of the batch, and lies apart from the other arrays. `input_exponents` may be NULL, for
 * all zeros: plain integers.
 *
 * The plan's norm changes only the exponents, so TWITE_FFT_NORM_ORTHO needs a power of 4.
 */
TWITE_API twite_status twite_fft_execute_fixed(const twite_fft_plan *plan,
                                               twite_fft_workspace *workspace, const void *input,
                                               const int16_t *input_exponents, int16_t *output,
                                               int16_t *output_exponents);

#ifdef __cplusplus
}
#endif

#endif
