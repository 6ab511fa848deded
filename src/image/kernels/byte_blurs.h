/* The Gaussians of bytes. They are exact until their one rounding, as OpenCV's are. */
#ifndef TW_IMAGE_KERNELS_BYTE_BLURS_H
#define TW_IMAGE_KERNELS_BYTE_BLURS_H

#include "image/kernels/separable.h"
#include "simd/pixels.h"

static void blur_bytes_down(const tw_separable_span *given) {
    enum { VECTORS = TW_BLOCK / Q_LANES };
    tw_separable_span span = *given;
    const uint16_t *weights = span.weights;
    size_t reach = span.taps / 2;
    qvec middle_weight = q_set(weights[reach]);
    for (size_t x = span.first; x < span.first + span.count; x += TW_BLOCK) {
        tw_prefetch_pixels(span.newest, span.source_ahead + (ptrdiff_t)x, TW_BLOCK);
        qvec sums[VECTORS];
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            sums[i] = q_set(0x8000);
        for (size_t tap = 0; tap < reach; tap++) {
            UNROLL
            for (size_t i = 0; i < VECTORS; i += 2)
                q_add_weighted(sums + i, span.rows[tap] + x + i * Q_LANES,
                               span.rows[2 * reach - tap] + x + i * Q_LANES,
                               q_weight(weights[tap]));
        }
        const char *middle = span.rows[reach] + x;
        UNROLL
        for (size_t i = 0; i < VECTORS; i++, span.sums += sizeof(qvec)) {
            if (i % 2 == 0)
                q_order_cells(sums + i);
            q_write(span.sums,
                    q_add(sums[i], q_mul_low(q_read_u8(middle + i * Q_LANES), middle_weight)));
        }
    }
}

/* Each two sums meet two weights for an even pixel, and the two before them for the next. The start
 * restores what the sums lack, and rounds. */
static void blur_bytes_along(const tw_separable_span *given) {
    enum { VECTORS = TW_BLOCK / Q_LANES < 4 ? TW_BLOCK / Q_LANES : 4 };
    tw_separable_span span = *given;
    for (size_t x = 0; x < span.count; x += (size_t)VECTORS * Q_LANES) {
        tw_prefetch_pixels(span.result + x, span.result_ahead, 1);
        const char *sums = span.sums + x * sizeof(int16_t) - (span.taps - 1);
        vec_bits totals[VECTORS][2];
        UNROLL
        for (size_t i = 0; i < VECTORS; i++)
            totals[i][0] = totals[i][1] = (vec_bits){0} + 257 * 32768;
        for (size_t at = 0; at < span.taps * sizeof(int16_t); at += sizeof(uint32_t)) {
            uint32_t even = 0;
            uint32_t odd = 0;
            memcpy(&even, (const char *)span.weights + at, sizeof even);
            memcpy(&odd, (const char *)span.weights + at - sizeof(int16_t), sizeof odd);
            UNROLL
            for (size_t i = 0; i < VECTORS; i++) {
                qvec pairs = q_pin(q_read(sums + at + i * sizeof(qvec)));
                totals[i][0] += q_dot_pairs(pairs, q_set_twice(even));
                totals[i][1] += q_dot_pairs(pairs, q_set_twice(odd));
            }
        }
        UNROLL
        for (size_t i = 0; i < VECTORS; i += 2)
            q_write(span.result + x + i * Q_LANES,
                    q_pack_bytes((qvec)(totals[i][0] >> 16 | (totals[i][1] & ~0xFFFF)),
                                 (qvec)(totals[i + 1][0] >> 16 | (totals[i + 1][1] & ~0xFFFF))));
    }
}

static void flat_bytes_down(const tw_separable_span *given) {
    tw_separable_span span = *given;
    const uint16_t *weights = span.weights;
    for (size_t x = span.first; x < span.first + span.count; x += Q_LANES) {
        tw_prefetch_pixels(span.newest, span.source_ahead + (ptrdiff_t)x, 1);
        qvec sum = q_set(0x8000);
        for (size_t tap = 0; tap < span.taps; tap++)
            sum = q_add(sum, q_mul_low(q_read_u8(span.rows[tap] + x), q_set(weights[tap])));
        q_write(span.sums + (x - span.first) * sizeof(int16_t), sum);
    }
}

/* Adds a times the first weight and b times the second, in the order of q_weave(). */
INLINE void add_two_taps(vec_bits *totals, qvec a, qvec b, uint32_t weights) {
    q_weave(&a, &b);
    totals[0] += q_dot_pairs(a, q_set_twice(weights));
    totals[1] += q_dot_pairs(b, q_set_twice(weights));
}

/* The last tap is paired with the zero after it. */
static void channels_along(const tw_separable_span *given) {
    tw_separable_span span = *given;
    const uint16_t *weights = span.weights;
    size_t apart = span.channels * sizeof(int16_t);
    for (size_t x = 0; x < span.count; x += (size_t)2 * Q_LANES) {
        tw_prefetch_pixels(span.result + x, span.result_ahead, 1);
        const char *sums = span.sums + x * sizeof(int16_t) - span.taps / 2 * apart;
        vec_bits start = (vec_bits){0} + 257 * 32768;
        vec_bits totals[2][2] = {{start, start}, {start, start}};
        for (size_t tap = 0; tap < span.taps; tap += 2, sums += 2 * apart) {
            uint32_t both = 0;
            memcpy(&both, weights + tap, sizeof both);
            UNROLL
            for (size_t i = 0; i < 2; i++)
                add_two_taps(totals[i], q_read(sums + i * sizeof(qvec)),
                             q_read(sums + apart + i * sizeof(qvec)), both);
        }
        q_write(span.result + x,
                q_pack_bytes(q_pack_words(totals[0][0] >> 16, totals[0][1] >> 16),
                             q_pack_words(totals[1][0] >> 16, totals[1][1] >> 16)));
    }
}

/* The standard weights in their lowest terms, from the middle outwards: they add up to 4, 16 and
 * 64. */
INLINE int short_weight(size_t reach, size_t distance) {
    static const int weights[][4] = {{2, 1}, {6, 4, 1}, {18, 14, 7, 2}};
    return weights[reach - 1][distance];
}

/* The middle row is paired with itself, at half its weight. */
INLINE void short_blur_down(size_t reach, tw_separable_span span) {
    const char *rows[7];
    UNROLL
    for (size_t i = 0; i <= 2 * reach; i++)
        rows[i] = span.rows[i];
    for (size_t x = span.first; x < span.first + span.count; x += TW_BLOCK) {
        tw_prefetch_pixels(span.newest, span.source_ahead + (ptrdiff_t)x, TW_BLOCK);
        UNROLL
        for (size_t i = 0; i < TW_BLOCK; i += sizeof(qvec), span.sums += 2 * sizeof(qvec)) {
            qvec sums[2] = {0};
            UNROLL
            for (size_t distance = 0; distance <= reach; distance++)
                q_add_weighted(sums, rows[reach - distance] + x + i, rows[reach + distance] + x + i,
                               q_weight(short_weight(reach, distance) / (distance ? 1 : 2)));
            q_write_ordered(span.sums, sums);
        }
    }
}

/* Up to 5 taps, the total fits 16 bits. With 7, the sum of each two sides still does. */
INLINE qvec short_blur_at(size_t reach, const char *middle, size_t apart) {
    qvec terms[4] = {q_read(middle)};
    UNROLL
    for (size_t i = 1; i <= reach; i++)
        terms[i] = q_add(q_read(middle - i * apart), q_read(middle + i * apart));
    if (reach == 1)
        return q_mul(q_add(q_add(terms[0], terms[0]), terms[1]), q_set(32768 / 16));
    if (reach == 2) {
        qbits inner = (qbits)q_add(terms[0], terms[1]);
        return (qvec)((((inner << 1) + (qbits)terms[0] + 64) * 2 + (qbits)terms[2]) >> 8);
    }
    vec_bits totals[2] = {(vec_bits){0} + 2048, (vec_bits){0} + 2048};
    UNROLL
    for (size_t i = 0; i < 4; i += 2)
        add_two_taps(totals, terms[i], terms[i + 1],
                     (uint32_t)(short_weight(3, i) | short_weight(3, i + 1) << 16));
    return q_pack_words(totals[0] >> 12, totals[1] >> 12);
}

INLINE void short_blur_along(size_t reach, tw_separable_span span) {
    size_t apart = span.channels * sizeof(int16_t);
    for (size_t x = 0; x < span.count; x += TW_BLOCK) {
        tw_prefetch_pixels(span.result + x, span.result_ahead, 1);
        UNROLL
        for (size_t i = 0; i < TW_BLOCK; i += sizeof(qvec), span.sums += 2 * sizeof(qvec))
            q_write(span.result + x + i,
                    q_pack_bytes(short_blur_at(reach, span.sums, apart),
                                 short_blur_at(reach, span.sums + sizeof(qvec), apart)));
    }
}

#define DEFINE_SHORT_BLUR(taps)                                                                    \
    static void down_##taps(const tw_separable_span *span) {                                       \
        short_blur_down((taps) / 2, *span);                                                        \
    }                                                                                              \
    static void along_##taps(const tw_separable_span *span) {                                      \
        short_blur_along((taps) / 2, *span);                                                       \
    }

DEFINE_SHORT_BLUR(3)
DEFINE_SHORT_BLUR(5)
DEFINE_SHORT_BLUR(7)

#endif
