/* The Gaussian low-pass and high-pass, by the two-dimensional FFT. */
#ifndef TW_IMAGE_BARRIERS_FOURIER_H
#define TW_IMAGE_BARRIERS_FOURIER_H

#include "image/plan.h"

/* From any type to F32. */
twite_status tw_plan_fourier_filter(tw_image_plan *plan, double sigma, bool high_pass);

#endif
