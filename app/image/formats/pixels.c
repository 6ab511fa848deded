#include "app/image/formats/pixels.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"

/* In units of 2^-15. */
enum { RED = 9798, GREEN = 19235, BLUE = 3735, SHIFT = 15, HALF = 1 << (SHIFT - 1) };

enum { CHUNK = 256 };

tw_npy_type tw_pixel_number(twite_pixel_type type) {
    static const char kinds[] = {[TWITE_PIXEL_U8] = 'u',
                                 [TWITE_PIXEL_U16] = 'u',
                                 [TWITE_PIXEL_I16] = 'i',
                                 [TWITE_PIXEL_F32] = 'f'};
    return (tw_npy_type){kinds[type], tw_pixel_bytes(type), 1, false};
}

twite_pixel_type tw_pixel_type_for(tw_npy_type samples) {
    if (samples.kind == 'f' || samples.number_bytes > 2)
        return TWITE_PIXEL_F32;
    if (samples.kind == 'i')
        return TWITE_PIXEL_I16;
    return samples.number_bytes == 1 ? TWITE_PIXEL_U8 : TWITE_PIXEL_U16;
}

tw_samples tw_big_endian_samples(size_t bytes, size_t channels) {
    return (tw_samples){{'u', bytes, 1, bytes > 1 && TW_LITTLE_ENDIAN}, channels, channels, 1};
}

static inline uint32_t load_unsigned(const uint8_t *from, size_t index, size_t bytes,
                                     bool swapped) {
    if (bytes == 1)
        return from[index];
    uint16_t value = 0;
    memcpy(&value, from + 2 * index, sizeof value);
    return swapped ? __builtin_bswap16(value) : value;
}

static inline __attribute__((always_inline)) void
mix_unsigned(const uint8_t *from, tw_samples samples, size_t count, void *to, size_t bytes) {
    bool swapped = samples.type.swapped;
    for (size_t x = 0; x < count; x++) {
        size_t at = x * samples.pixel_step;
        uint32_t gray = load_unsigned(from, at, bytes, swapped);
        if (samples.channels >= 3) {
            uint32_t green = load_unsigned(from, at + samples.channel_step, bytes, swapped);
            uint32_t blue = load_unsigned(from, at + 2 * samples.channel_step, bytes, swapped);
            gray = (RED * gray + GREEN * green + BLUE * blue + HALF) >> SHIFT;
        }
        if (bytes == 1)
            ((uint8_t *)to)[x] = (uint8_t)gray;
        else
            ((uint16_t *)to)[x] = (uint16_t)gray;
    }
}

static void load_doubles(const char *from, tw_samples samples, size_t count, double *to) {
    size_t bytes = samples.type.number_bytes;
    char packed[CHUNK * sizeof(double)];
    for (size_t x = 0; samples.pixel_step > 1 && x < count; x++)
        memcpy(packed + x * bytes, from + x * samples.pixel_step * bytes, bytes);
    tw_npy_convert(samples.pixel_step > 1 ? packed : from, samples.type, count, to,
                   (tw_npy_type){'f', sizeof(double), 1, false});
}

static bool mix_doubles(const char *from, tw_samples samples, size_t count, void *to) {
    twite_pixel_type type = tw_pixel_type_for(samples.type);
    bool colour = samples.channels >= 3;
    double values[3][CHUNK];
    for (size_t channel = 0; channel < (colour ? 3U : 1U); channel++)
        load_doubles(from + channel * samples.channel_step * samples.type.number_bytes, samples,
                     count, values[channel]);
    bool rounded = false;
    for (size_t x = 0; x < count; x++) {
        double gray = values[0][x];
        if (type == TWITE_PIXEL_F32) {
            float pixel =
                (float)(colour ? 0.299 * gray + 0.587 * values[1][x] + 0.114 * values[2][x] : gray);
            rounded |= !colour && islessgreater(pixel, gray);
            ((float *)to)[x] = pixel;
            continue;
        }
        if (colour)
            gray = (RED * gray + GREEN * values[1][x] + BLUE * values[2][x]) / (1 << SHIFT);
        if (type == TWITE_PIXEL_I16)
            ((int16_t *)to)[x] = (int16_t)floor(gray + 0.5);
        else
            ((uint8_t *)to)[x] = (uint8_t)(gray * UINT8_MAX + 0.5);
    }
    return rounded;
}

bool tw_make_gray(const void *from, tw_samples samples, size_t count, void *to) {
    size_t bytes = samples.type.number_bytes;
    size_t pixel_bytes = tw_pixel_bytes(tw_pixel_type_for(samples.type));
    char kind = samples.type.kind;
    bool same_type = kind == tw_pixel_number(tw_pixel_type_for(samples.type)).kind &&
                     bytes == pixel_bytes && !samples.type.swapped;
    bool rounded = false;
    if (same_type && samples.channels < 3 && samples.pixel_step == 1) {
        memcpy(to, from, count * bytes);
    } else if (kind == 'u' && bytes == 1) {
        mix_unsigned(from, samples, count, to, 1);
    } else if (kind == 'u' && bytes == 2) {
        mix_unsigned(from, samples, count, to, 2);
    } else {
        for (size_t x = 0; x < count; x += CHUNK)
            rounded |= mix_doubles((const char *)from + x * samples.pixel_step * bytes, samples,
                                   tw_min(CHUNK, count - x), (char *)to + x * pixel_bytes);
    }
    return rounded;
}

static inline void spread(char *to, const char *from, size_t count, size_t bytes) {
    for (size_t x = 0; x < count; x++)
        memcpy(to + 3 * x * bytes, from + x * bytes, bytes);
}

bool tw_make_colour(const void *from, tw_samples samples, size_t count, void *to) {
    tw_samples one = {samples.type, 1, samples.pixel_step, 1};
    if (samples.pixel_step == 3 && samples.channel_step == 1)
        return tw_make_gray(from, (tw_samples){samples.type, 1, 1, 1}, 3 * count, to);
    size_t bytes = tw_pixel_bytes(tw_pixel_type_for(samples.type));
    bool rounded = false;
    for (size_t x = 0; x < count; x += CHUNK) {
        size_t part = tw_min(CHUNK, count - x);
        for (size_t channel = 0; channel < 3; channel++) {
            _Alignas(float) char plane[CHUNK * sizeof(float)];
            size_t first = x * samples.pixel_step + channel * samples.channel_step;
            rounded |= tw_make_gray((const char *)from + first * samples.type.number_bytes, one,
                                    part, plane);
            char *place = (char *)to + (3 * x + channel) * bytes;
            if (bytes == 1)
                spread(place, plane, part, 1);
            else
                spread(place, plane, part, bytes);
        }
    }
    return rounded;
}
