/* The image operators, pixel by pixel in doubles. They share no code with Twite. */
#ifndef TEST_SUPPORT_IMAGE_REFERENCE_H
#define TEST_SUPPORT_IMAGE_REFERENCE_H

#include <stdbool.h>

#include "twite/image.h"

#define IMAGE_STEP(name, ...)                                                                      \
    { .size = sizeof(twite_image_step), .operation = TWITE_IMAGE_##name, __VA_ARGS__ }

size_t pixel_bytes(twite_pixel_type type);

/* The view's strides are filled in. */
char *pixel_address(const twite_image *image, size_t x, size_t y);
double pixel_at(const twite_image *image, size_t x, size_t y);

/* Rounds and saturates, as a step's result is. */
double as_type(double value, twite_pixel_type type);
void set_pixel(const twite_image *image, size_t x, size_t y, double value);

/* Zeros, with its strides filled in. Free its pixels. */
twite_image packed_image(size_t width, size_t height, twite_pixel_type type);

/* Packed, and not yet rounded; to be freed. The step has its block and k, and gives an image. Its
 * sigma, if it blurs bytes, is 0 or 1.4. */
double *reference_step(const twite_image *source, const twite_image_step *step);

/* Makes strong every weak pixel that a chain joins to a strong one. Classes are 0, 1 (weak) and 2
 * (strong). */
void reference_link(double *classes, size_t width, size_t height, bool one_hop);

#endif
