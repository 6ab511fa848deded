/* Templates for the kernels that ends.h describes. */
#ifndef TW_FFT_SCRAMBLED_END_TEMPLATES_H
#define TW_FFT_SCRAMBLED_END_TEMPLATES_H

#include "core/integer.h"
#include "fft/scrambled/ends.h"
#include "fft/scrambled/legs.h"
#include "simd/shuffles.h"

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
    bool has_odd_sums;
} fold_target;

INLINE vec weigh(sample_reader reader, vec x, const float *window, size_t vector) {
    return reader.windowed ? vec_mul(x, vec_read(window + vector * LANES)) : x;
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
        if (to->has_odd_sums)
            vec_store(to->odd_sums, value.im);
    } else {
        store_plain(&to->groups, leg - 1, value);
    }
}

/* How an entry loads its legs from a sample_source. One of the two functions is NULL. Every field
 * is a compile-time constant. */
typedef struct entry_loads {
    load_real_fn *real;
    load_fn *pairs;
    size_t width; /* The bytes of LANES samples. */
    bool windowed;
} entry_loads;

/* Fetches a butterfly's share of the next pieces. All at once, they would stall the CPU. */
INLINE void fetch_share(size_t legs, size_t width, const tw_fft_entry *entry, size_t butterfly) {
    size_t piece_bytes = TW_FFT_PIECE_STEPS / LANES * width;
    size_t first = butterfly * legs * width;
    const char *share =
        entry->next + first / piece_bytes * entry->next_leg_bytes + first % piece_bytes;
    bool copies = width <= TW_FFT_MOST_COPIED_BYTES * LANES;
    UNROLL
    for (size_t i = 0; i < legs * width; i += sizeof(vec)) {
        const char *from = share + i / piece_bytes * entry->next_leg_bytes + i % piece_bytes;
        if (i % TW_CACHE_LINE == 0)
            tw_prefetch_line((uintptr_t)from + (copies ? piece_bytes : 0));
        if (copies)
            vec_write(entry->next_copy + first + i, vec_read(from));
    }
}

/* With `fetches_next`, it has the whole of a short frame, and brings the next into L1. */
INLINE void sweep_entry(size_t legs, entry_loads loads, tw_fft_entry entry, bool fetches_next) {
    sample_source from = {entry.samples, entry.leg_bytes, entry.window};
    size_t fetched = fetches_next ? legs * loads.width : 0;
    for (size_t q = 0; q < entry.butterflies; q++) {
        UNROLL
        for (size_t i = 0; i < fetched; i += TW_CACHE_LINE)
            __builtin_prefetch(entry.samples + (entry.butterflies + q) * fetched + i);
        leg_target to = {entry.groups + (q + (q >> entry.run_bits)) * POINT, entry.group_pitch};
        if (entry.next)
            fetch_share(legs, loads.width, &entry, q);
        if (loads.real) {
            float *sums = entry.folded + q * entry.folded_pitch;
            fold_target folding = {to, sums, sums + entry.odd_offset, legs % 2 == 0};
            if (legs % 2)
                real_odd_butterfly(legs, loads.real, &from, store_folding, &folding);
            else
                real_butterfly(legs, loads.real, &from, store_folding, &folding);
        } else {
            any_butterfly(legs, loads.pairs, &from, store_plain, &to);
        }
        from.samples += entry.step_bytes;
        if (loads.windowed)
            from.window += legs * LANES;
    }
}

/* Whether the entry has `butterflies` of them, whose legs lie end to end. */
INLINE bool is_dense(entry_loads loads, const tw_fft_entry *entry, size_t butterflies) {
    return entry->butterflies == butterflies && entry->leg_bytes == butterflies * loads.width &&
           entry->step_bytes == loads.width && entry->folded_pitch == LANES &&
           (butterflies - 1) >> entry->run_bits == 0;
}

INLINE void sweep_dense(size_t legs, entry_loads loads, tw_fft_entry entry, size_t butterflies) {
    bool is_piece = butterflies == TW_FFT_PIECE_STEPS / LANES;
    entry.butterflies = butterflies;
    entry.leg_bytes = butterflies * loads.width;
    entry.step_bytes = loads.width;
    entry.folded_pitch = LANES;
    entry.run_bits = tw_log2(butterflies);
    entry.next = is_piece ? entry.next : NULL;
    sweep_entry(legs, loads, entry, !is_piece);
}

/* A tw_fft_entry_fn. The most common shapes are compiled apart, with constant strides. */
INLINE void entry_template(size_t legs, entry_loads loads, const tw_fft_entry *arguments) {
    tw_fft_entry entry = *arguments;
    size_t groups = legs % 2 || LANES != RADIX ? 0 : loads.real ? legs / 2 : legs;
    size_t short_frame = groups == TW_FFT_FEW_GROUPS ? LANES : TW_FFT_SMALL_LEAF;
    if (groups == RADIX && is_dense(loads, &entry, TW_FFT_PIECE_STEPS / LANES)) {
        sweep_dense(legs, loads, entry, TW_FFT_PIECE_STEPS / LANES);
    } else if (groups && is_dense(loads, &entry, short_frame)) {
        sweep_dense(legs, loads, entry, short_frame);
    } else {
        entry.next = NULL;
        sweep_entry(legs, loads, entry, false);
    }
}

/* What an exit's store is given. */
typedef struct exit_target {
    const void *context;
    size_t first; /* The run's first result. */
} exit_target;

/* A tw_fft_exit_fn. `load` is load_twiddled, load_twisted or load_from_leaf. */
INLINE void exit_template(load_fn *load, store_fn *store, const float *data, size_t runs,
                          const float *twiddles, exit_target to, tw_prefetch *prefetch) {
    size_t twiddle_size = load == load_twiddled ? 2 : POINT;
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
                            const float *window, size_t run_bits, float *points) {
    for (size_t next = 0; next < values; next += LANES) {
        size_t first = tw_min(next, values - LANES);
        vec tile[LANES];
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            vec numbers = reader.unpack_real(frames[lane] + first * reader.number_bytes);
            tile[lane] = weigh(reader, numbers, reader.windowed ? window + first : NULL, 0);
        }
        vec_transpose(tile);
        float *to = points + (first / 2 + (first / 2 >> run_bits)) * POINT;
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            vec_store(to + i * LANES, tile[i]);
    }
}

#endif
