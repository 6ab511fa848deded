/* Compiled once per instruction set. */
#include "image/kernels/pointwise.h"

#include "core/prefetch.h"
#include "simd/pixels.h"

enum { STRIP_LINES = 2 * LANES };

INLINE vec load_u16(const void *from) {
    return __builtin_convertvector((vec_bits)vec_widen_u16(from), vec);
}

INLINE void to_floats(vec (*load)(const void *), size_t bytes, const char *source, size_t count,
                      char *result) {
    for (size_t x = 0; x < count; x += LANES)
        vec_write(result + x * sizeof(float), load(source + x * bytes));
}

/* A comparison that holds gives -1. */
INLINE vec_bits round_within(vec x, float least, float most) {
    x = vec_blend((vec_bits)(x >= vec_set(least)), x,
                  (vec)((vec_bits)vec_set(least) & (vec_bits)(x < vec_set(least))));
    x = vec_blend((vec_bits)(x > vec_set(most)), vec_set(most), x);
    vec_bits whole = __builtin_convertvector(x, vec_bits);
    vec rest = x - __builtin_convertvector(whole, vec);
    whole -= (vec_bits)(rest >= vec_set(0.5F));
    return least < 0 ? whole + (vec_bits)(rest < vec_set(-0.5F)) : whole;
}

INLINE qvec round_two(const char *floats, float least, float most) {
    qvec first = (qvec)round_within(vec_read(floats), least, most);
    qvec second = (qvec)round_within(vec_read(floats + sizeof(vec)), least, most);
    return Q_SHUFFLE(first, second, Q_PART, 0);
}

static void floats_to_u8(const char *source, size_t count, char *result) {
    for (size_t x = 0; x < count; x += VECTOR_BYTES, source += 4 * sizeof(vec))
        q_write(result + x, q_pack_bytes(round_two(source, 0, UINT8_MAX),
                                         round_two(source + 2 * sizeof(vec), 0, UINT8_MAX)));
}

#define DEFINE_WIDENING(name, load, bytes)                                                         \
    static void name##_to_floats(const char *source, size_t count, char *result) {                 \
        to_floats(load, bytes, source, count, result);                                             \
    }
#define DEFINE_NARROWING(name, least, most)                                                        \
    static void floats_to_##name(const char *source, size_t count, char *result) {                 \
        for (size_t x = 0; x < count; x += Q_LANES)                                                \
            q_write(result + 2 * x, round_two(source + x * sizeof(float), least, most));           \
    }

DEFINE_WIDENING(u8, vec_load_u8, 1)
DEFINE_WIDENING(u16, load_u16, 2)
DEFINE_WIDENING(i16, vec_load_i16, 2)
DEFINE_NARROWING(u16, 0, UINT16_MAX)
DEFINE_NARROWING(i16, INT16_MIN, INT16_MAX)

INLINE bool rows_to_strip(bool coverage, const char *const *rows, size_t count, float offset,
                          float *strip) {
    enum { AHEAD_BYTES = 256 };
    vec_bits all_finite = ~(vec_bits){0};
    for (size_t x = 0; x < count; x += LANES) {
        for (size_t line = 0; line < STRIP_LINES; line += LANES) {
            vec tile[LANES];
            UNROLL
            for (size_t i = 0; i < LANES; i++) {
                vec pixels = vec_read(rows[line + i] + x * sizeof(float));
                tw_prefetch_pixels(rows[line + i] + x * sizeof(float), AHEAD_BYTES, 1);
                vec_bits finite = vec_is_finite(pixels);
                all_finite &= finite;
                tile[i] =
                    (vec)((vec_bits)(coverage ? vec_set(1) : vec_sub(pixels, vec_set(offset))) &
                          finite);
            }
            vec_transpose(tile);
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                vec_write(strip + (x + i) * STRIP_LINES + line, tile[i]);
        }
    }
    return q_any((qvec)~all_finite);
}

static bool pixels_to_strip(const char *const *rows, size_t count, float offset, float *strip) {
    return rows_to_strip(false, rows, count, offset, strip);
}

static bool coverage_to_strip(const char *const *rows, size_t count, float offset, float *strip) {
    return rows_to_strip(true, rows, count, offset, strip);
}

static void turn_strip(const float *strip, size_t count, float *columns, size_t strip_pitch) {
    enum { AHEAD = 2 };
    for (size_t x = 0; x < count; x += LANES) {
        float *target = columns + x / STRIP_LINES * strip_pitch + x % STRIP_LINES;
        for (size_t line = 0; line < STRIP_LINES; line += LANES) {
            vec tile[LANES];
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                tile[i] = vec_read(strip + (x + i) * STRIP_LINES + line);
            vec_transpose(tile);
            UNROLL
            for (size_t i = 0; i < LANES; i++) {
                __builtin_prefetch(target + (line + i) * STRIP_LINES + AHEAD * strip_pitch);
                vec_write(target + (line + i) * STRIP_LINES, tile[i]);
            }
        }
    }
}

static void weigh(float *strip, const float *gains, size_t length) {
    for (size_t i = 0; i < length; i++, strip += STRIP_LINES) {
        vec gain = vec_set(gains[i]);
        vec_write(strip, vec_read(strip) * gain);
        vec_write(strip + LANES, vec_read(strip + LANES) * gain);
    }
}

/* Memory is quicker with long runs. So each row picks one strip in TURNS, and prefetches TURNS rows
 * of it. */
INLINE void prefetch_strips(const tw_filtered_span *span, size_t x) {
    enum { TURNS = 8, RUN = TURNS * STRIP_LINES };
    size_t strip = x / RUN * TURNS + span->y % TURNS;
    tw_prefetch_line((uintptr_t)span->low +
                     (strip * span->strip_pitch + RUN + x % RUN) * sizeof(float));
}

INLINE void filtered(bool high, bool covered, tw_filtered_span span) {
    for (size_t x = 0; x < span.count; x += LANES) {
        size_t place = x / STRIP_LINES * span.strip_pitch + x % STRIP_LINES;
        prefetch_strips(&span, x);
        tw_prefetch_pixels(span.result + x * sizeof(float), span.result_ahead, 1);
        if (high)
            tw_prefetch_pixels(span.original + x * sizeof(float), span.original_ahead, 1);
        vec original = vec_read(span.original + x * sizeof(float));
        vec low = vec_read(span.low + place);
        if (covered)
            low = vec_blend(vec_is_finite(original), low / vec_read(span.coverage + place),
                            vec_set(NAN));
        vec_write(span.result + x * sizeof(float),
                  high ? vec_sub(original - vec_set(span.offset), low)
                       : vec_add(low, vec_set(span.offset)));
    }
}

#define DEFINE_FILTERED(name, high, covered)                                                       \
    static void name(const tw_filtered_span *span) {                                               \
        filtered(high, covered, *span);                                                            \
    }

DEFINE_FILTERED(low_pass, false, false)
DEFINE_FILTERED(covered_low_pass, false, true)
DEFINE_FILTERED(high_pass, true, false)
DEFINE_FILTERED(covered_high_pass, true, true)

const tw_pointwise_kernels ISA_NAME(tw_pointwise_kernels) = {
    STRIP_LINES,
    {NULL, u8_to_floats, u16_to_floats, i16_to_floats},
    {NULL, floats_to_u8, floats_to_u16, floats_to_i16},
    {pixels_to_strip, coverage_to_strip},
    turn_strip,
    weigh,
    {{low_pass, covered_low_pass}, {high_pass, covered_high_pass}}};
