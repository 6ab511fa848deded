#include "image/stages/weights.h"

#include <math.h>

/* Without a sigma, a short Gaussian has these weights, from the middle outwards. */
static const double standard[][5] = {
    {256}, {128, 64}, {96, 64, 16}, {72, 56, 28, 8}, {60, 51, 30, 13, 4}};

typedef struct bell {
    size_t reach;
    double sigma; /* 0 for standard weights. */
    double total;
} bell;

static double height(bell shape, size_t distance) {
    if (shape.sigma == 0)
        return standard[shape.reach][distance];
    return distance ? exp(-0.5 * (double)(distance * distance) / (shape.sigma * shape.sigma)) : 1;
}

static bell choose_bell(double sigma, size_t taps, bool bytes) {
    bell shape = {taps        ? taps / 2
                  : sigma > 0 ? (size_t)rint((bytes ? 6 : 8) * sigma + 1) / 2
                              : 1,
                  .sigma = sigma};
    if (sigma == 0 && shape.reach >= TW_COUNT(standard))
        shape.sigma = 0.15 * (double)taps + 0.35;
    shape.total = height(shape, 0);
    for (size_t distance = shape.reach; distance > 0; distance--)
        shape.total += 2 * height(shape, distance);
    return shape;
}

/* From the outermost inwards, each passes what its rounding left to the next. */
static void round_weights(uint16_t *weights, bell shape) {
    size_t reach = shape.reach;
    double rest = 0;
    weights[reach] = 256;
    for (size_t i = 0; i < reach; i++) {
        rest += 256 * height(shape, reach - i) / shape.total;
        weights[i] = weights[2 * reach - i] = (uint16_t)fabs(rint(rest));
        weights[reach] = (uint16_t)(weights[reach] - 2 * weights[i]);
        rest -= weights[i];
    }
}

tw_weights tw_gaussian_weights(tw_image_plan *plan, double sigma, size_t taps) {
    bool bytes = plan->type == TWITE_PIXEL_U8;
    bell shape = choose_bell(sigma, taps, bytes);
    size_t reach = shape.reach;
    size_t weight_bytes = bytes ? sizeof(uint16_t) : sizeof(float);
    char *padded = tw_plan_array(plan, 2 * reach + 3, weight_bytes);
    if (!padded)
        return (tw_weights){0};
    void *values = padded + weight_bytes;
    if (bytes)
        round_weights(values, shape);
    for (; bytes && *(uint16_t *)values == 0; reach--)
        values = (uint16_t *)values + 1;
    for (size_t i = 0; i <= 2 * reach && !bytes; i++)
        ((float *)values)[i] =
            (float)(height(shape, i < reach ? reach - i : i - reach) / shape.total);
    return (tw_weights){2 * reach + 1, values, shape.sigma == 0};
}
