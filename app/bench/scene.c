#include "app/bench/scene.h"

#include <stdlib.h>

static int pixel_at(int x, int y) {
    uint32_t state = ((uint32_t)x * 0x9E3779B1 ^ (uint32_t)y * 0x85EBCA77) * 0xC2B2AE3D;
    state ^= state >> 15;
    int tile = (x + abs(y % 128 - 64)) / 37 + (y + abs(x % 256 - 128) / 2) / 29;
    return 64 + tile % 3 * 48 + tw_bench_noise(&state) / 4;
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
