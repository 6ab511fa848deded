#include "app/bench/scene.h"

#include <stdlib.h>
#include <string.h>

#include "core/integer.h"

/* Noise repeats after this many bytes. */
enum { NOISE_BYTES = 64 << 10 };

/* From -31 to 31. */
static int noise(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return (int)(*state >> 27) - (int)(*state >> 22 & 31);
}

void tw_fill_with_noise(void *numbers, size_t bytes, size_t number_bytes) {
    size_t first = tw_min(bytes, NOISE_BYTES);
    uint32_t state = 1;
    for (size_t i = 0; i < first / number_bytes; i++) {
        if (number_bytes == sizeof(int8_t))
            ((int8_t *)numbers)[i] = (int8_t)noise(&state);
        else if (number_bytes == sizeof(int16_t))
            ((int16_t *)numbers)[i] = (int16_t)(256 * noise(&state));
        else if (number_bytes == sizeof(float))
            ((float *)numbers)[i] = (float)noise(&state);
        else
            ((double *)numbers)[i] = noise(&state);
    }
    for (size_t done = first; done < bytes; done += first)
        memcpy((char *)numbers + done, numbers, tw_min(first, bytes - done));
}

static int pixel_at(int x, int y) {
    uint32_t state = ((uint32_t)x * 0x9E3779B1 ^ (uint32_t)y * 0x85EBCA77) * 0xC2B2AE3D;
    state ^= state >> 15;
    int tile = (x + abs(y % 128 - 64)) / 37 + (y + abs(x % 256 - 128) / 2) / 29;
    return 64 + tile % 3 * 48 + noise(&state) / 4;
}

void tw_draw_scene(const twite_image *view, size_t left, size_t top) {
    for (size_t y = 0; y < view->height; y++) {
        void *row = tw_view_row(view, y);
        for (size_t x = 0; x < view->width; x++) {
            int pixel = pixel_at((int)(left + x), (int)(top + y));
            if (view->type == TWITE_PIXEL_F32)
                ((float *)row)[x] = (float)pixel;
            else
                ((uint8_t *)row)[x] = (uint8_t)pixel;
        }
    }
}
