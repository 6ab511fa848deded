/* What the benchmarks work on. */
#ifndef TW_APP_BENCH_SCENE_H
#define TW_APP_BENCH_SCENE_H

#include "image/view.h"

/* Fills an array with numbers of 1, 2, 4 or 8 bytes: int8, int16, float or double. */
void tw_fill_with_noise(void *numbers, size_t bytes, size_t number_bytes);

/* Noisy tiles with zigzag borders, so that edges run in every direction. The view, of packed U8 or
 * F32, gets the part of the scene that starts at this pixel. */
void tw_draw_scene(const twite_image *view, size_t left, size_t top);

#endif
