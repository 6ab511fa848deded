#include "support/image_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"

size_t pixel_bytes(twite_pixel_type type) {
    return (size_t[]){0, 1, 2, 2, 4}[type];
}

char *pixel_address(const twite_image *image, size_t x, size_t y) {
    return (char *)image->pixels + (ptrdiff_t)y * image->row_stride +
           (ptrdiff_t)x * image->pixel_stride;
}

typedef union any_pixel {
    uint8_t u8;
    uint16_t u16;
    int16_t i16;
    float f32;
} any_pixel;

double pixel_at(const twite_image *image, size_t x, size_t y) {
    any_pixel pixel = {.f32 = 0};
    memcpy(&pixel, pixel_address(image, x, y), pixel_bytes(image->type));
    return (double[]){0, pixel.u8, pixel.u16, pixel.i16, (double)pixel.f32}[image->type];
}

static const double largest[] = {0, UINT8_MAX, UINT16_MAX, INT16_MAX, 1};

double as_type(double value, twite_pixel_type type) {
    if (type == TWITE_PIXEL_F32)
        return value;
    double least = type == TWITE_PIXEL_I16 ? INT16_MIN : 0;
    return isnan(value) ? 0 : fmin(fmax(floor(value + 0.5), least), largest[type]);
}

void set_pixel(const twite_image *image, size_t x, size_t y, double value) {
    value = as_type(value, image->type);
    any_pixel pixel = image->type == TWITE_PIXEL_F32   ? (any_pixel){.f32 = (float)value}
                      : image->type == TWITE_PIXEL_I16 ? (any_pixel){.i16 = (int16_t)value}
                      : image->type == TWITE_PIXEL_U16 ? (any_pixel){.u16 = (uint16_t)value}
                                                       : (any_pixel){.u8 = (uint8_t)value};
    memcpy(pixel_address(image, x, y), &pixel, pixel_bytes(image->type));
}

twite_image packed_image(size_t width, size_t height, twite_pixel_type type) {
    size_t bytes = pixel_bytes(type);
    return (twite_image){must_allocate(width * height, bytes), width,           height, type,
                         (ptrdiff_t)(width * bytes),           (ptrdiff_t)bytes};
}

typedef struct plane {
    double *values;
    long width, height;
} plane;

typedef enum border { MIRROR, REPEAT, WRAP } border;

static long inside(long place, long length, border rule) {
    while (place < 0 || place >= length) {
        if (rule == WRAP)
            place += place < 0 ? length : -length;
        else if (rule == REPEAT || length == 1)
            place = place < 0 ? 0 : length - 1;
        else
            place = place < 0 ? -place : 2 * length - 2 - place;
    }
    return place;
}

static plane blank_like(plane model) {
    model.values = must_allocate((size_t)(model.width * model.height), sizeof(double));
    return model;
}

/* Replaces the values. */
static void filter(plane *image, bool down, const double *weights, long taps, border rule) {
    plane result = blank_like(*image);
    for (long i = 0; i < image->width * image->height; i++) {
        for (long tap = 0; tap < taps; tap++) {
            long x = inside(i % image->width + (down ? 0 : tap - taps / 2), image->width, rule);
            long y = inside(i / image->width + (down ? tap - taps / 2 : 0), image->height, rule);
            result.values[i] += weights[tap] * image->values[y * image->width + x];
        }
    }
    free(image->values);
    *image = result;
}

enum { MOST_TAPS = 2048 };

static void blur(plane *image, double sigma, bool bytes) {
    double weights[MOST_TAPS] = {1, 2, 1};
    long taps = sigma == 0 ? 3 : bytes ? 9 : lrint(8 * sigma + 1) | 1;
    double total = 0;
    for (long i = 0, x = -(taps / 2); i < taps; i++, x++) {
        if (sigma > 0)
            weights[i] = bytes ? (double[]){74, 56, 26, 8, 1}[labs(x)]
                               : exp((double)(-x * x) / (2 * sigma * sigma));
        total += weights[i];
    }
    for (long i = 0; i < taps; i++)
        weights[i] /= total;
    filter(image, false, weights, taps, MIRROR);
    filter(image, true, weights, taps, MIRROR);
}

/* By the impulse response of each axis, from a plain inverse DFT. */
static void low_pass(plane *image, double sigma) {
    for (int down = 0; down < 2; down++) {
        long length = down ? image->height : image->width;
        double weights[MOST_TAPS] = {0};
        for (long bin = -(length / 2); bin < length - length / 2; bin++) {
            double frequency = (double)bin / (double)length;
            double gain = exp(-2 * pow(M_PI * sigma * frequency, 2)) / (double)length;
            for (long i = 0, x = -(length / 2); i < length; i++, x++)
                weights[i] += gain * cos(2 * M_PI * frequency * (double)x);
        }
        filter(image, down, weights, length, WRAP);
    }
}

static plane copy_of_plane(plane image) {
    plane copy = blank_like(image);
    memcpy(copy.values, image.values, (size_t)(image.width * image.height) * sizeof(double));
    return copy;
}

static plane gradient(plane image, bool down, border rule) {
    plane result = copy_of_plane(image);
    filter(&result, down, (double[]){-1, 0, 1}, 3, rule);
    filter(&result, !down, (double[]){1, 2, 1}, 3, rule);
    return result;
}

static double or_zero(plane image, long x, long y) {
    bool within = x >= 0 && y >= 0 && x < image.width && y < image.height;
    return within ? image.values[y * image.width + x] : 0;
}

void reference_link(double *classes, size_t width, size_t height, bool one_hop) {
    plane image = {classes, (long)width, (long)height};
    long *queue = must_allocate(width * height, sizeof *queue);
    size_t count = 0;
    for (long i = 0; i < image.width * image.height; i++) {
        if (classes[i] == 2)
            queue[count++] = i;
    }
    for (size_t next = 0, seeds = count; next < (one_hop ? seeds : count); next++) {
        for (long i = 0; i < 9; i++) {
            long x = queue[next] % image.width + i % 3 - 1;
            long y = queue[next] / image.width + i / 3 - 1;
            if (or_zero(image, x, y) == 1) {
                queue[count++] = y * image.width + x;
                classes[y * image.width + x] = 2;
            }
        }
    }
    free(queue);
}

static bool is_kept(plane magnitudes, long x, long y, double gx, double gy) {
    double own = or_zero(magnitudes, x, y);
    if (32768 * fabs(gy) < 13573 * fabs(gx))
        return own > or_zero(magnitudes, x - 1, y) && own >= or_zero(magnitudes, x + 1, y);
    if (32768 * fabs(gy) > 79109 * fabs(gx))
        return own > or_zero(magnitudes, x, y - 1) && own >= or_zero(magnitudes, x, y + 1);
    long side = gx * gy < 0 ? -1 : 1;
    return own > or_zero(magnitudes, x - side, y - 1) && own > or_zero(magnitudes, x + side, y + 1);
}

static void canny(plane image, plane gx, plane gy, const twite_image_step *step) {
    long count = image.width * image.height;
    plane magnitudes = copy_of_plane(image);
    for (long i = 0; i < count; i++) {
        double own = magnitudes.values[i];
        bool kept =
            is_kept(magnitudes, i % image.width, i / image.width, gx.values[i], gy.values[i]);
        image.values[i] = kept * ((own > step->low) + (own > step->high));
    }
    reference_link(image.values, (size_t)image.width, (size_t)image.height, step->one_hop);
    for (long i = 0; i < count; i++)
        image.values[i] = image.values[i] == 2 ? 255 : 0;
    free(magnitudes.values);
}

static void harris(plane image, plane gx, plane gy, const twite_image_step *step, double scale) {
    long block = (long)step->block;
    double weights[MOST_TAPS] = {step->gaussian_window ? (double)block : 1};
    for (long length = 1; length < block; length++) {
        for (long i = length; i >= 0; i--)
            weights[i] = step->gaussian_window ? (weights[i] + (i ? weights[i - 1] : 0)) / 2 : 1;
    }
    plane sums[3];
    for (int k = 0; k < 3; k++) {
        sums[k] = blank_like(image);
        for (long i = 0; i < image.width * image.height; i++)
            sums[k].values[i] =
                (k < 2 ? gx : gy).values[i] * (k ? gy : gx).values[i] * scale * scale;
        filter(&sums[k], false, weights, block, MIRROR);
        filter(&sums[k], true, weights, block, MIRROR);
    }
    for (long i = 0; i < image.width * image.height; i++) {
        double trace = sums[0].values[i] + sums[2].values[i];
        double determinant = sums[0].values[i] * sums[2].values[i] - pow(sums[1].values[i], 2);
        image.values[i] =
            (double[]){determinant - step->k * trace * trace,
                       trace / 2 - sqrt(fmax(trace * trace / 4 - determinant, 0)),
                       trace > 0 ? determinant / trace : 0, determinant}[step->measure];
    }
    for (int k = 0; k < 3; k++)
        free(sums[k].values);
}

static void from_gradients(plane image, const twite_image_step *step, twite_pixel_type type) {
    border rule = step->operation == TWITE_IMAGE_CANNY ? REPEAT : MIRROR;
    plane gx = gradient(image, false, rule);
    plane gy = gradient(image, true, rule);
    for (long i = 0; i < image.width * image.height; i++) {
        double x = gx.values[i];
        double y = gy.values[i];
        image.values[i] = step->operation == TWITE_IMAGE_GRADIENT_X   ? x
                          : step->operation == TWITE_IMAGE_GRADIENT_Y ? y
                          : step->l2                                  ? sqrt(x * x + y * y)
                                                                      : fabs(x) + fabs(y);
    }
    if (step->operation == TWITE_IMAGE_CANNY)
        canny(image, gx, gy, step);
    if (step->operation == TWITE_IMAGE_HARRIS)
        harris(image, gx, gy, step, 1 / (4 * (double)step->block * largest[type]));
    free(gx.values);
    free(gy.values);
}

/* Pixels that are not finite are left out. */
static void fourier_filter(plane image, double sigma, bool high_pass) {
    plane low = blank_like(image);
    plane coverage = blank_like(image);
    for (long i = 0; i < image.width * image.height; i++) {
        coverage.values[i] = isfinite(image.values[i]) != 0;
        low.values[i] = isfinite(image.values[i]) ? image.values[i] : 0;
    }
    low_pass(&low, sigma);
    low_pass(&coverage, sigma);
    for (long i = 0; i < image.width * image.height; i++) {
        double mean = isfinite(image.values[i]) ? low.values[i] / coverage.values[i] : (double)NAN;
        image.values[i] = high_pass ? image.values[i] - mean : mean;
    }
    free(low.values);
    free(coverage.values);
}

double *reference_step(const twite_image *source, const twite_image_step *step) {
    plane image = blank_like((plane){NULL, (long)source->width, (long)source->height});
    for (size_t i = 0; i < source->width * source->height; i++)
        image.values[i] = pixel_at(source, i % source->width, i / source->width);
    if (step->blur || step->operation == TWITE_IMAGE_GAUSSIAN)
        blur(&image, step->sigma, source->type == TWITE_PIXEL_U8);
    for (size_t i = 0; i < source->width * source->height && step->blur; i++)
        image.values[i] = as_type(image.values[i], source->type);
    if (step->operation >= TWITE_IMAGE_LOWPASS)
        fourier_filter(image, step->sigma, step->operation == TWITE_IMAGE_HIGHPASS);
    else if (step->operation != TWITE_IMAGE_GAUSSIAN)
        from_gradients(image, step, source->type);
    return image.values;
}
