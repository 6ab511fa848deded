/* Compiled once per instruction set. */
#include "radio/power/kernels.h"

#include <string.h>

#include "fft/scrambled/end_templates.h"
#include "radio/filterbank/unpack.h"
#include "simd/shuffles.h"
#include "twite/spectrometer.h"

#define DEFINE_ENTRY(name, legs, ...)                                                              \
    static void name(const tw_fft_entry *entry) {                                                  \
        entry_template(legs, (entry_loads){__VA_ARGS__}, entry);                                   \
    }

#define DEFINE_KINDS(name, real, ...)                                                              \
    DEFINE_ENTRY(name##_few, TW_FFT_FEW_GROUPS << (real), __VA_ARGS__)                             \
    DEFINE_ENTRY(name##_many, RADIX << (real), __VA_ARGS__)                                        \
    DEFINE_ENTRY(name##_3, 3, __VA_ARGS__)                                                         \
    DEFINE_ENTRY(name##_5, 5, __VA_ARGS__)                                                         \
    DEFINE_ENTRY(name##_7, 7, __VA_ARGS__)

#define READER(type, bytes, windowed)                                                              \
    (sample_reader) {                                                                              \
        unpack_real_##type, unpack_complex_##type, bytes, windowed                                 \
    }

/* Instantiates every template for one sample_reader. */
#define DEFINE_ENTRIES(name, type, bytes, windowed)                                                \
    INLINE vec name##_real(const void *source, size_t leg) {                                       \
        return read_real_leg(READER(type, bytes, windowed), source, leg);                          \
    }                                                                                              \
    INLINE cvec name##_complex(const void *source, size_t leg) {                                   \
        return read_complex_leg(READER(type, bytes, windowed), source, leg);                       \
    }                                                                                              \
    DEFINE_KINDS(name##_complex, 0, NULL, name##_complex, POINT *(bytes), windowed)                \
    DEFINE_KINDS(name##_real, 1, name##_real, NULL, POINT / 2 * (bytes), windowed)                 \
    static void name##_gather(const char *const *frames, size_t values, const float *window,       \
                              size_t run_bits, float *points) {                                    \
        gather_template(READER(type, bytes, windowed), frames, values, window, run_bits, points);  \
    }

#define KINDS(name)                                                                                \
    { name##_few, name##_many, name##_3, name##_5, name##_7 }
#define ENTRIES(name)                                                                              \
    { {KINDS(name##_complex), KINDS(name##_real)}, name##_gather }

DEFINE_ENTRIES(i8, i8, 1, false)
DEFINE_ENTRIES(u8, u8, 1, false)
DEFINE_ENTRIES(i16, i16, 2, false)
DEFINE_ENTRIES(f32, f32, 4, false)
DEFINE_ENTRIES(windowed_i8, i8, 1, true)
DEFINE_ENTRIES(windowed_u8, u8, 1, true)
DEFINE_ENTRIES(windowed_i16, i16, 2, true)
DEFINE_ENTRIES(windowed_f32, f32, 4, true)

/* What an exit does. Every field is a compile-time constant. */
typedef struct detection {
    tw_pairing pairing;
    bool squares, far;
} detection;

/* Sums lie in the order of their use, yet the hardware does not fetch them in time. */
INLINE void fetch_ahead(bool far, const float *place, size_t vector) {
    enum { AHEAD_BYTES = 8 << 10 };
    if (far && vector * sizeof(vec) % TW_CACHE_LINE == 0)
        tw_prefetch_line((uintptr_t)place + AHEAD_BYTES);
}

/* Adds a b + c d. */
INLINE void add_products(float *sums, vec a, vec b, vec c, vec d) {
    vec_store(sums, vec_fma(c, d, vec_fma(a, b, vec_load(sums))));
}

/* `leg` only tells which vectors start a cache line. */
INLINE void add_bins(detection is, const tw_power_target *to, size_t index, size_t leg, cvec x) {
    size_t at = index * LANES;
    fetch_ahead(is.far, to->sums + at, leg);
    if (is.squares) {
        vec power = vec_fma(x.im, x.im, vec_mul(x.re, x.re));
        vec scaled = vec_mul(power, vec_set(to->square_scale));
        fetch_ahead(is.far, to->squares + at, leg);
        vec_store(to->sums + at, vec_add(power, vec_load(to->sums + at)));
        vec_store(to->squares + at, vec_fma(scaled, scaled, vec_load(to->squares + at)));
    } else {
        add_products(to->sums + at, x.re, x.re, x.im, x.im);
    }
    if (is.pairing == TW_AS_P)
        cvec_store(to->held + 2 * at, x);
    if (is.pairing == TW_AS_Q) {
        cvec p = cvec_load(to->held + 2 * at);
        float *imaginary = to->imaginary_sums + at;
        fetch_ahead(is.far, to->real_sums + at, leg);
        fetch_ahead(is.far, imaginary, leg);
        add_products(to->real_sums + at, p.re, x.re, p.im, x.im);
        vec_store(imaginary, vec_fnma(p.re, x.im, vec_fma(p.im, x.re, vec_load(imaginary))));
    }
}

/* The target is copied, or each store of a vector could have changed it. */
#define DEFINE_EXIT(name, load)                                                                    \
    static void name##_##load(const float *data, size_t runs, const float *twiddles,               \
                              const void *context, size_t first, tw_prefetch *prefetch) {          \
        const tw_power_target own = *(const tw_power_target *)context;                             \
        exit_template(load_##load, store_##name, data, runs, twiddles, (exit_target){&own, first}, \
                      prefetch);                                                                   \
    }

#define DEFINE_EXITS(name, ...)                                                                    \
    INLINE void store_##name(void *target, size_t leg, cvec x) {                                   \
        const exit_target *to = target;                                                            \
        add_bins((detection){__VA_ARGS__}, to->context, to->first + leg, leg, x);                  \
    }                                                                                              \
    DEFINE_EXIT(name, twiddled)                                                                    \
    DEFINE_EXIT(name, twisted)                                                                     \
    DEFINE_EXIT(name, from_leaf)

#define EXITS(name)                                                                                \
    { name##_twiddled, name##_twisted, name##_from_leaf }

DEFINE_EXITS(power, TW_ALONE, false, false)
DEFINE_EXITS(far_power, TW_ALONE, false, true)
DEFINE_EXITS(squares, TW_ALONE, true, true)
DEFINE_EXITS(p_power, TW_AS_P, false, true)
DEFINE_EXITS(p_squares, TW_AS_P, true, true)
DEFINE_EXITS(q_power, TW_AS_Q, false, true)
DEFINE_EXITS(q_squares, TW_AS_Q, true, true)

/* Real frames ride in lanes as half as many complex samples, z. With m the mirror image of bin k
 * and w its root, 2 X[k] = (Z[k] + conj Z[m]) - i w (Z[k] - conj Z[m]). */
INLINE cvec real_bin(const float *points, const tw_channel_source *source) {
    cvec z = cvec_load(points + source->offset);
    cvec mirror = cvec_load(points + source->mirror);
    cvec even = {vec_add(z.re, mirror.re), vec_sub(z.im, mirror.im)};
    cvec odd = {vec_add(z.im, mirror.im), vec_sub(mirror.re, z.re)};
    cvec root = cvec_set(source->root);
    return (cvec){vec_fnma(root.im, odd.im, vec_fma(root.re, odd.re, even.re)),
                  vec_fma(root.im, odd.re, vec_fma(root.re, odd.im, even.im))};
}

INLINE void detect(bool real, const float *points, const tw_channel_source *sources,
                   size_t channels, float *const *sums, size_t frames) {
    vec scale = vec_set(real ? 0.25F : 1.0F);
    bool one_target = frames == LANES;
    for (size_t frame = 1; frame < frames; frame++)
        one_target = one_target && sums[frame] == sums[0];
    for (size_t first = 0; first < channels; first += LANES) {
        vec powers[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++) {
            const tw_channel_source *source = sources + first + i;
            cvec x = real ? real_bin(points, source) : cvec_load(points + source->offset);
            powers[i] = vec_fma(x.im, x.im, vec_mul(x.re, x.re));
        }
        vec_transpose(powers);
        if (one_target) {
            /* The same additions as below, without a trip through memory between them. */
            vec sum = vec_load(sums[0] + first);
            UNROLL
            for (size_t frame = 0; frame < LANES; frame++)
                sum = vec_fma(scale, powers[frame], sum);
            vec_store(sums[0] + first, sum);
            continue;
        }
        UNROLL
        for (size_t frame = 0; frame < LANES; frame++) {
            if (frame < frames) {
                float *sum = sums[frame] + first;
                vec_store(sum, vec_fma(scale, powers[frame], vec_load(sum)));
            }
        }
    }
}

static void detect_complex(const float *points, const tw_channel_source *sources, size_t channels,
                           float *const *sums, size_t frames) {
    detect(false, points, sources, channels, sums, frames);
}

static void detect_real(const float *points, const tw_channel_source *sources, size_t channels,
                        float *const *sums, size_t frames) {
    detect(true, points, sources, channels, sums, frames);
}

INLINE void detect_all(bool real, const float *points, const tw_channel_source *sources,
                       size_t channels, const tw_power_target *targets, size_t frames) {
    vec scale = vec_set(real ? 0.5F : 1.0F);
    for (size_t first = 0; first < channels; first += LANES) {
        vec parts[2][LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++) {
            const tw_channel_source *source = sources + first + i;
            cvec x = real ? real_bin(points, source) : cvec_load(points + source->offset);
            parts[0][i] = vec_mul(x.re, scale);
            parts[1][i] = vec_mul(x.im, scale);
        }
        vec_transpose(parts[0]);
        vec_transpose(parts[1]);
        for (size_t frame = 0; frame < frames; frame++) {
            const tw_power_target *to = &targets[frame];
            add_bins((detection){tw_pairing_of(to), to->squares != NULL, false}, to, first / LANES,
                     0, (cvec){parts[0][frame], parts[1][frame]});
        }
    }
}

static void detect_all_complex(const float *points, const tw_channel_source *sources,
                               size_t channels, const tw_power_target *targets, size_t frames) {
    detect_all(false, points, sources, channels, targets, frames);
}

static void detect_all_real(const float *points, const tw_channel_source *sources, size_t channels,
                            const tw_power_target *targets, size_t frames) {
    detect_all(true, points, sources, channels, targets, frames);
}

static void order_tiles(const float *sums, const uint32_t *places, const uint32_t *starts,
                        size_t tiles, bool skips_first, float *values) {
    for (; tiles > 0; tiles--, starts += LANES) {
        const uint32_t *later = places + starts[tw_min(tiles - 1, 4) * LANES];
        vec tile[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            tw_prefetch_line((uintptr_t)&sums[later[i]]);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            tile[i] = vec_read(sums + places[*starts + (i ? i : skips_first)]);
        vec_transpose(tile);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            vec_write(values + starts[i], tile[i]);
    }
}

/* The compiler vectorises the plain loops from here on. */

INLINE float power_of(const float *pair) {
    return pair[0] * pair[0] + pair[1] * pair[1];
}

INLINE void add_power_rows(const float *restrict pairs, size_t frames, size_t channels,
                           float *restrict sums) {
    for (; frames > 0; frames--, pairs += 2 * channels) {
        for (size_t i = 0; i < channels; i++)
            sums[i] += power_of(pairs + 2 * i);
    }
}

/* As a constant, one channel keeps its sum in a register. */
static void add_powers(const float *pairs, size_t frames, size_t channels, float *sums) {
    if (channels == 1)
        add_power_rows(pairs, frames, 1, sums);
    else
        add_power_rows(pairs, frames, channels, sums);
}

static void add_squared_powers(const float *restrict pairs, size_t frames, size_t channels,
                               double *restrict sums) {
    for (; frames > 0; frames--, pairs += 2 * channels) {
        for (size_t i = 0; i < channels; i++) {
            double power = (double)power_of(pairs + 2 * i);
            sums[i] += power * power;
        }
    }
}

INLINE void add_cross_rows(const float *restrict p, const float *restrict q, size_t frames,
                           size_t channels, float *restrict real_sums,
                           float *restrict imaginary_sums) {
    for (; frames > 0; frames--, p += 2 * channels, q += 2 * channels) {
        for (size_t i = 0; i < channels; i++) {
            real_sums[i] += p[2 * i] * q[2 * i] + p[2 * i + 1] * q[2 * i + 1];
            imaginary_sums[i] += p[2 * i + 1] * q[2 * i] - p[2 * i] * q[2 * i + 1];
        }
    }
}

static void add_cross_products(const float *p, const float *q, size_t frames, size_t channels,
                               float *real_sums, float *imaginary_sums) {
    if (channels == 1)
        add_cross_rows(p, q, frames, 1, real_sums, imaginary_sums);
    else
        add_cross_rows(p, q, frames, channels, real_sums, imaginary_sums);
}

static void drain(float *restrict sums, double *restrict totals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        totals[i] += (double)sums[i];
        sums[i] = 0;
    }
}

static void scale_totals(double *restrict totals, double scale, float *restrict means,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        means[i] = (float)(totals[i] * scale);
        totals[i] = 0;
    }
}

static void scale_sums(float *sums, double scale, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] = (float)((double)sums[i] * scale);
}

const tw_power_kernels ISA_NAME(tw_power_kernels) = {
    .entries = {[TWITE_SAMPLE_I8] = {ENTRIES(i8), ENTRIES(windowed_i8)},
                [TWITE_SAMPLE_U8] = {ENTRIES(u8), ENTRIES(windowed_u8)},
                [TWITE_SAMPLE_I16] = {ENTRIES(i16), ENTRIES(windowed_i16)},
                [TWITE_SAMPLE_F32] = {ENTRIES(f32), ENTRIES(windowed_f32)}},
    .exits = {[TW_ALONE] = {EXITS(power), EXITS(squares)},
              [TW_AS_P] = {EXITS(p_power), EXITS(p_squares)},
              [TW_AS_Q] = {EXITS(q_power), EXITS(q_squares)}},
    .far_exits = EXITS(far_power),
    .detect = {detect_complex, detect_real},
    .detect_all = {detect_all_complex, detect_all_real},
    .add_powers = add_powers,
    .add_squared_powers = add_squared_powers,
    .add_cross_products = add_cross_products,
    .order_tiles = order_tiles,
    .drain = drain,
    .scale_totals = scale_totals,
    .scale_sums = scale_sums,
};
