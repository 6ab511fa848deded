/* Before and after a complex transform of POINTS in `work`. A work item is one element of one row.
 *
 * The table has the scale, and then for PACKED rows exp(-i pi k / POINTS) for each bin k. Those are
 * real rows of an even length, which are transformed as half as many complex numbers. */

typedef struct {
    REAL re, im;
} complex_number;

#define BINS (LENGTH / 2 + 1)
#define POINTS (PACKED ? LENGTH / 2 : LENGTH)
#define KEPT (REAL_SIGNAL && !INVERSE ? BINS : LENGTH)

#define ARGUMENTS                                                                                  \
    global const REAL *source, global complex_number *work, global REAL *target,                   \
        global const complex_number *table, ulong items

/* Only the real part of the first bin counts, and of the last of an even length. */
complex_number read_bin(global const REAL *source, size_t row, size_t bin) {
    global const REAL *pair = source + 2 * (row * BINS + bin);
    return (complex_number){pair[0], bin == 0 || 2 * bin == LENGTH ? 0 : pair[1]};
}

/* From elements k and POINTS - k: a bin from a packed transform, or the other way. */
complex_number untangle(complex_number own, complex_number mirror, complex_number turn) {
    complex_number even = {own.re + mirror.re, own.im - mirror.im};
    complex_number odd = {own.im + mirror.im, mirror.re - own.re};
    if (INVERSE)
        turn.re = -turn.re;
    return (complex_number){even.re + (odd.re * turn.re - odd.im * turn.im),
                            even.im + (odd.re * turn.im + odd.im * turn.re)};
}

kernel void spread(ARGUMENTS) {
    size_t item = get_global_id(0);
    if (item >= items)
        return;
    size_t i = item % POINTS;
    size_t row = item / POINTS;
    complex_number value = {0, 0};
    if (PACKED) {
        value = untangle(read_bin(source, row, i), read_bin(source, row, POINTS - i), table[1 + i]);
        value = (complex_number){value.re * table->re, value.im * table->re};
    } else if (REAL_SIGNAL && !INVERSE) {
        value.re = source[item];
    } else if (REAL_SIGNAL) {
        value = read_bin(source, row, i < BINS ? i : LENGTH - i);
        value.im = i < BINS ? value.im : -value.im;
    } else {
        value = ((global const complex_number *)source)[item];
    }
    work[item] = value;
}

kernel void collect(ARGUMENTS) {
    size_t item = get_global_id(0);
    if (item >= items)
        return;
    size_t i = item % KEPT;
    global const complex_number *row = work + item / KEPT * POINTS;
    complex_number value = row[i % POINTS];
    REAL scale = PACKED ? table->re / 2 : table->re;
    if (PACKED)
        value = untangle(value, row[(POINTS - i) % POINTS], table[1 + i]);
    if (REAL_SIGNAL && INVERSE) {
        target[item] = value.re * scale;
    } else {
        bool is_real = REAL_SIGNAL && (i == 0 || 2 * i == LENGTH);
        target[2 * item] = value.re * scale;
        target[2 * item + 1] = is_real ? 0 : value.im * scale;
    }
}
