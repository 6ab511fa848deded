/* From the means of an integration's planes to the values of its spectrum. */
#ifndef TW_SPECTROMETER_PRODUCTS_H
#define TW_SPECTROMETER_PRODUCTS_H

#include "spectrometer/backend.h"

/* `means` is in the backend's order, and is overwritten. */
void tw_make_products(const tw_backend *backend, float *means, float *values);

#endif
