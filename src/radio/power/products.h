/* From the means of an integration's planes to the values of its spectrum. */
#ifndef TW_RADIO_POWER_PRODUCTS_H
#define TW_RADIO_POWER_PRODUCTS_H

#include "radio/power/backend.h"

/* The floats of `room` below. */
size_t tw_products_room(const tw_backend *backend);

/* `means` is in the backend's order, and is overwritten. Returns the values, in either array. */
const float *tw_make_products(const tw_backend *backend, float *means, float *room);

#endif
