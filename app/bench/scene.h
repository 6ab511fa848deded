/* What the benchmarks work on. */
#ifndef TW_APP_BENCH_SCENE_H
#define TW_APP_BENCH_SCENE_H

#include "image/view.h"

/* From -31 to 31. */
static inline int tw_bench_noise(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return (int)(*state >> 27) - (int)(*state >> 22 & 31);
}

/* Noisy tiles with zigzag borders, so that edges run in every direction. The view, of packed U8 or
 * F32, gets the part of the scene that starts at this pixel. */
void tw_draw_scene(const twite_image *view, size_t left, size_t top);

#endif
