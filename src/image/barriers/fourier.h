/* The Gaussian low-pass and high-pass, by the two-dimensional FFT. */
#ifndef TW_IMAGE_BARRIERS_FOURIER_H
#define TW_IMAGE_BARRIERS_FOURIER_H

#include "image/plan.h"

typedef struct tw_fourier tw_fourier;

/* From any type to F32. Sets plan->fourier. */
twite_status tw_plan_fourier_filter(tw_image_plan *plan, double sigma, bool high_pass);

/* For a filter whose image is a stripe of a higher one, which starts at a multiple of the kernels'
 * `strip_lines`. For each image it makes the first call, then the second, and the second once more
 * if that returned true. */
typedef struct tw_fourier_peers {
    /* From the stripe's first finite pixel to the image's. NaN means that there is none. */
    float (*first_finite)(void *context, float own);
    /* Takes the stripe's part of each strip of columns through the filter of the whole height.
     * Returns whether any stripe has holes. */
    bool (*filter_columns)(void *context, float *strips, size_t strip_pitch, bool has_holes);
    void *context;
} tw_fourier_peers;

void tw_fourier_share(tw_fourier *self, const tw_fourier_peers *peers);

#endif
