/* The table of real_to_real.h, and its products. Compiled once for each instruction set and
 * precision. */
#include "core/integer.h"
#include "fft/kernels/real_steps.h"
#include "simd/shuffles.h"

/* So many sums are made together, so that none waits for the latency of its last addition. */
enum { GROUP = 4 };

#define MATRIX_PITCH ((ptrdiff_t)TW_R2R_MAX_PRODUCT * SCALAR_BYTES)

/* Sum i is that over j of number j of factors[i], times vector j. */
INLINE void sum_products(vec *sums, size_t length, const char *const *factors,
                         ptrdiff_t factor_stride, const char *vectors, ptrdiff_t vector_stride) {
    vec own[GROUP] = {0};
    for (ptrdiff_t j = 0; j < (ptrdiff_t)length; j++) {
        vec x = vec_read(vectors + j * vector_stride);
        UNROLL
        for (size_t i = 0; i < GROUP; i++)
            own[i] = vec_fma(vec_set(*(const number *)(factors[i] + j * factor_stride)), x, own[i]);
    }
    UNROLL
    for (size_t i = 0; i < GROUP; i++)
        sums[i] = own[i];
}

/* The lanes hold the outputs of a line. A last group repeats its last line. */
INLINE void contiguous_template(size_t length, tw_r2r_product product, const char *input,
                                char *output, size_t lines) {
    for (size_t first = 0; first < lines; first += GROUP) {
        const char *from[GROUP];
        char *to[GROUP];
        UNROLL
        for (size_t i = 0; i < GROUP; i++) {
            ptrdiff_t line = (ptrdiff_t)tw_min(first + i, lines - 1);
            from[i] = input + line * product.input_pitch;
            to[i] = output + line * product.output_pitch;
        }
        vec sums[TW_R2R_MAX_PRODUCT / LANES][GROUP];
        for (size_t k = 0; k < length; k += LANES)
            sum_products(sums[k / LANES], length, from, product.input_stride,
                         (const char *)product.matrix + k * SCALAR_BYTES, MATRIX_PITCH);
        UNROLL
        for (size_t i = 0; i < GROUP; i++) {
            size_t k = 0;
            for (; k + LANES <= length; k += LANES)
                vec_write(to[i] + k * SCALAR_BYTES, sums[k / LANES][i]);
            if (k < length)
                memcpy(to[i] + k * SCALAR_BYTES, &sums[k / LANES][i], (length - k) * SCALAR_BYTES);
        }
    }
}

/* Outputs first, first + step, ... of lines that each have a lane. Only the inputs that are `rows`
 * rows of the matrix apart count, `count` of them. */
INLINE void sum_outputs(vec *sums, const char *matrix, size_t first, size_t step, size_t count,
                        ptrdiff_t rows, const char *input, ptrdiff_t stride) {
    const char *factors[GROUP];
    UNROLL
    for (size_t i = 0; i < GROUP; i++)
        factors[i] = matrix + (first + i * step) * SCALAR_BYTES;
    sum_products(sums, count, factors, rows * MATRIX_PITCH, input, stride);
}

INLINE void from_mirrored_inputs(vec *sums, size_t length, const char *matrix, const char *input,
                                 ptrdiff_t stride) {
    vec halves[2][TW_R2R_MAX_PRODUCT / 2];
    for (size_t j = 0; j < length / 2; j++) {
        vec near = vec_read(input + (ptrdiff_t)j * stride);
        vec far = vec_read(input + (ptrdiff_t)(length - 1 - j) * stride);
        halves[0][j] = vec_add(near, far);
        halves[1][j] = vec_sub(near, far);
    }
    for (size_t k = 0; k < length; k += (size_t)2 * GROUP) {
        UNROLL
        for (size_t odd = 0; odd < 2; odd++) {
            vec own[GROUP];
            sum_outputs(own, matrix, k + odd, 2, length / 2, 1, (const char *)halves[odd],
                        VECTOR_BYTES);
            UNROLL
            for (size_t i = 0; i < GROUP; i++)
                sums[k + odd + 2 * i] = own[i];
        }
    }
}

INLINE void to_mirrored_outputs(vec *sums, size_t length, const char *matrix, const char *input,
                                ptrdiff_t stride) {
    for (size_t k = 0; k < length / 2; k += GROUP) {
        vec even[GROUP];
        vec odd[GROUP];
        sum_outputs(even, matrix, k, 1, length / 2, 2, input, 2 * stride);
        sum_outputs(odd, matrix + MATRIX_PITCH, k, 1, length / 2, 2, input + stride, 2 * stride);
        UNROLL
        for (size_t i = 0; i < GROUP; i++) {
            if (k + i < length / 2) {
                sums[k + i] = vec_add(even[i], odd[i]);
                sums[length - 1 - k - i] = vec_sub(even[i], odd[i]);
            }
        }
    }
}

/* Each lane holds a line. */
INLINE void transform_lanes(vec *sums, size_t length, const tw_r2r_product *product,
                            const char *input, ptrdiff_t stride) {
    if (product->symmetry == TW_R2R_MIRRORED_INPUTS) {
        from_mirrored_inputs(sums, length, product->matrix, input, stride);
    } else if (product->symmetry == TW_R2R_MIRRORED_OUTPUTS) {
        to_mirrored_outputs(sums, length, product->matrix, input, stride);
    } else {
        for (size_t k = 0; k < length; k += GROUP)
            sum_outputs(sums + k, product->matrix, k, 1, length, 1, input, stride);
    }
}

INLINE void side_by_side_template(size_t length, tw_r2r_product product, const char *input,
                                  char *output, size_t lines) {
    vec sums[TW_R2R_MAX_PRODUCT];
    for (; lines >= LANES; lines -= LANES, input += VECTOR_BYTES, output += VECTOR_BYTES) {
        transform_lanes(sums, length, &product, input, product.input_stride);
        for (size_t k = 0; k < length; k++)
            vec_write(output + (ptrdiff_t)k * product.output_stride, sums[k]);
    }
    if (lines == 0)
        return;
    vec rest[TW_R2R_MAX_PRODUCT];
    for (size_t j = 0; j < length; j++) {
        rest[j] = vec_set(0);
        memcpy(&rest[j], input + (ptrdiff_t)j * product.input_stride, lines * SCALAR_BYTES);
    }
    transform_lanes(sums, length, &product, (const char *)rest, VECTOR_BYTES);
    for (size_t k = 0; k < length; k++)
        memcpy(output + (ptrdiff_t)k * product.output_stride, &sums[k], lines * SCALAR_BYTES);
}

/* Blocks of 8 by 8 are the usual ones of pictures and video, so they get code of their own. */
#define DEFINE_PRODUCT(name)                                                                       \
    static void name(const tw_r2r_product *product, const char *input, char *output,               \
                     size_t lines) {                                                               \
        if (product->length == 8)                                                                  \
            name##_template(8, *product, input, output, lines);                                    \
        else                                                                                       \
            name##_template(product->length, *product, input, output, lines);                      \
    }

DEFINE_PRODUCT(contiguous)
DEFINE_PRODUCT(side_by_side)

#if defined(TW_SIMD_DOUBLE)
#define TABLE ISA_NAME(tw_r2r_kernels_f64)
#else
#define TABLE ISA_NAME(tw_r2r_kernels_f32)
#endif

const tw_r2r_kernels TABLE = {load_line, store_line, contiguous, side_by_side};
