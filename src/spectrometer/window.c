#include "spectrometer/window.h"

#include "core/error.h"

enum { TERMS = 4 };

/* Each window is the sum over k of terms[k] cos(2 pi k n / length). */
static const double cosine_terms[][TERMS] = {
    [TWITE_WINDOW_RECT] = {1},
    [TWITE_WINDOW_HANN] = {0.5, -0.5},
    [TWITE_WINDOW_HAMMING] = {0.54, -0.46},
    [TWITE_WINDOW_BLACKMAN_HARRIS] = {0.35875, -0.48829, 0.14128, -0.01168},
};

double tw_window_weight(twite_window window, const tw_roots *roots, size_t index) {
    const double *terms = cosine_terms[window];
    double once = tw_root_at(roots, index).re;
    double twice = 2 * once * once - 1;
    double thrice = 2 * once * twice - once;
    return terms[0] + terms[1] * once + terms[2] * twice + terms[3] * thrice;
}

double tw_window_energy(twite_window window, size_t length) {
    /* The cosines are orthogonal over the frame. */
    const double *terms = cosine_terms[window];
    double mean_square = terms[0] * terms[0];
    for (size_t k = 1; k < TERMS; k++)
        mean_square += terms[k] * terms[k] / 2;
    return mean_square * (double)length;
}

twite_status tw_window_fixed_transform(tw_q15_transform *transform, tw_arena *arena,
                                       twite_window window) {
    if (window == TWITE_WINDOW_RECT)
        return TWITE_OK;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, arena, transform->problem.length));
    TW_TRY(tw_q15_add_window(&transform->matrix, arena));
    bool real = transform->problem.real;
    for (size_t pair = 0; pair < transform->matrix.pairs; pair++) {
        double first = tw_window_weight(window, &roots, real ? 2 * pair : pair);
        double second = real ? tw_window_weight(window, &roots, 2 * pair + 1) : first;
        tw_q15_weigh(&transform->matrix, pair, (tw_complex){first, second});
    }
    return TWITE_OK;
}
