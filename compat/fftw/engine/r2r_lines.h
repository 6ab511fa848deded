/* The steps before and after the FFT of one line of a real-to-real transform. */
#ifndef TW_FFTW_R2R_LINES_H
#define TW_FFTW_R2R_LINES_H

#include "engine/problem.h"

typedef struct tw_fftw_twiddle {
    double re, im;
} tw_fftw_twiddle;

/* With n for the length, and w(a) for exp(-i pi a):
 *
 *   kind             FFT                before[j]              after[k]
 *   R2HC, DHT        r2c of n
 *   HC2R             c2r of n
 *   REDFT00          r2c of 2 (n - 1)
 *   RODFT00          r2c of 2 (n + 1)
 *   R*DFT10          r2c of n                                  w(k / 2n)
 *   R*DFT01          c2r of n           w(j / 2n)
 *   R*DFT11, even n  c2c of n / 2       w((8j + 1) / 8n)       the same
 *   R*DFT11, odd n   c2c of n           w(j / n)               w((2k + 1) / 4n)
 */
typedef struct tw_fftw_line {
    tw_fftw_kind kind;
    ptrdiff_t length;
    const tw_fftw_twiddle *before, *after;
} tw_fftw_line;

/* From the caller's line to the FFT's input, or from its output to the caller's line. `stride` is
 * that of the caller's line, in numbers. */
typedef void tw_fftw_line_step(const tw_fftw_line *line, const void *from, void *to,
                               ptrdiff_t stride);

tw_fftw_line_step tw_fftw_load_line_f32, tw_fftw_store_line_f32;
tw_fftw_line_step tw_fftw_load_line_f64, tw_fftw_store_line_f64;

#endif
