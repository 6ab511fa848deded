/* The weights of a Gaussian along one axis, by OpenCV's rules. */
#ifndef TW_IMAGE_STAGES_WEIGHTS_H
#define TW_IMAGE_STAGES_WEIGHTS_H

#include "image/plan.h"

typedef struct tw_weights {
    size_t taps;
    const void *values; /* As tw_separable_span has them. NULL if memory ran out. */
    bool is_standard;   /* They are those that so many taps have without a sigma. */
} tw_weights;

/* For the plan's rows so far, which are U8 or F32. `sigma`, `taps` or both may be 0. */
tw_weights tw_gaussian_weights(tw_image_plan *plan, double sigma, size_t taps);

#endif
