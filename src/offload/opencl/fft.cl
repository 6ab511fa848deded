/* Around a complex transform in `work`. A work item is one element of one row. */

typedef struct {
    REAL re, im;
} complex_number;

#define BINS (LENGTH / 2 + 1)

kernel void spread(global const REAL *source, global complex_number *work, global REAL *target,
                   global const REAL *unused) {
    size_t i = get_global_id(0);
    size_t row = get_global_id(1);
    complex_number value = {0, 0};
    if (REAL_SIGNAL && !INVERSE) {
        value.re = source[row * LENGTH + i];
    } else if (REAL_SIGNAL) {
        size_t bin = i < BINS ? i : LENGTH - i;
        global const REAL *pair = source + 2 * (row * BINS + bin);
        value.re = pair[0];
        if (bin != 0 && 2 * bin != LENGTH)
            value.im = i < BINS ? pair[1] : -pair[1];
    } else {
        value = ((global const complex_number *)source)[row * LENGTH + i];
    }
    work[row * LENGTH + i] = value;
}

kernel void collect(global const REAL *source, global const complex_number *work,
                    global REAL *target, global const REAL *scale) {
    size_t i = get_global_id(0);
    size_t row = get_global_id(1);
    complex_number value = work[row * LENGTH + i];
    size_t place = row * get_global_size(0) + i;
    if (REAL_SIGNAL && INVERSE) {
        target[place] = value.re * *scale;
    } else {
        bool is_real = REAL_SIGNAL && (i == 0 || 2 * i == LENGTH);
        target[2 * place] = value.re * *scale;
        target[2 * place + 1] = is_real ? 0 : value.im * *scale;
    }
}
