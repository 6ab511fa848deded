/* Compiled once per instruction set. */
#include "image/kernels/features.h"

#include "simd/pixels.h"

/* Thinning is the same in lanes of 16 and of 32 bits, which `wide` chooses. */

INLINE qvec lanes_set(bool wide, int32_t value) {
    return wide ? (qvec)((vec_bits){0} + value) : q_set(value);
}

INLINE qvec lanes_max(bool wide, qvec a, qvec b) {
    return wide ? (qvec)words_max((vec_bits)a, (vec_bits)b) : q_max(a, b);
}

INLINE qvec lanes_sub(bool wide, qvec a, qvec b) {
    return wide ? (qvec)((vec_bits)a - (vec_bits)b) : a - b;
}

INLINE qvec lanes_with_bit(bool wide, qvec x, int bit) {
    return wide ? (qvec)((vec_bits)((unsigned_words)x << (31 - bit)) >> 31)
                : (qvec)((qbits)x << (15 - bit)) >> 15;
}

/* The offset of a vector of magnitudes in its row, and those of its pixels' neighbours. */
typedef struct place {
    ptrdiff_t own, left, right;
} place;

/* Of the first or second vector of the pixels from `x` on, among `count`. */
INLINE place place_of(bool wide, size_t x, bool second, size_t count) {
    ptrdiff_t odd = (ptrdiff_t)x;
    ptrdiff_t even = (ptrdiff_t)(count + x);
    ptrdiff_t own = (ptrdiff_t)((x + second * (size_t)LANES) * sizeof(int32_t));
    return wide     ? (place){own, own - 4, own + 4}
           : second ? (place){odd, even, even + 2}
                    : (place){even, odd - 2, odd};
}

/* A magnitude without its sector tops a neighbour that still has one only if it is greater. It may
 * equal its right and its lower neighbour, so those are lowered by a step. */
INLINE qvec rival_of(bool wide, const char *const *rows, place at) {
    qvec own = q_read(rows[1] + at.own);
    qvec odd = lanes_with_bit(wide, own, 0);
    qvec before = q_blend(odd, q_read(rows[0] + at.own), q_read(rows[1] + at.left));
    qvec after = q_blend(odd, q_read(rows[2] + at.own), q_read(rows[1] + at.right));
    qvec slanted =
        q_blend(odd, lanes_max(wide, q_read(rows[0] + at.right), q_read(rows[2] + at.left)),
                lanes_max(wide, q_read(rows[0] + at.left), q_read(rows[2] + at.right)));
    return q_blend(lanes_with_bit(wide, own, 1), slanted,
                   lanes_max(wide, before, lanes_sub(wide, after, lanes_set(wide, 4))));
}

INLINE uint64_t lanes_signs(bool wide, const qvec *two) {
    return wide ? words_signs((vec_bits)two[0]) | words_signs((vec_bits)two[1]) << LANES
                : q_signs(two[0], two[1]);
}

/* Much of a photograph has no magnitude above the lower threshold. */
INLINE bool any_above(bool wide, const char *row, size_t block, size_t count, qvec threshold) {
    size_t lanes = wide ? LANES : Q_LANES;
    qvec greatest = q_set(0);
    UNROLL
    for (size_t x = 0; x < TW_BLOCK; x += 2 * lanes) {
        qvec first = q_read(row + place_of(wide, block + x, false, count).own);
        qvec both =
            lanes_max(wide, first, q_read(row + place_of(wide, block + x, true, count).own));
        greatest = x ? lanes_max(wide, greatest, both) : both;
    }
    qvec shortfall = lanes_sub(wide, threshold, greatest & lanes_set(wide, ~3));
    return wide ? words_signs((vec_bits)shortfall) : q_signs(q_set(0), shortfall);
}

INLINE void thin(bool wide, const char *const *rows, size_t count, int32_t low, int32_t high,
                 uint64_t *edges) {
    size_t lanes = wide ? LANES : Q_LANES;
    size_t strong = tw_edge_plane_words(tw_edge_words(count));
    const char *three[] = {rows[0], rows[1], rows[2]};
    qvec thresholds[] = {lanes_set(wide, low), lanes_set(wide, high)};
    for (size_t block = 0; block < count; block += TW_BLOCK, edges++) {
        uint64_t words[2] = {0};
        bool any = any_above(wide, three[1], block, count, thresholds[0]);
        for (size_t x = 0; any && x < TW_BLOCK; x += 2 * lanes) {
            qvec shortfalls[2][2]; /* [threshold][vector] */
            UNROLL
            for (size_t i = 0; i < 2; i++) {
                place at = place_of(wide, block + x, i, count);
                qvec own = q_read(three[1] + at.own) & lanes_set(wide, ~3);
                qvec rival = lanes_max(wide, rival_of(wide, three, at), thresholds[0]);
                shortfalls[0][i] = lanes_sub(wide, rival, own);
                shortfalls[1][i] = lanes_sub(wide, thresholds[1], own);
            }
            words[0] |= lanes_signs(wide, shortfalls[0]) << x;
            words[1] |= lanes_signs(wide, shortfalls[1]) << x;
        }
        edges[0] = words[0];
        edges[strong] = words[0] & words[1];
    }
}

static void thin_16(const char *const *rows, size_t count, int32_t low, int32_t high,
                    uint64_t *edges) {
    thin(false, rows, count, low, high, edges);
}

static void thin_32(const char *const *rows, size_t count, int32_t low, int32_t high,
                    uint64_t *edges) {
    thin(true, rows, count, low, high, edges);
}

enum { WORD_LANES = VECTOR_BYTES / sizeof(uint64_t) };

INLINE long_words read_words(const uint64_t *words) {
    return (long_words)q_read(words);
}

/* The pixels of a plane's row, and their neighbours in that row. */
INLINE long_words widened(const uint64_t *words) {
    long_words own = read_words(words);
    return own | own << 1 | own >> 1 | read_words(words - 1) >> 63 | read_words(words + 1) << 63;
}

static void spread(const uint64_t *beside, uint64_t *row, size_t words) {
    size_t strong = tw_edge_plane_words(words);
    for (size_t i = 0; i < words; i += WORD_LANES) {
        long_words lit = read_words(row + strong + i);
        long_words runs = read_words(row + i) | lit;
        lit |= widened(beside + strong + i) & runs;
        TW_FILL_RUNS(lit, runs, 4);
        q_write(row + strong + i, (qvec)lit);
    }
}

static bool touch(const uint64_t *above, const uint64_t *row, const uint64_t *below, size_t words,
                  uint64_t *found) {
    size_t strong = tw_edge_plane_words(words);
    long_words any = {0};
    for (size_t i = 0; i < words; i += WORD_LANES) {
        long_words near =
            widened(above + strong + i) | widened(row + strong + i) | widened(below + strong + i);
        near &= read_words(row + i) & ~read_words(row + strong + i);
        q_write(found + i, (qvec)near);
        any |= near;
    }
    return q_any((qvec)any);
}

static void expand(const uint64_t *bits, size_t count, char *pixels, ptrdiff_t ahead) {
    for (; count > 0; count -= TW_BLOCK, pixels += TW_BLOCK) {
        uint64_t word = *bits++;
        tw_prefetch_pixels(pixels, ahead, TW_BLOCK);
        UNROLL
        for (size_t x = 0; x < TW_BLOCK; x += VECTOR_BYTES)
            q_write(pixels + x, q_spread_bits(word >> x));
    }
}

INLINE vec_bits read_bits(const char *scores) {
    return (vec_bits)vec_read(scores);
}

/* Positive floats are ordered as their bits are, and negative ones come below them all. So NaN,
 * whose sign depends on the CPU, is set aside first. */
INLINE vec_bits finite_bits(const char *scores) {
    return read_bits(scores) & vec_is_finite(vec_read(scores));
}

static size_t maxima(const char *const *rows, size_t count, float floor, float *peak,
                     uint32_t *columns) {
    const char *three[] = {rows[0], rows[1], rows[2]};
    vec_bits peaks = (vec_bits)vec_set(*peak);
    size_t found = 0;
    for (size_t block = 0; block < count; block += TW_BLOCK) {
        uint64_t high = 0;
        UNROLL
        for (size_t x = 0; x < TW_BLOCK; x += LANES)
            high |= words_signs((vec_bits)(vec_read(three[1] + (block + x) * sizeof(float)) >
                                           vec_set(floor)))
                    << x;
        uint64_t tops = 0;
        while (high) {
            size_t x = (size_t)__builtin_ctzll(high) / LANES * LANES;
            size_t at = (block + x) * sizeof(float);
            vec_bits own = finite_bits(three[1] + at);
            vec_bits rival = (vec_bits)vec_set(floor) + 1;
            UNROLL
            for (size_t i = 0; i < 9; i++)
                rival = words_max(
                    rival, finite_bits(three[i / 3] + at + i % 3 * sizeof(float) - sizeof(float)));
            peaks = words_max(peaks, own);
            tops |= words_signs(own == rival) << x;
            high &= ~((((uint64_t)1 << LANES) - 1) << x);
        }
        for (; tops; tops &= tops - 1)
            columns[found++] = (uint32_t)block + (uint32_t)__builtin_ctzll(tops);
    }
    for (int i = 0; i < LANES; i++)
        *peak = ((vec)peaks)[i] > *peak ? ((vec)peaks)[i] : *peak;
    return found;
}

const tw_feature_kernels ISA_NAME(tw_feature_kernels) = {thin_16, thin_32, spread,
                                                         touch,   expand,  maxima};
