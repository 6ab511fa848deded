/* The six-step twiddles and the transpose, a tile at a time. */
#ifndef TW_FFT_Q15_TURN_H
#define TW_FFT_Q15_TURN_H

#include "fft/q15/butterflies.h"
#include "simd/shuffles.h"

#define Q_CELLS (Q_LANES / 8)

/* Transposes the 8 x 8 square in each cell of 16 bytes. */
INLINE void transpose_cells(qvec *x) {
    vec pairs[2][4];
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        q_weave(&x[2 * i], &x[2 * i + 1]);
        pairs[0][i] = (vec)x[2 * i];
        pairs[1][i] = (vec)x[2 * i + 1];
    }
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        transpose_squares(pairs[half], 4);
        UNROLL
        for (size_t i = 0; i < 4; i++)
            x[4 * half + i] = (qvec)pairs[half][i];
    }
}

INLINE void twist_eight(const char *points, ptrdiff_t step, bool swapped, const char *near,
                        qpoint far, qvec squares[2][8]) {
    UNROLL
    for (size_t i = 0; i < 8; i++, points += step) {
        qpoint x = point_mul(read_point_swapped_if(swapped, points),
                             twiddle_mul(read_point(near + i * Q_POINT_BYTES), far));
        squares[0][i] = x.re;
        squares[1][i] = x.im;
    }
    transpose_cells(squares[0]);
    transpose_cells(squares[1]);
}

static void turn(const tw_q15_tile *given) {
    const tw_q15_tile tile = *given;
    ptrdiff_t step = tile.mirrored ? -(ptrdiff_t)Q_POINT_BYTES : (ptrdiff_t)Q_POINT_BYTES;
    qpoint far = read_point(tile.far);
    qvec squares[Q_CELLS][2][8];
    KEEP_LOOP
    for (size_t cell = 0; cell < Q_CELLS; cell++) {
        qvec own[2][8];
        UNROLL
        for (size_t i = 0; i < 8; i++) {
            uintptr_t row =
                (uintptr_t)tile.rows + (8 * cell + i) * tile.row_pitch + (uintptr_t)tile.ahead;
            UNROLL
            for (size_t line = 0; line < Q_POINT_BYTES; line += TW_CACHE_LINE)
                tw_prefetch_line(row + line);
        }
        twist_eight(tile.points + 8 * (ptrdiff_t)cell * step, step, tile.mirrored,
                    tile.near + 8 * cell * Q_POINT_BYTES, far, own);
        UNROLL
        for (size_t i = 0; i < 16; i++)
            squares[cell][i / 8][i % 8] = own[i / 8][i % 8];
    }
    KEEP_LOOP
    for (size_t i = 0; i < 8; i++) {
        UNROLL
        for (size_t part = 0; part < 2; part++) {
            vec cells[Q_CELLS];
            UNROLL
            for (size_t cell = 0; cell < Q_CELLS; cell++)
                cells[cell] = (vec)squares[cell][part][i];
            UNROLL
            for (size_t apart = 1; apart <= 2; apart++) {
                if (apart < Q_CELLS)
                    exchange_runs(cells, Q_CELLS, apart, CELL * apart);
            }
            UNROLL
            for (size_t cell = 0; cell < Q_CELLS; cell++)
                vec_write(tile.rows + (8 * cell + i) * tile.row_pitch + part * VECTOR_BYTES,
                          cells[cell]);
        }
    }
}

#endif
