/* Templates for the kernels that ends.h describes. */
#ifndef TW_FFT_SCRAMBLED_END_TEMPLATES_H
#define TW_FFT_SCRAMBLED_END_TEMPLATES_H

#include "fft/scrambled/ends.h"
#include "fft/scrambled/legs.h"

/* How an entry reads its input. Every field is a compile-time constant. */
typedef struct sample_reader {
    vec (*unpack_real)(const void *samples); /* These turn LANES samples into floats. */
    cvec (*unpack_complex)(const void *samples);
    size_t number_bytes;
    bool windowed;
} sample_reader;

typedef struct sample_source {
    const char *samples;
    size_t leg_bytes;
    const float *window;
} sample_source;

typedef struct fold_target {
    leg_target groups;
    float *even_sums, *odd_sums;
} fold_target;

INLINE vec weigh(sample_reader reader, vec x, const float *window, size_t vector) {
    return reader.windowed ? vec_mul(x, vec_load(window + vector * LANES)) : x;
}

INLINE vec read_real_leg(sample_reader reader, const sample_source *from, size_t leg) {
    return weigh(reader, reader.unpack_real(from->samples + leg * from->leg_bytes), from->window,
                 leg);
}

INLINE cvec read_complex_leg(sample_reader reader, const sample_source *from, size_t leg) {
    cvec x = reader.unpack_complex(from->samples + leg * from->leg_bytes);
    return (cvec){weigh(reader, x.re, from->window, leg), weigh(reader, x.im, from->window, leg)};
}

INLINE void store_folding(void *target, size_t leg, cvec value) {
    fold_target *to = target;
    if (leg == 0) {
        vec_store(to->even_sums, value.re);
        vec_store(to->odd_sums, value.im);
    } else {
        store_plain(&to->groups, leg - 1, value);
    }
}

/* A tw_fft_entry_fn that makes `groups` groups. It has one of the two loads, which take a
 * sample_source; the other is NULL. */
INLINE void entry_template(size_t groups, load_real_fn *load_real, load_fn *load_complex,
                           bool windowed, const tw_fft_entry *arguments, tw_prefetch *prefetch) {
    const tw_fft_entry entry = *arguments;
    size_t legs = load_real ? 2 * groups : groups;
    sample_source from = {entry.samples, entry.leg_bytes, entry.window};
    tw_prefetch ahead = *prefetch;
    for (size_t q = 0; q < entry.butterflies; q++) {
        tw_prefetch_step(&ahead);
        leg_target to = {entry.groups + (q + (q >> entry.run_bits)) * POINT, entry.group_pitch};
        if (load_real) {
            float *even_sums = entry.folded + q * entry.folded_pitch;
            float *odd_sums = even_sums + entry.odd_offset;
            real_butterfly(legs, load_real, &from, store_folding,
                           &(fold_target){to, even_sums, odd_sums});
        } else {
            butterfly(legs, load_complex, &from, store_plain, &to);
        }
        from.samples += entry.step_bytes;
        if (windowed)
            from.window += legs * LANES;
    }
    prefetch->next = ahead.next;
}

/* What an exit's store is given. */
typedef struct exit_target {
    const void *context;
    size_t first; /* The run's first result. */
} exit_target;

/* A tw_fft_exit_fn. `load` is load_twiddled, or load_twisted for a twiddle for each lane. */
INLINE void exit_template(load_fn *load, store_fn *store, const float *data, size_t runs,
                          const float *twiddles, exit_target to, tw_prefetch *prefetch) {
    size_t twiddle_size = load == load_twisted ? POINT : 2;
    tw_prefetch ahead = *prefetch;
    for (size_t run = 0; run < runs; run++) {
        tw_prefetch_step(&ahead);
        butterfly(RADIX, load, &(leg_source){data, POINT, twiddles}, store, &to);
        data += RUN;
        twiddles += (RADIX - 1) * twiddle_size;
        to.first += RADIX;
    }
    prefetch->next = ahead.next;
}

/* A tw_fft_gather_fn. */
INLINE void gather_template(sample_reader reader, const char *const *frames, size_t values,
                            const float *window, float *points) {
    for (size_t first = 0; first < values; first += LANES) {
        vec tile[LANES];
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            vec numbers = reader.unpack_real(frames[lane] + first * reader.number_bytes);
            tile[lane] = weigh(reader, numbers, window, first / LANES);
        }
        vec_transpose(tile);
        float *to = points + (first / 2 + first / 2 / RADIX) * POINT;
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            vec_store(to + i * LANES, tile[i]);
    }
}

#endif
