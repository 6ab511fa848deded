#include "fft/layout.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/sized.h"
#include "fft/kinds.h"
#include "fft/passes/pass.h"

/* No memory is as large. It leaves room for the padding and scratch of any strategy. */
static const size_t most_bytes = PTRDIFF_MAX / 16;

static twite_status read_shape(tw_fft_layout *layout, const twite_fft_options *options) {
    if (options->rank == 0 && !options->shape) {
        if (options->length == 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "length is 0; give it, or rank and shape");
        if (options->batch_rank || options->input_strides || options->output_strides)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "batch_rank and strides need rank and shape");
        layout->batch_rank = options->batch > 1;
        layout->rank = layout->batch_rank + 1;
        layout->shape[0] = options->batch;
        layout->shape[layout->batch_rank] = options->length;
        return TWITE_OK;
    }
    if (options->length || options->batch)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "give length and batch, or rank and shape, not both");
    if (options->rank == 0 || options->rank > TWITE_FFT_MAX_RANK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "rank is %zu; it must be from 1 to %d", options->rank,
                       TWITE_FFT_MAX_RANK);
    if (!options->shape)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "shape is NULL");
    if (options->batch_rank >= options->rank)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "batch_rank is %zu; it must be less than rank, %zu",
                       options->batch_rank, options->rank);
    layout->rank = options->rank;
    layout->batch_rank = options->batch_rank;
    for (size_t i = 0; i < layout->rank; i++) {
        layout->shape[i] = options->shape[i];
        if (layout->shape[i] == 0)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "shape[%zu] is 0; it must be 1 or more", i);
    }
    return TWITE_OK;
}

static twite_status read_kinds(tw_fft_layout *layout, const twite_fft_options *options) {
    layout->real_to_real = options->kinds != NULL;
    layout->orthogonal =
        options->orthogonalize ? options->orthogonalize > 0 : options->norm == TWITE_FFT_NORM_ORTHO;
    memset(layout->kinds, 0, sizeof layout->kinds);
    if (!options->kinds)
        return TWITE_OK;
    if (options->real || options->precision == TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "kinds go with neither real nor TWITE_Q15");
    for (size_t i = layout->batch_rank; i < layout->rank; i++) {
        twite_fft_kind kind = options->kinds[i - layout->batch_rank];
        if (kind < TWITE_FFT_DCT_1 || kind > TWITE_FFT_FROM_HALF_COMPLEX)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "kinds[%zu] is %d; it must be a twite_fft_kind",
                           i - layout->batch_rank, (int)kind);
        if (kind == TWITE_FFT_DCT_1 && layout->shape[i] < 2)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "a DCT of type 1 needs a length of 2 or more");
        layout->kinds[i] = options->inverse ? tw_kind_inverse(kind) : kind;
    }
    return TWITE_OK;
}

static twite_status check_lengths(tw_fft_layout *layout, size_t pair_bytes) {
    size_t bytes = layout->real_to_real ? pair_bytes / 2 : pair_bytes;
    for (size_t i = 0; i < layout->rank; i++) {
        size_t length = layout->shape[i];
        if (i >= layout->batch_rank && length > TWITE_FFT_MAX_LENGTH)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "a length of %zu is above the limit of 2^36",
                           length);
        bool halved = layout->real && i + 1 == layout->rank;
        bytes = tw_saturating_product(bytes, halved ? length / 2 + 1 : length);
    }
    layout->complex_bytes = bytes;
    if (bytes > most_bytes)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the shape has more elements than memory can hold");
    return TWITE_OK;
}

static twite_status place_array(tw_fft_array *array, const tw_fft_layout *layout, size_t pair_bytes,
                                bool real, bool padded, const ptrdiff_t *strides,
                                const char *name) {
    size_t last = layout->rank - 1;
    size_t bins = layout->shape[last] / 2 + 1;
    array->element_bytes = real ? pair_bytes / 2 : pair_bytes;
    array->span = (tw_span){0, (ptrdiff_t)array->element_bytes};
    size_t packed = 1;
    size_t covered = 0;
    for (size_t i = layout->rank; i-- > 0;) {
        size_t length = layout->real && !real && i == last ? bins : layout->shape[i];
        ptrdiff_t stride = length == 1 ? 0 : strides ? strides[i] : (ptrdiff_t)packed;
        size_t reach = tw_saturating_product(
            tw_saturating_product(tw_magnitude(stride), array->element_bytes), length - 1);
        covered = tw_saturating_sum(covered, reach);
        if (covered > most_bytes)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s span more than memory can hold", name);
        array->shape[i] = length;
        array->strides[i] = stride * (ptrdiff_t)array->element_bytes;
        if (stride < 0)
            array->span.low -= (ptrdiff_t)reach;
        else
            array->span.high += (ptrdiff_t)reach;
        packed *= layout->real && real && padded && i == last ? 2 * bins : length;
    }
    return TWITE_OK;
}

/* Whether the first `rank` dimensions keep things of `bytes` each apart. */
static bool nests(const tw_fft_array *array, size_t rank, size_t bytes) {
    for (size_t i = 0; i < rank; i++) {
        size_t stride = tw_magnitude(array->strides[i]);
        size_t inside = bytes;
        for (size_t j = 0; j < rank; j++) {
            if (j != i && tw_magnitude(array->strides[j]) <= stride)
                inside += tw_magnitude(array->strides[j]) * (array->shape[j] - 1);
        }
        if (array->shape[i] > 1 && stride < inside)
            return false;
    }
    return true;
}

static bool contiguous_rows(const tw_fft_array *array, size_t last) {
    return array->shape[last] == 1 || array->strides[last] == (ptrdiff_t)array->element_bytes;
}

static const char *why_not_in_place(const tw_fft_layout *layout) {
    if (layout->int8_input)
        return "the input must be as wide as the output, not int8";
    size_t last = layout->rank - 1;
    const tw_fft_array *complex = layout->inverse ? &layout->input : &layout->output;
    for (size_t i = 0; i < (layout->real ? last : layout->rank); i++) {
        if (layout->input.strides[i] != layout->output.strides[i])
            return layout->real ? "real and complex rows need the same pitch in bytes, of at least "
                                  "2 (n / 2 + 1) numbers"
                                : "input and output need the same strides";
    }
    if (!layout->real)
        return NULL;
    if (!contiguous_rows(&layout->input, last) || !contiguous_rows(&layout->output, last))
        return "the last dimension of a real transform needs stride 1";
    if (!nests(complex, last, complex->shape[last] * complex->element_bytes))
        return "rows need a pitch of at least 2 (n / 2 + 1) real numbers";
    return NULL;
}

static double scale_of(const tw_fft_layout *layout, twite_fft_norm norm) {
    double points = 1;
    for (size_t i = layout->batch_rank; i < layout->rank; i++) {
        size_t length = layout->shape[i];
        points *= (double)(layout->kinds[i] ? tw_kind_period(layout->kinds[i], length) : length);
    }
    if (norm == TWITE_FFT_NORM_ORTHO)
        return (double)(1 / sqrtl(points));
    twite_fft_norm divides = layout->inverse ? TWITE_FFT_NORM_BACKWARD : TWITE_FFT_NORM_FORWARD;
    return norm == divides ? 1 / points : 1;
}

static twite_status check_fixed_point(const twite_fft_options *options) {
    if (options->int8_input && options->precision != TWITE_Q15)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "int8_input needs precision TWITE_Q15");
    if (options->precision == TWITE_Q15 && (options->rank || options->shape))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "fixed point takes length and batch, not rank and shape");
    return TWITE_OK;
}

twite_status tw_fft_layout_init(tw_fft_layout *layout, const twite_fft_options *given) {
    twite_fft_options options;
    TW_TRY(tw_sized_read(&options, sizeof options, TW_SIZE_THROUGH(twite_fft_options, int8_input),
                         given, "options"));
    TW_TRY(tw_check_choice("precision", (int)options.precision, TWITE_Q15));
    TW_TRY(tw_check_choice("norm", (int)options.norm, TWITE_FFT_NORM_NONE));
    TW_TRY(check_fixed_point(&options));
    layout->int8_input = options.int8_input;
    layout->precision = options.precision;
    layout->real = options.real;
    layout->inverse = options.inverse;
    static const size_t pair_sizes[] = {[TWITE_F32] = 8, [TWITE_F64] = 16, [TWITE_Q15] = 4};
    size_t pair_bytes = pair_sizes[options.precision];
    TW_TRY(read_shape(layout, &options));
    TW_TRY(read_kinds(layout, &options));
    TW_TRY(check_lengths(layout, pair_bytes));
    TW_TRY(place_array(&layout->input, layout, layout->int8_input ? 2 : pair_bytes,
                       layout->real_to_real || (layout->real && !layout->inverse), options.in_place,
                       options.input_strides, "input_strides"));
    TW_TRY(place_array(&layout->output, layout, pair_bytes,
                       layout->real_to_real || (layout->real && layout->inverse), options.in_place,
                       options.output_strides, "output_strides"));
    layout->not_in_place = why_not_in_place(layout);
    if (options.in_place && layout->not_in_place)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "in place, %s", layout->not_in_place);
    if (!nests(&layout->output, layout->rank, layout->output.element_bytes))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "output_strides let elements overlap; each must step over the smaller ones");
    layout->scale = scale_of(layout, options.norm);
    return TWITE_OK;
}
