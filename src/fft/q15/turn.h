/* The six-step twiddles and the transpose, a tile at a time. */
#ifndef TW_FFT_Q15_TURN_H
#define TW_FFT_Q15_TURN_H

#include "fft/q15/butterflies.h"
#include "simd/shuffles.h"

/* Each two points of a tile, woven into 32-bit words: [part][half of each cell][the two points]. */
typedef vec woven_tile[2][2][LANES];

INLINE void weave_into(woven_tile woven, size_t index, qpoint first, qpoint second) {
    q_weave(&first.re, &second.re);
    q_weave(&first.im, &second.im);
    woven[0][0][index] = (vec)first.re;
    woven[0][1][index] = (vec)second.re;
    woven[1][0][index] = (vec)first.im;
    woven[1][1][index] = (vec)second.im;
}

INLINE void write_transposed(woven_tile woven, char *rows, size_t pitch) {
    KEEP_LOOP
    for (size_t quarter = 0; quarter < 4; quarter++) {
        vec words[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            words[i] = vec_pin(woven[quarter % 2][quarter / 2][i]);
        vec_transpose(words);
        char *row = rows + quarter / 2 * 4 * pitch + quarter % 2 * VECTOR_BYTES;
        UNROLL
        for (size_t i = 0; i < LANES; i++, row += i % 4 ? pitch : 5 * pitch)
            vec_write(row, words[i]);
    }
}

INLINE void prefetch_point(const char *row) {
    UNROLL
    for (size_t line = 0; line < Q_POINT_BYTES; line += TW_CACHE_LINE)
        __builtin_prefetch(row + line, 1, 2);
}

INLINE void turn_template(bool mirrored, const tw_q15_tile *given, size_t pitch) {
    const tw_q15_tile tile = *given;
    qpoint far = read_point(tile.far);
    woven_tile woven[2];

    KEEP_LOOP
    for (size_t pair = 0; pair < LANES; pair++) {
        qpoint x[2][2];

        UNROLL
        for (size_t i = 0; i < 2; i++) {
            size_t at = (2 * pair + i) * Q_POINT_BYTES;
            qpoint twiddle = twiddle_mul(read_point(tile.near + at), far);
            prefetch_point(tile.rows + (2 * pair + i) * pitch);
            x[0][i] = point_mul(read_point(tile.points + at), twiddle);
            if (mirrored) {
                prefetch_point(tile.image_rows + at);
                x[1][i] = point_mul(read_point_swapped_if(true, tile.images - at), twiddle);
            }
        }
        weave_into(woven[0], pair, x[0][0], x[0][1]);
        if (mirrored)
            weave_into(woven[1], pair, x[1][0], x[1][1]);
    }
    write_transposed(woven[0], tile.rows, pitch);
    if (mirrored)
        write_transposed(woven[1], tile.image_rows, pitch);
}

static void turn(const tw_q15_tile *tile) {
    turn_template(false, tile, tile->row_pitch);
}

static void turn_mirrored(const tw_q15_tile *tile) {
    turn_template(true, tile, Q_POINT_BYTES);
}

#endif
