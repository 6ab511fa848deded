#include "fft/kinds.h"

#include <math.h>

enum { FIRST = 1, LAST = 2 };

/* Input j and output k meet at the angle 2 pi (j + input_halves / 2) (k + output_halves / 2) over
 * the period. An end that lies on an axis of the signal's symmetry has no mirror image, so it
 * counts once where the other numbers count twice. */
static const struct definition {
    const char *name;
    twite_fft_kind inverse;
    size_t input_halves, output_halves;
    unsigned lone_inputs, lone_outputs;
} definitions[] = {
    [TWITE_FFT_DCT_1] = {"DCT 1", TWITE_FFT_DCT_1, 0, 0, FIRST | LAST, FIRST | LAST},
    [TWITE_FFT_DCT_2] = {"DCT 2", TWITE_FFT_DCT_3, 1, 0, 0, FIRST},
    [TWITE_FFT_DCT_3] = {"DCT 3", TWITE_FFT_DCT_2, 0, 1, FIRST, 0},
    [TWITE_FFT_DCT_4] = {"DCT 4", TWITE_FFT_DCT_4, 1, 1, 0, 0},
    [TWITE_FFT_DST_1] = {"DST 1", TWITE_FFT_DST_1, 2, 2, 0, 0},
    [TWITE_FFT_DST_2] = {"DST 2", TWITE_FFT_DST_3, 1, 2, 0, LAST},
    [TWITE_FFT_DST_3] = {"DST 3", TWITE_FFT_DST_2, 2, 1, LAST, 0},
    [TWITE_FFT_DST_4] = {"DST 4", TWITE_FFT_DST_4, 1, 1, 0, 0},
    [TWITE_FFT_HARTLEY] = {"Hartley", TWITE_FFT_HARTLEY, 0, 0, 0, 0},
    [TWITE_FFT_TO_HALF_COMPLEX] = {"to half-complex", TWITE_FFT_FROM_HALF_COMPLEX, 0, 0, 0, 0},
    [TWITE_FFT_FROM_HALF_COMPLEX] = {"from half-complex", TWITE_FFT_TO_HALF_COMPLEX, 0, 0, 0, 0}};

const char *tw_kind_name(twite_fft_kind kind) {
    return definitions[kind].name;
}

twite_fft_kind tw_kind_inverse(twite_fft_kind kind) {
    return definitions[kind].inverse;
}

size_t tw_kind_period(twite_fft_kind kind, size_t length) {
    return kind == TWITE_FFT_DCT_1    ? 2 * (length - 1)
           : kind == TWITE_FFT_DST_1  ? 2 * (length + 1)
           : kind < TWITE_FFT_HARTLEY ? 2 * length
                                      : length;
}

static bool is_among(unsigned ends, size_t index, size_t length) {
    return ((ends & FIRST) && index == 0) || ((ends & LAST) && index + 1 == length);
}

double tw_kind_factor(twite_fft_kind kind, bool orthogonal, const tw_roots *roots, size_t length,
                      size_t j, size_t k) {
    const struct definition *own = &definitions[kind];
    tw_complex root =
        tw_root(roots, (2 * j + own->input_halves) * (2 * k + own->output_halves), roots->order);
    double cosine = root.re;
    double sine = -root.im;
    if (kind == TWITE_FFT_HARTLEY)
        return cosine + sine;
    if (kind == TWITE_FFT_TO_HALF_COMPLEX)
        return 2 * k <= length ? cosine : sine;
    if (kind == TWITE_FFT_FROM_HALF_COMPLEX)
        return (j == 0 || 2 * j == length ? 1 : 2) * (2 * j <= length ? cosine : sine);
    double end_scale = orthogonal ? M_SQRT2 : 1;
    double weight = is_among(own->lone_inputs, j, length) ? end_scale : 2;
    if (is_among(own->lone_outputs, k, length))
        weight /= end_scale;
    return weight * (kind <= TWITE_FFT_DCT_4 ? cosine : sine);
}
