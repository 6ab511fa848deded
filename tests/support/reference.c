#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

void *must_allocate(size_t count, size_t size) {
    void *array = calloc(count ? count : 1, size);
    if (!array)
        abort();
    return array;
}

void seed_random(uint64_t seed) {
    state = seed;
}

size_t random_below(size_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((state >> 32) * limit >> 32);
}

float random_float(void) {
    return (float)random_below(1 << 24) / (1 << 23) - 1;
}

size_t number_bytes(twite_sample_type type) {
    return (const size_t[]){1, 1, 2, 4}[type];
}

void fill_random(void *numbers, size_t count, twite_sample_type type) {
    size_t size = number_bytes(type);
    size_t range = size == 1 ? 256 : 65536;
    for (size_t i = 0; i < count; i++) {
        size_t code = random_below(8) ? random_below(range) : (range - 1) * random_below(2);
        uint16_t bits = (uint16_t)(type == TWITE_SAMPLE_U8 ? code : code + range / 2);
        float real = 1000 * random_float();
        memcpy((char *)numbers + i * size, size == 4 ? (void *)&real : (void *)&bits, size);
    }
}

double number_at(const void *numbers, size_t index, twite_sample_type type) {
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        float f32;
    } number = {0};
    memcpy(&number, (const char *)numbers + index * number_bytes(type), number_bytes(type));
    switch (type) {
    case TWITE_SAMPLE_I8:
        return number.i8;
    case TWITE_SAMPLE_U8:
        return number.u8 - 127.5;
    case TWITE_SAMPLE_I16:
        return number.i16;
    default:
        return number.f32;
    }
}

double complex root_of_unity(size_t power, size_t order) {
    double angle = 2 * M_PI * (double)(power % order) / (double)order;
    return cos(angle) - sin(angle) * (double complex)I;
}

static void dft_by_definition(double complex *values, size_t length) {
    double complex *roots = must_allocate(2 * length, sizeof *roots);
    double complex *inputs = memcpy(roots + length, values, length * sizeof *values);
    for (size_t i = 0; i < length; i++)
        roots[i] = root_of_unity(i, length);
    for (size_t k = 0; k < length; k++) {
        values[k] = 0;
        for (size_t i = 0; i < length; i++)
            values[k] += inputs[i] * roots[i * k % length];
    }
    free(roots);
}

void reference_dft(double complex *values, size_t length) {
    if (length & (length - 1)) {
        dft_by_definition(values, length);
        return;
    }
    for (size_t i = 0, reversed = 0; i < length; i++) {
        if (i < reversed) {
            double complex held = values[i];
            values[i] = values[reversed];
            values[reversed] = held;
        }
        for (size_t bit = length / 2; bit && !((reversed ^= bit) & bit);)
            bit /= 2;
    }
    for (size_t half = 1; half < length; half *= 2) {
        for (size_t k = 0; k < half; k++) {
            double complex root = root_of_unity(k, 2 * half);
            for (size_t i = k; i < length; i += 2 * half) {
                double complex odd = root * values[i + half];
                values[i + half] = values[i] - odd;
                values[i] += odd;
            }
        }
    }
}

static double window_weight(twite_window window, size_t index, size_t length) {
    double x = 2 * M_PI * (double)index / (double)length;
    switch (window) {
    case TWITE_WINDOW_HANN:
        return pow(sin(x / 2), 2);
    case TWITE_WINDOW_HAMMING:
        return 0.54 - 0.46 * cos(x);
    case TWITE_WINDOW_BLACKMAN_HARRIS:
        return 0.35875 - 0.48829 * cos(x) + 0.14128 * cos(2 * x) - 0.01168 * cos(3 * x);
    default:
        return 1;
    }
}

double reference_weight(const tw_frame_shape *shape, size_t index) {
    size_t length = shape->taps * tw_block_steps(shape);
    double x = M_PI * ((double)index - (double)length / 2) / (double)tw_block_steps(shape);
    return window_weight(shape->window, index, length) *
           (shape->taps > 1 && x != 0 ? sin(x) / x : 1);
}

double reference_energy(const tw_frame_shape *shape) {
    double energy = 0;
    for (size_t i = 0; i < shape->taps * tw_block_steps(shape); i++)
        energy += pow(reference_weight(shape, i), 2);
    return energy;
}

void add_reference_powers(double *powers, const void *samples, size_t stride,
                          const tw_frame_shape *shape) {
    size_t channels = shape->channels;
    bool real = shape->real;
    size_t length = tw_block_steps(shape);
    double complex *values = must_allocate(length, sizeof *values);
    for (size_t i = 0; i < shape->taps * length; i++) {
        size_t first = i * stride * (real ? 1 : 2);
        double imaginary = real ? 0 : number_at(samples, first + 1, shape->type);
        values[i % length] +=
            (number_at(samples, first, shape->type) + imaginary * (double complex)I) *
            reference_weight(shape, i);
    }
    if (real && channels == 1)
        values[0] = hypot(creal(values[0]), creal(values[1]));
    else
        reference_dft(values, length);
    for (size_t channel = 0; channel < channels; channel++) {
        double complex bin = values[real ? channel : (channel + (channels + 1) / 2) % channels];
        powers[channel] += creal(bin) * creal(bin) + cimag(bin) * cimag(bin);
    }
    free(values);
}

double float_tolerance(size_t length) {
    return 0x1p-24 * 2 * (2 + sqrt(log2((double)length)));
}

void add_error(error_sum *sum, double complex actual, double complex expected) {
    double complex error = actual - expected;
    sum->error += creal(error * conj(error));
    sum->norm += creal(expected * conj(expected));
}

bool error_within(error_sum sum, double tolerance) {
    return sum.norm > 0 && sum.error <= tolerance * tolerance * sum.norm;
}
