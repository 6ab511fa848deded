/* Products are formed in double in both precisions. A sine transform of type 2 or 4 is the cosine
 * transform of the input with its odd elements negated, stored backwards. That of type 3 is the
 * transpose: loaded backwards, with the odd elements of the output negated. */
#include "engine/r2r_lines.h"

#include "precision.h"

static inline tw_fftw_twiddle multiply(tw_fftw_twiddle w, double re, double im) {
    return (tw_fftw_twiddle){re * w.re - im * w.im, re * w.im + im * w.re};
}

static inline void put(number *spectrum, ptrdiff_t index, tw_fftw_twiddle value) {
    spectrum[2 * index] = (number)value.re;
    spectrum[2 * index + 1] = (number)value.im;
}

static void load_half_complex(ptrdiff_t n, const number *x, ptrdiff_t stride, number *to) {
    for (ptrdiff_t k = 0; 2 * k <= n; k++) {
        to[2 * k] = x[k * stride];
        to[2 * k + 1] = k > 0 && 2 * k < n ? x[(n - k) * stride] : 0;
    }
}

/* Types 1 take twice the length: the ways to avoid that lose accuracy as n grows. */
static void load_even_extension(ptrdiff_t n, const number *x, ptrdiff_t stride, number *to) {
    to[0] = x[0];
    for (ptrdiff_t j = 1; j < n; j++)
        to[j] = to[2 * (n - 1) - j] = x[j * stride];
}

static void load_odd_extension(ptrdiff_t n, const number *x, ptrdiff_t stride, number *to) {
    to[0] = to[n + 1] = 0;
    for (ptrdiff_t j = 0; j < n; j++) {
        to[j + 1] = -x[j * stride];
        to[2 * n + 1 - j] = x[j * stride];
    }
}

/* Makhoul's order: the even elements, then the odd ones backwards. */
static void load_type_2(ptrdiff_t n, const number *x, ptrdiff_t stride, number odd_sign,
                        number *to) {
    for (ptrdiff_t j = 0; 2 * j < n; j++)
        to[j] = x[2 * j * stride];
    for (ptrdiff_t j = 0; 2 * j + 1 < n; j++)
        to[n - 1 - j] = odd_sign * x[(2 * j + 1) * stride];
}

static void load_type_3(const tw_fftw_line *line, const number *x, ptrdiff_t stride, number *to) {
    ptrdiff_t n = line->length;
    put(to, 0, (tw_fftw_twiddle){x[0], 0});
    for (ptrdiff_t j = 1; 2 * j <= n; j++) {
        tw_fftw_twiddle z = multiply(line->before[j], x[j * stride], x[(n - j) * stride]);
        put(to, j, (tw_fftw_twiddle){z.re, -z.im});
    }
}

static void load_type_4(const tw_fftw_line *line, const number *x, ptrdiff_t stride,
                        number odd_sign, number *to) {
    ptrdiff_t n = line->length;
    if (n % 2 == 0) {
        for (ptrdiff_t j = 0; 2 * j < n; j++)
            put(to, j,
                multiply(line->before[j], x[2 * j * stride],
                         odd_sign * x[(n - 1 - 2 * j) * stride]));
        return;
    }
    for (ptrdiff_t j = 0; j < n; j++) {
        double value = 2 * j < n ? x[2 * j * stride] : -odd_sign * x[(2 * (n - j) - 1) * stride];
        put(to, j, (tw_fftw_twiddle){value * line->before[j].re, value * line->before[j].im});
    }
}

void PRIVATE_NAME(load_line)(const tw_fftw_line *line, const void *from, void *to,
                             ptrdiff_t stride) {
    const number *x = from;
    ptrdiff_t n = line->length;
    number odd_sign = line->kind >= TW_FFTW_RODFT00 ? -1 : 1;
    switch (line->kind) {
    case TW_FFTW_R2HC:
    case TW_FFTW_DHT:
        for (ptrdiff_t j = 0; j < n; j++)
            ((number *)to)[j] = x[j * stride];
        break;
    case TW_FFTW_HC2R:
        load_half_complex(n, x, stride, to);
        break;
    case TW_FFTW_REDFT00:
        load_even_extension(n, x, stride, to);
        break;
    case TW_FFTW_RODFT00:
        load_odd_extension(n, x, stride, to);
        break;
    case TW_FFTW_REDFT10:
    case TW_FFTW_RODFT10:
        load_type_2(n, x, stride, odd_sign, to);
        break;
    case TW_FFTW_REDFT01:
        load_type_3(line, x, stride, to);
        break;
    case TW_FFTW_RODFT01:
        load_type_3(line, x + (n - 1) * stride, -stride, to);
        break;
    case TW_FFTW_REDFT11:
    case TW_FFTW_RODFT11:
        load_type_4(line, x, stride, odd_sign, to);
        break;
    }
}

static void store_every(ptrdiff_t n, const number *from, ptrdiff_t step, number *y,
                        ptrdiff_t stride) {
    for (ptrdiff_t k = 0; k < n; k++)
        y[k * stride] = from[k * step];
}

static void store_half_complex(ptrdiff_t n, const number *from, number *y, ptrdiff_t stride) {
    store_every(n / 2 + 1, from, 2, y, stride);
    for (ptrdiff_t k = 1; 2 * k < n; k++)
        y[(n - k) * stride] = from[2 * k + 1];
}

static void store_hartley(ptrdiff_t n, const number *from, number *y, ptrdiff_t stride) {
    y[0] = from[0];
    for (ptrdiff_t k = 1; 2 * k <= n; k++) {
        y[k * stride] = from[2 * k] - from[2 * k + 1];
        y[(n - k) * stride] = from[2 * k] + from[2 * k + 1];
    }
}

static void store_type_2(const tw_fftw_line *line, const number *from, number *y,
                         ptrdiff_t stride) {
    ptrdiff_t n = line->length;
    y[0] = 2 * from[0];
    for (ptrdiff_t k = 1; 2 * k <= n; k++) {
        tw_fftw_twiddle z = multiply(line->after[k], from[2 * k], from[2 * k + 1]);
        y[(n - k) * stride] = (number)(-2 * z.im);
        y[k * stride] = (number)(2 * z.re);
    }
}

static void store_type_3(ptrdiff_t n, const number *from, number odd_sign, number *y,
                         ptrdiff_t stride) {
    for (ptrdiff_t k = 0; 2 * k < n; k++)
        y[2 * k * stride] = from[k];
    for (ptrdiff_t k = 0; 2 * k + 1 < n; k++)
        y[(2 * k + 1) * stride] = odd_sign * from[n - 1 - k];
}

static void store_type_4(const tw_fftw_line *line, const number *from, number *y,
                         ptrdiff_t stride) {
    ptrdiff_t n = line->length;
    if (n % 2) {
        for (ptrdiff_t k = 0; k < n; k++)
            y[k * stride] = (number)(2 * multiply(line->after[k], from[2 * k], from[2 * k + 1]).re);
        return;
    }
    for (ptrdiff_t k = 0; 2 * k < n; k++) {
        tw_fftw_twiddle z = multiply(line->after[k], from[2 * k], from[2 * k + 1]);
        y[2 * k * stride] = (number)(2 * z.re);
        y[(n - 1 - 2 * k) * stride] = (number)(-2 * z.im);
    }
}

void PRIVATE_NAME(store_line)(const tw_fftw_line *line, const void *from, void *to,
                              ptrdiff_t stride) {
    number *y = to;
    ptrdiff_t n = line->length;
    switch (line->kind) {
    case TW_FFTW_R2HC:
        store_half_complex(n, from, y, stride);
        break;
    case TW_FFTW_HC2R:
        store_every(n, from, 1, y, stride);
        break;
    case TW_FFTW_DHT:
        store_hartley(n, from, y, stride);
        break;
    case TW_FFTW_REDFT00:
        store_every(n, from, 2, y, stride);
        break;
    case TW_FFTW_RODFT00: /* The imaginary parts, from bin 1 on. */
        store_every(n, (const number *)from + 3, 2, y, stride);
        break;
    case TW_FFTW_REDFT10:
        store_type_2(line, from, y, stride);
        break;
    case TW_FFTW_RODFT10:
        store_type_2(line, from, y + (n - 1) * stride, -stride);
        break;
    case TW_FFTW_REDFT01:
        store_type_3(n, from, 1, y, stride);
        break;
    case TW_FFTW_RODFT01:
        store_type_3(n, from, -1, y, stride);
        break;
    case TW_FFTW_REDFT11:
        store_type_4(line, from, y, stride);
        break;
    case TW_FFTW_RODFT11:
        store_type_4(line, from, y + (n - 1) * stride, -stride);
        break;
    }
}
