/* Compiled once per instruction set. */
#include "radio/filterbank/filter_kernels.h"

#include "core/prefetch.h"
#include "radio/filterbank/unpack.h"
#include "simd/q15.h"
#include "simd/shuffles.h"

enum { VECTORS = TW_FILTER_SEGMENT / LANES, Q_VECTORS = TW_FILTER_SEGMENT / Q_LANES };

INLINE void prefetch_segment(const char *segment, size_t number_bytes) {
    UNROLL
    for (size_t i = 0; i < number_bytes; i++)
        __builtin_prefetch(segment + i * TW_CACHE_LINE);
}

INLINE void to_floats(vec (*unpack)(const void *), size_t bytes, bool lines, tw_filter_pass pass) {
    const float *weights = pass.weights;
    vec positions[VECTORS];
    UNROLL
    for (size_t i = 0; i < VECTORS; i++)
        positions[i] = lines ? vec_read(pass.positions + i * LANES) : vec_set(0);
    for (; pass.segments > 0; pass.segments--) {
        if (lines)
            tw_prefetch_line((uintptr_t)weights + pass.weights_ahead);
        vec sums[VECTORS];
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            sums[i] = vec_set(0);
        for (size_t tap = 0; tap < pass.tap_count; tap++) {
            const char *segment = pass.taps[tap] + pass.offset;
            if (lines)
                prefetch_segment(segment + pass.ahead, bytes);
            UNROLL
            for (size_t i = 0; i < VECTORS; i++) {
                vec weight = lines ? vec_fma(vec_set(weights[1]), positions[i], vec_set(weights[0]))
                                   : vec_read(weights + i * LANES);
                sums[i] = vec_fma(unpack(segment + i * LANES * bytes), weight, sums[i]);
            }
            weights += lines ? 2 : TW_FILTER_SEGMENT;
        }
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            vec_write(pass.output + i * sizeof(vec), sums[i]);
        pass.offset += pass.pitch;
        pass.output += pass.output_pitch;
    }
}

/* Adds `taps` taps to two vectors of each frame, which makes chains enough to hide an FMA's
 * latency. */
INLINE void add_taps(size_t taps, const float *blocks, const float *weights,
                     vec sums[TW_FILTER_FRAMES][2]) {
    vec own[2][2];
    UNROLL
    for (size_t i = 0; i < 2 * taps; i++)
        own[i / 2][i % 2] = vec_pin(vec_read(weights + i / 2 * TW_FILTER_SEGMENT + i % 2 * LANES));
    UNROLL
    for (size_t i = 0; i < 2 * (taps + TW_FILTER_FRAMES - 1); i++) {
        size_t block = i / 2;
        vec samples = vec_pin(vec_load(blocks + block * TW_FILTER_SEGMENT + i % 2 * LANES));
        UNROLL
        for (size_t tap = 0; tap < taps; tap++) {
            if (tap <= block && block - tap < TW_FILTER_FRAMES)
                sums[block - tap][i % 2] =
                    vec_fma(samples, own[tap][i % 2], sums[block - tap][i % 2]);
        }
    }
}

INLINE void weigh_segment(const tw_filter_pass *pass, const float *blocks, const float *weights) {
    KEEP_LOOP
    for (size_t i = 0; i < TW_FILTER_SEGMENT; i += (size_t)2 * LANES) {
        vec sums[TW_FILTER_FRAMES][2] = {0};
        size_t at = i;
        for (size_t pairs = pass->tap_count / 2; pairs > 0;
             pairs--, at += (size_t)2 * TW_FILTER_SEGMENT) {
            __builtin_prefetch(weights + at + pass->tap_count * TW_FILTER_SEGMENT);
            __builtin_prefetch(weights + at + (pass->tap_count + 1) * TW_FILTER_SEGMENT);
            add_taps(2, blocks + at, weights + at, sums);
        }
        if (pass->tap_count % 2)
            add_taps(1, blocks + at, weights + at, sums);
        UNROLL
        for (size_t j = 0; j < (size_t)2 * TW_FILTER_FRAMES; j++)
            vec_write(pass->output + j / 2 * pass->frame_pitch +
                          (i + j % 2 * LANES) * sizeof(float),
                      sums[j / 2][j % 2]);
    }
}

INLINE void frames_to_floats(vec (*unpack)(const void *), size_t bytes, tw_filter_pass pass) {
    const float *weights = pass.weights;
    _Alignas(
        vec) float blocks[(TWITE_SPECTROMETER_MAX_TAPS + TW_FILTER_FRAMES) * TW_FILTER_SEGMENT];
    for (; pass.segments > 0; pass.segments--) {
        for (size_t block = 0; block < pass.tap_count + TW_FILTER_FRAMES - 1; block++) {
            const char *segment = pass.taps[block] + pass.offset;
            prefetch_segment(segment + pass.pitch, bytes);
            UNROLL
            for (size_t i = 0; i < TW_FILTER_SEGMENT; i += LANES)
                vec_store(blocks + block * TW_FILTER_SEGMENT + i, unpack(segment + i * bytes));
        }
        weigh_segment(&pass, blocks, weights);
        weights += pass.tap_count * TW_FILTER_SEGMENT;
        pass.offset += pass.pitch;
        pass.output += pass.output_pitch;
    }
}

/* Samples times `up`, which is even for unsigned bytes. */
INLINE qvec read_raised(twite_sample_type type, const char *from, qvec up) {
    if (type == TWITE_SAMPLE_I16)
        return q_mul_low(q_read(from), up);
    if (type == TWITE_SAMPLE_I8)
        return q_mul_low(q_read_i8(from), up);
    return q_mul_low(q_sub(q_read_u8(from) << 1, q_set(UINT8_MAX)), (qvec)((qbits)up >> 1));
}

INLINE void to_fixed(twite_sample_type type, bool steps, tw_filter_pass pass) {
    const char *weights = pass.weights;
    size_t bytes = tw_number_bytes(type);
    qvec up = q_set(1 << pass.shift);
    for (; pass.segments > 0; pass.segments--) {
        qvec sums[Q_VECTORS];
        UNROLL
        for (size_t i = 0; i < Q_VECTORS; i++)
            sums[i] = q_set(0);
        for (size_t tap = 0; tap < pass.tap_count; tap++) {
            const char *segment = pass.taps[tap] + pass.offset;
            if (steps)
                prefetch_segment(segment + pass.ahead, bytes);
            uint32_t twice = 0;
            memcpy(&twice, weights, sizeof twice);
            UNROLL
            for (size_t i = 0; i < Q_VECTORS; i++)
                sums[i] = q_add(sums[i], q_mul(read_raised(type, segment + i * Q_LANES * bytes, up),
                                               steps ? q_set_twice(twice)
                                                     : q_read(weights + i * sizeof(qvec))));
            weights += steps ? sizeof twice : TW_FILTER_SEGMENT * sizeof(int16_t);
        }
        UNROLL
        for (size_t i = 0; i < Q_VECTORS; i++)
            q_write(pass.output + i * sizeof(qvec), sums[i]);
        pass.offset += pass.pitch;
        pass.output += pass.output_pitch;
    }
}

INLINE unsigned find_peak(twite_sample_type type, tw_filter_pass pass) {
    size_t bytes = tw_number_bytes(type);
    qvec flip = q_set(type == TWITE_SAMPLE_U8 ? 0x8080 : 0);
    qvec peak = q_set(0);
    /* Backwards, so that the filter starts with what the caches have kept. */
    for (size_t left = pass.segments; left-- > 0;) {
        for (size_t tap = 0; tap < pass.tap_count; tap++) {
            const char *segment = pass.taps[tap] + pass.offset + left * pass.pitch;
            UNROLL
            for (size_t i = 0; i < TW_FILTER_SEGMENT * bytes; i += sizeof(qvec))
                peak = bytes == 1 ? q_peak_bytes(peak, q_read(segment + i) ^ flip)
                                  : q_max_unsigned(peak, q_magnitude(q_read(segment + i)));
        }
    }
    if (bytes == 1)
        peak = q_max_unsigned((qvec)((qbits)peak >> 8), peak & 0xFF);
    uint16_t lanes[Q_LANES];
    memcpy(lanes, &peak, sizeof lanes);
    uint16_t most = 0;
    for (size_t i = 0; i < Q_LANES; i++)
        most = lanes[i] > most ? lanes[i] : most;
    return (unsigned)most + (type == TWITE_SAMPLE_U8);
}

#define DEFINE_FLOATS(name, bytes)                                                                 \
    static void name##_frames(const tw_filter_pass *pass) {                                        \
        frames_to_floats(unpack_real_##name, bytes, *pass);                                        \
    }                                                                                              \
    static void name##_by_table(const tw_filter_pass *pass) {                                      \
        to_floats(unpack_real_##name, bytes, false, *pass);                                        \
    }                                                                                              \
    static void name##_by_lines(const tw_filter_pass *pass) {                                      \
        to_floats(unpack_real_##name, bytes, true, *pass);                                         \
    }

#define DEFINE_FIXED(name, type)                                                                   \
    static void fixed_##name##_by_table(const tw_filter_pass *pass) {                              \
        to_fixed(type, false, *pass);                                                              \
    }                                                                                              \
    static void fixed_##name##_by_steps(const tw_filter_pass *pass) {                              \
        to_fixed(type, true, *pass);                                                               \
    }                                                                                              \
    static unsigned name##_peak(const tw_filter_pass *pass) {                                      \
        return find_peak(type, *pass);                                                             \
    }

DEFINE_FLOATS(i8, 1)
DEFINE_FLOATS(u8, 1)
DEFINE_FLOATS(i16, 2)
DEFINE_FLOATS(f32, 4)
DEFINE_FIXED(i8, TWITE_SAMPLE_I8)
DEFINE_FIXED(u8, TWITE_SAMPLE_U8)
DEFINE_FIXED(i16, TWITE_SAMPLE_I16)

const tw_filter_kernels ISA_NAME(tw_filter_kernels) = {
    .to_floats = {[TWITE_SAMPLE_I8] = {i8_by_table, i8_by_lines},
                  [TWITE_SAMPLE_U8] = {u8_by_table, u8_by_lines},
                  [TWITE_SAMPLE_I16] = {i16_by_table, i16_by_lines},
                  [TWITE_SAMPLE_F32] = {f32_by_table, f32_by_lines}},
    .frames_to_floats = {[TWITE_SAMPLE_I8] = i8_frames,
                         [TWITE_SAMPLE_U8] = u8_frames,
                         [TWITE_SAMPLE_I16] = i16_frames,
                         [TWITE_SAMPLE_F32] = f32_frames},
    .to_fixed = {[TWITE_SAMPLE_I8] = {fixed_i8_by_table, fixed_i8_by_steps},
                 [TWITE_SAMPLE_U8] = {fixed_u8_by_table, fixed_u8_by_steps},
                 [TWITE_SAMPLE_I16] = {fixed_i16_by_table, fixed_i16_by_steps}},
    .peak =
        {[TWITE_SAMPLE_I8] = i8_peak, [TWITE_SAMPLE_U8] = u8_peak, [TWITE_SAMPLE_I16] = i16_peak},
};
