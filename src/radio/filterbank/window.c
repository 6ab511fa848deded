#include "radio/filterbank/window.h"

#include <math.h>

#include "core/error.h"

enum { TERMS = 4 };

/* Each window is the sum over k of terms[k] cos(2 pi k n / length). */
static const double cosine_terms[][TERMS] = {
    [TWITE_WINDOW_RECT] = {1},
    [TWITE_WINDOW_HANN] = {0.5, -0.5},
    [TWITE_WINDOW_HAMMING] = {0.54, -0.46},
    [TWITE_WINDOW_BLACKMAN_HARRIS] = {0.35875, -0.48829, 0.14128, -0.01168},
};

static double weight_from_cosine(twite_window window, double once) {
    const double *terms = cosine_terms[window];
    double twice = 2 * once * once - 1;
    double thrice = 2 * once * twice - once;
    return terms[0] + terms[1] * once + terms[2] * twice + terms[3] * thrice;
}

double tw_window_weight(twite_window window, const tw_roots *roots, size_t index) {
    return weight_from_cosine(window, tw_root_at(roots, index).re);
}

double tw_window_at(const tw_frame_shape *shape, double step) {
    double taps = (double)shape->taps;
    double blocks = step / (double)tw_block_steps(shape);
    double window = weight_from_cosine(shape->window, cos(2 * M_PI * blocks / taps));
    double angle = M_PI * (blocks - taps / 2);
    return shape->taps == 1 || angle == 0 ? window : window * sin(angle) / angle;
}

double tw_window_energy(const tw_frame_shape *shape) {
    /* The weights are so smooth that this many in a block give the mean square to 10^-8. */
    size_t places = tw_min(tw_block_steps(shape), shape->taps == 1 ? 2 * TERMS : 1024);
    double spacing = (double)tw_block_steps(shape) / (double)places;
    double sum = 0;
    for (size_t i = 0; i < shape->taps * places; i++)
        sum += pow(tw_window_at(shape, (double)i * spacing), 2);
    return sum * spacing;
}

size_t tw_window_dc_reach(const tw_frame_shape *shape) {
    enum { PLACES = 64, MOST_REACH = 8 };
    double spacing = (double)tw_block_steps(shape) / PLACES;
    /* The weights are even about their middle, so cosines give their whole response. */
    double responses[1 + MOST_REACH] = {0};
    for (size_t i = 0; i < shape->taps * PLACES; i++) {
        double weight = tw_window_at(shape, (double)i * spacing);
        for (size_t channel = 0; channel <= MOST_REACH; channel++)
            responses[channel] += weight * cos(2 * M_PI * (double)(channel * i) / PLACES);
    }
    size_t reach = MOST_REACH;
    while (reach > 0 && fabs(responses[reach]) < pow(10, -65.0 / 20) * responses[0])
        reach--;
    return reach;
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
