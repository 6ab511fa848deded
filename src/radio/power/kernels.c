/* Compiled once per instruction set. */
#include "radio/power/kernels.h"

#include <string.h>

#include "fft/scrambled/end_templates.h"
#include "fft/scrambled/two_pass.h"
#include "radio/filterbank/unpack.h"
#include "simd/shuffles.h"
#include "twite/spectrometer.h"

#define DEFINE_ENTRY(name, groups, load_real, load_complex, windowed)                              \
    static void name(const tw_fft_entry *entry, tw_prefetch *prefetch) {                           \
        entry_template(groups, load_real, load_complex, windowed, entry, prefetch);                \
    }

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
    DEFINE_ENTRY(name##_complex_few, TW_TWO_PASS_FEW_GROUPS, NULL, name##_complex, windowed)       \
    DEFINE_ENTRY(name##_complex_many, RADIX, NULL, name##_complex, windowed)                       \
    DEFINE_ENTRY(name##_real_few, TW_TWO_PASS_FEW_GROUPS, name##_real, NULL, windowed)             \
    DEFINE_ENTRY(name##_real_many, RADIX, name##_real, NULL, windowed)                             \
    static void name##_gather(const char *const *frames, size_t values, const float *window,       \
                              float *points) {                                                     \
        gather_template(READER(type, bytes, windowed), frames, values, window, points);            \
    }

#define ENTRIES(name)                                                                              \
    {                                                                                              \
        {{name##_complex_few, name##_complex_many}, {name##_real_few, name##_real_many}},          \
            name##_gather                                                                          \
    }

DEFINE_ENTRIES(i8, i8, 1, false)
DEFINE_ENTRIES(u8, u8, 1, false)
DEFINE_ENTRIES(i16, i16, 2, false)
DEFINE_ENTRIES(f32, f32, 4, false)
DEFINE_ENTRIES(windowed_i8, i8, 1, true)
DEFINE_ENTRIES(windowed_u8, u8, 1, true)
DEFINE_ENTRIES(windowed_i16, i16, 2, true)
DEFINE_ENTRIES(windowed_f32, f32, 4, true)

INLINE void store_added_power(void *target, size_t leg, cvec x) {
    float *sums = (float *)target + leg * LANES;
    vec_store(sums, vec_fma(x.im, x.im, vec_fma(x.re, x.re, vec_load(sums))));
}

/* The sums lie in the order of their use, yet the hardware does not fetch them in time. */
INLINE void store_far_power(void *target, size_t leg, cvec x) {
    enum { AHEAD_BYTES = 16 << 10 };
    if (leg * sizeof(vec) % TW_CACHE_LINE == 0)
        tw_prefetch_line((uintptr_t)target + leg * sizeof(vec) + AHEAD_BYTES);
    store_added_power(target, leg, x);
}

static void add_far_power(const float *data, size_t runs, const float *twiddles, float *sums,
                          tw_prefetch *prefetch) {
    exit_template(load_twiddled, store_far_power, LANES, data, runs, twiddles, sums, prefetch);
}

static void add_power(const float *data, size_t runs, const float *twiddles, float *sums,
                      tw_prefetch *prefetch) {
    exit_template(load_twiddled, store_added_power, LANES, data, runs, twiddles, sums, prefetch);
}

static void add_twisted_power(const float *data, size_t runs, const float *twists, float *sums,
                              tw_prefetch *prefetch) {
    exit_template(load_twisted, store_added_power, LANES, data, runs, twists, sums, prefetch);
}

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
    .add_power = {add_power, add_twisted_power},
    .add_far_power = add_far_power,
    .detect = {detect_complex, detect_real},
    .add_powers = add_powers,
    .add_squared_powers = add_squared_powers,
    .add_cross_products = add_cross_products,
    .drain = drain,
    .scale_totals = scale_totals,
    .scale_sums = scale_sums,
};
