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

INLINE void by_table(vec (*unpack)(const void *), size_t bytes, tw_filter_pass pass) {
    const float *weights = pass.weights;
    for (; pass.segments > 0; pass.segments--) {
        vec sums[VECTORS] = {0};
        for (size_t tap = 0; tap < pass.tap_count; tap++, weights += TW_FILTER_SEGMENT) {
            const char *segment = pass.taps[tap] + pass.offset;
            UNROLL
            for (size_t i = 0; i < VECTORS; i++)
                sums[i] = vec_fma(unpack(segment + i * LANES * bytes),
                                  vec_read(weights + i * LANES), sums[i]);
        }
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            vec_write(pass.output + i * sizeof(vec), sums[i]);
        pass.offset += pass.pitch;
        pass.output += pass.output_pitch;
    }
}

/* The positions of a segment's first vector, and how far on those of each next one are. */
typedef struct line_positions {
    vec first, step;
} line_positions;

/* Weighs a segment of `count` taps. The weights move along their lines by additions, since the
 * units that multiply are the busy ones. */
INLINE void add_lines(vec (*unpack)(const void *), size_t bytes, size_t count, bool adds,
                      const char *const *taps, const tw_filter_pass *pass, const float *lines,
                      line_positions positions) {
    vec weights[4];
    vec steps[4];
    UNROLL
    for (size_t tap = 0; tap < count; tap++) {
        vec slope = vec_pin(vec_set(lines[2 * tap + 1]));
        weights[tap] = vec_fma(slope, positions.first, vec_set(lines[2 * tap]));
        steps[tap] = vec_mul(slope, positions.step);
    }
    tw_prefetch_line((uintptr_t)lines + pass->weights_ahead);
    UNROLL
    for (size_t i = 0; i < count * bytes; i++)
        tw_prefetch_line((uintptr_t)taps[i / bytes] + pass->offset + pass->ahead +
                         i % bytes * TW_CACHE_LINE);
    UNROLL
    for (size_t i = 0; i < VECTORS; i++) {
        char *output = pass->output + i * sizeof(vec);
        vec sum = adds ? vec_read(output) : vec_set(0);
        UNROLL
        for (size_t tap = 0; tap < count; tap++) {
            vec x = unpack(taps[tap] + pass->offset + i * LANES * bytes);
            sum = adds || tap > 0 ? vec_fma(x, weights[tap], sum) : vec_mul(x, weights[tap]);
            weights[tap] = vec_add(weights[tap], steps[tap]);
        }
        vec_write(output, sum);
    }
}

INLINE void sweep_lines(vec (*unpack)(const void *), size_t bytes, size_t count, size_t first,
                        tw_filter_pass pass) {
    const float *lines = (const float *)pass.weights + 2 * first;
    const char *taps[4];
    line_positions positions = {vec_read(pass.positions),
                                vec_set(pass.positions[LANES] - *pass.positions)};
    memcpy(taps, pass.taps + first, count * sizeof *taps);
    for (size_t run = 0; run < pass.runs; run++) {
        KEEP_LOOP
        for (size_t i = 0; i < pass.segments; i++, lines += 2 * pass.tap_count) {
            add_lines(unpack, bytes, count, first > 0, taps, &pass, lines, positions);
            pass.offset += pass.pitch;
            pass.output += pass.output_pitch;
        }
        pass.offset += pass.skipped_segments * pass.pitch;
        lines += pass.skipped_segments * 2 * pass.tap_count;
    }
}

/* Up to four taps come first, and the rest four at a time. */
INLINE void by_lines(vec (*unpack)(const void *), size_t bytes, const tw_filter_pass *pass) {
    size_t first = (pass->tap_count - 1) % 4 + 1;
    UNROLL
    for (size_t count = 1; count <= 4; count++) {
        if (count == first)
            sweep_lines(unpack, bytes, count, 0, *pass);
    }
    for (; first < pass->tap_count; first += 4)
        sweep_lines(unpack, bytes, 4, first, *pass);
}

/* Adds `count` taps from `first` on to a segment of each frame. Each block is converted once for
 * all the frames that have it. */
INLINE void add_taps(vec (*unpack)(const void *), size_t bytes, size_t count, bool adds,
                     size_t first, const tw_filter_pass *pass) {
    enum { MOST_BLOCKS = 4 + TW_FILTER_FRAMES - 1 };
    const float *weights = (const float *)pass->weights + first * TW_FILTER_SEGMENT;
    const char *blocks[MOST_BLOCKS];
    UNROLL
    for (size_t block = 0; block < count + TW_FILTER_FRAMES - 1; block++) {
        blocks[block] = pass->taps[first + block] + pass->offset;
    }
    KEEP_LOOP
    for (size_t i = 0; i < TW_FILTER_SEGMENT; i += LANES) {
        vec own[4];
        vec sums[TW_FILTER_FRAMES];
        char *output = pass->output + i * sizeof(float);
        UNROLL
        for (size_t tap = 0; tap < count; tap++)
            own[tap] = vec_pin(vec_read(weights + tap * TW_FILTER_SEGMENT + i));
        UNROLL
        for (size_t block = 0; block < count + TW_FILTER_FRAMES - 1; block++) {
            vec samples = unpack(blocks[block] + i * bytes);
            UNROLL
            for (size_t frame = 0; frame < TW_FILTER_FRAMES; frame++) {
                char *sum = output + frame * pass->frame_pitch;
                if (block == frame)
                    sums[frame] =
                        adds ? vec_fma(samples, own[0], vec_read(sum)) : vec_mul(samples, own[0]);
                else if (block > frame && block < frame + count)
                    sums[frame] = vec_fma(samples, own[block - frame], sums[frame]);
                if (block + 1 == frame + count)
                    vec_write(sum, sums[frame]);
            }
        }
    }
}

/* Blocks are often a power of two apart, and then share a set of L1. So only the 7 that four taps
 * need are read at a time, a whole segment of each. The first 1 to 4 taps leave a multiple of four.
 */
INLINE void frames_to_floats(vec (*unpack)(const void *), size_t bytes, tw_filter_pass pass) {
    size_t first_count = (pass.tap_count - 1) % 4 + 1;
    for (; pass.segments > 0; pass.segments--) {
        UNROLL
        for (size_t count = 1; count <= 4; count++) {
            if (count == first_count)
                add_taps(unpack, bytes, count, false, 0, &pass);
        }
        for (size_t first = first_count; first < pass.tap_count; first += 4)
            add_taps(unpack, bytes, 4, true, first, &pass);
        pass.weights = (const float *)pass.weights + pass.tap_count * TW_FILTER_SEGMENT;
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
        by_table(unpack_real_##name, bytes, *pass);                                                \
    }                                                                                              \
    static void name##_by_lines(const tw_filter_pass *pass) {                                      \
        by_lines(unpack_real_##name, bytes, pass);                                                 \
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
