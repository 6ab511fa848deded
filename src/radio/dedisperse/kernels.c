/* Compiled once per instruction set. */
#include "radio/dedisperse/kernels.h"

#include "core/prefetch.h"
#include "fft/scrambled/legs.h"
#include "radio/filterbank/unpack.h"

INLINE void load_strips(vec (*real)(const void *), cvec (*pairs)(const void *), size_t sample_bytes,
                        tw_strip_load load) {
    enum { ROWS_AHEAD = 8 };
    for (size_t row = 0; row < load.points; row++) {
        const char *first = load.rows[row] + load.first_byte;
        const char *second = real ? load.rows[row + load.points] + load.first_byte : NULL;
        size_t later = (row + ROWS_AHEAD) & (load.points - 1);
        __builtin_prefetch(load.rows[later] + load.first_byte);
        if (real)
            __builtin_prefetch(load.rows[later + load.points] + load.first_byte);
        float *to = load.columns + (row + row / RADIX) * POINT;
        for (size_t strip = 0; strip < load.strips; strip++, to += load.column_pitch) {
            size_t at = strip * LANES * sample_bytes;
            cvec_store(to, real ? (cvec){real(first + at), real(second + at)} : pairs(first + at));
        }
    }
}

#define DEFINE_LOADS(type, bytes)                                                                  \
    static void load_complex_##type(const tw_strip_load *load) {                                   \
        load_strips(NULL, unpack_complex_##type, (size_t)2 * (bytes), *load);                      \
    }                                                                                              \
    static void load_real_##type(const tw_strip_load *load) {                                      \
        load_strips(unpack_real_##type, NULL, bytes, *load);                                       \
    }

DEFINE_LOADS(i8, 1)
DEFINE_LOADS(u8, 1)
DEFINE_LOADS(i16, 2)
DEFINE_LOADS(f32, 4)

INLINE void prefetch_point(const float *point, size_t floats_on) {
    UNROLL
    for (size_t i = 0; i < POINT * sizeof(float); i += TW_CACHE_LINE)
        tw_prefetch_line((uintptr_t)point + floats_on * sizeof(float) + i);
}

INLINE void gather_bins(bool conjugates, tw_bin_gather from) {
    enum { BLOCKS_AHEAD = 2 };
    for (size_t block = 0; block < from.blocks; block++, from.matrix += from.block_pitch) {
        vec parts[2][LANES];
        UNROLL
        for (size_t part = 0; part < 2; part++) {
            UNROLL
            for (size_t lane = 0; lane < LANES; lane++) {
                const float *point = from.matrix + from.sources[lane];
                parts[part][lane] = vec_load(point + part * LANES);
                if (part == 0)
                    prefetch_point(point, BLOCKS_AHEAD * from.block_pitch);
            }
            vec_transpose(parts[part]);
        }
        UNROLL
        for (size_t bin = 0; bin < LANES; bin++, from.chirp += POINT) {
            cvec x = {parts[0][bin],
                      conjugates ? vec_sub(vec_set(0), parts[1][bin]) : parts[1][bin]};
            prefetch_point(from.chirp, BLOCKS_AHEAD * LANES * POINT);
            cvec_store(from.series + *from.targets++, cvec_mul(x, cvec_load(from.chirp)));
        }
    }
}

static void gather_direct_bins(const tw_bin_gather *gather) {
    gather_bins(false, *gather);
}

static void gather_mirrored_bins(const tw_bin_gather *gather) {
    gather_bins(true, *gather);
}

/* What is summed. Every field is a compile-time constant. */
typedef struct detection {
    bool crossed, squares, edges;
} detection;

typedef double wide_vec __attribute__((vector_size(2 * VECTOR_BYTES)));

typedef struct totals {
    vec sums[4];
    wide_vec squares[2];
} totals;

INLINE size_t plane_count(detection is) {
    return is.crossed ? 4 : 1;
}

INLINE size_t square_count(detection is) {
    return !is.squares ? 0 : is.crossed ? 2 : 1;
}

INLINE void detect(cvec p, cvec q, vec products[4]) {
    products[0] = vec_fma(p.im, p.im, vec_mul(p.re, p.re));
    products[1] = vec_fma(q.im, q.im, vec_mul(q.re, q.re));
    products[2] = vec_fma(p.im, q.im, vec_mul(p.re, q.re));
    products[3] = vec_fnma(p.re, q.im, vec_mul(p.im, q.re));
}

INLINE void add_up(detection is, totals *to, const vec products[4], vec_bits mask) {
    UNROLL
    for (size_t i = 0; i < plane_count(is); i++) {
        vec kept = is.edges ? (vec)((vec_bits)products[i] & mask) : products[i];
        to->sums[i] = vec_add(to->sums[i], kept);
        if (i < square_count(is)) {
            wide_vec wide = __builtin_convertvector(kept, wide_vec);
            to->squares[i] += wide * wide;
        }
    }
}

INLINE float *sums_of(const tw_cells *cells, size_t cell, size_t plane) {
    return (float *)(void *)(cells->sums + cell * cells->cell_bytes) + plane * cells->plane_pitch;
}

INLINE double *squares_of(const tw_cells *cells, size_t cell, size_t plane) {
    return (double *)(void *)(cells->squares + cell * cells->cell_bytes) +
           plane * cells->plane_pitch;
}

INLINE void add_to_cell(detection is, const tw_cells *cells, size_t cell, const totals *own) {
    UNROLL
    for (size_t i = 0; i < plane_count(is); i++) {
        float *sums = sums_of(cells, cell, i);
        vec_write(sums, vec_add(vec_read(sums), own->sums[i]));
        for (size_t lane = 0; i < square_count(is) && lane < LANES; lane++)
            squares_of(cells, cell, i)[lane] += own->squares[i][lane];
    }
}

INLINE void add_lanes(detection is, tw_series series, tw_cells cells) {
    vec_bits edges = (vec_bits)(is.edges ? vec_read(cells.edges) : vec_set(0));
    for (const tw_segment *segment = cells.segments; segment < cells.end; segment++) {
        tw_segment own = *segment;
        totals before = {0};
        totals after = {0};
        for (uint32_t i = 0; i < own.count; i++, series.offsets++) {
            vec products[4];
            detect(cvec_load(series.streams[0] + *series.offsets),
                   cvec_load(series.streams[is.crossed] + *series.offsets), products);
            vec_bits is_early = edges > own.position + (int32_t)i;
            add_up(is, &before, products, is_early);
            if (is.edges)
                add_up(is, &after, products, ~is_early);
        }
        add_to_cell(is, &cells, own.cell, &before);
        if (is.edges)
            add_to_cell(is, &cells, own.cell + 1, &after);
    }
}

/* The lanes are out of order, which no sum minds. */
INLINE cvec read_pairs(const float *pairs) {
    cvec x = {vec_read(pairs), vec_read(pairs + LANES)};
    vec_unzip(&x.re, &x.im);
    return x;
}

/* `count` is a multiple of the lanes. */
INLINE void add_pair_vectors(detection is, const float *p, const float *q, size_t count,
                             float sums[4], double squares[2]) {
    totals all = {0};
    for (size_t i = 0; i < 2 * count; i += POINT) {
        vec products[4];
        detect(read_pairs(p + i), read_pairs(q + i), products);
        add_up(is, &all, products, (vec_bits){0});
    }
    UNROLL
    for (size_t i = 0; i < plane_count(is); i++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            sums[i] += all.sums[i][lane];
            if (i < square_count(is))
                squares[i] += all.squares[i][lane];
        }
    }
}

INLINE void add_pairs(detection is, tw_series series, tw_cells cells) {
    const float *p = series.streams[0];
    const float *q = series.streams[is.crossed];
    for (const tw_segment *segment = cells.segments; segment < cells.end; segment++) {
        float sums[4] = {0};
        double squares[2] = {0};
        size_t whole = (size_t)segment->count / LANES * LANES;
        if (whole > 0)
            add_pair_vectors(is, p, q, whole, sums, squares);
        p += 2 * whole;
        q += 2 * whole;
        for (size_t frame = whole; frame < segment->count; frame++, p += 2, q += 2) {
            const float products[4] = {p[0] * p[0] + p[1] * p[1], q[0] * q[0] + q[1] * q[1],
                                       p[0] * q[0] + p[1] * q[1], p[1] * q[0] - p[0] * q[1]};
            for (size_t i = 0; i < plane_count(is); i++)
                sums[i] += products[i];
            for (size_t i = 0; i < square_count(is); i++)
                squares[i] += (double)products[i] * (double)products[i];
        }
        for (size_t i = 0; i < plane_count(is); i++)
            *sums_of(&cells, segment->cell, i) += sums[i];
        for (size_t i = 0; i < square_count(is); i++)
            *squares_of(&cells, segment->cell, i) += squares[i];
    }
}

#define DEFINE_ADDER(name, template, ...)                                                          \
    static void name(const tw_series *series, const tw_cells *cells) {                             \
        template((detection){__VA_ARGS__}, *series, *cells);                                       \
    }

#define DEFINE_ADDERS(name, crossed, squares)                                                      \
    DEFINE_ADDER(name##_in_lanes, add_lanes, crossed, squares, false)                              \
    DEFINE_ADDER(name##_at_edges, add_lanes, crossed, squares, true)                               \
    DEFINE_ADDER(name##_in_pairs, add_pairs, crossed, squares, false)

DEFINE_ADDERS(powers, false, false)
DEFINE_ADDERS(squares, false, true)
DEFINE_ADDERS(products, true, false)
DEFINE_ADDERS(products_and_squares, true, true)

/* The compiler vectorises the plain loops from here on. */

INLINE void put_product(float *to, float re, float im, const float *factor) {
    to[0] = re * factor[0] - im * factor[1];
    to[1] = re * factor[1] + im * factor[0];
}

INLINE void store_point(const float *restrict point, const float *restrict turn,
                        float *restrict row) {
    for (size_t lane = 0; lane < LANES; lane++)
        put_product(row + 2 * lane, point[lane], point[LANES + lane], turn);
}

static void store_frames(const tw_series *series, const float *turns, size_t count, float *rows,
                         size_t pitch) {
    const float *frames = series->streams[0];
    for (size_t i = 0; i < count; i++, rows += pitch) {
        if (series->offsets)
            store_point(frames + series->offsets[i], turns + 2 * i, rows);
        else
            put_product(rows, frames[2 * i], frames[2 * i + 1], turns + 2 * i);
    }
}

static void fold_real(const float *restrict numbers, const float *restrict turns, size_t count,
                      float *restrict pairs) {
    for (size_t i = 0; i < count; i++)
        put_product(pairs + 2 * i, numbers[i], -numbers[count + i], turns + 2 * i);
}

static void multiply(const float *restrict pairs, const float *restrict factors, size_t count,
                     float *restrict products) {
    for (size_t i = 0; i < 2 * count; i += 2)
        put_product(products + i, pairs[i], pairs[i + 1], factors + i);
}

static void multiply_mirrored(const float *restrict rising, const float *restrict falling,
                              const float *restrict factors, size_t count,
                              float *restrict products) {
    for (size_t i = 0; i < count; i += 2) {
        const float *mirror = falling - i - 2;
        put_product(products + 2 * i, rising[i], rising[i + 1], factors + 2 * i);
        put_product(products + 2 * i + 2, mirror[0], -mirror[1], factors + 2 * i + 2);
    }
}

#define LOADS(type)                                                                                \
    { load_complex_##type, load_real_##type }
#define IN_LANES(name)                                                                             \
    { name##_in_lanes, name##_at_edges }

const tw_dedisperse_kernels ISA_NAME(tw_dedisperse_kernels) = {
    .load_strips = {[TWITE_SAMPLE_I8] = LOADS(i8),
                    [TWITE_SAMPLE_U8] = LOADS(u8),
                    [TWITE_SAMPLE_I16] = LOADS(i16),
                    [TWITE_SAMPLE_F32] = LOADS(f32)},
    .gather_bins = {gather_direct_bins, gather_mirrored_bins},
    .add_lanes = {{IN_LANES(powers), IN_LANES(squares)},
                  {IN_LANES(products), IN_LANES(products_and_squares)}},
    .add_pairs = {{powers_in_pairs, squares_in_pairs},
                  {products_in_pairs, products_and_squares_in_pairs}},
    .store_frames = store_frames,
    .fold_real = fold_real,
    .multiply = multiply,
    .multiply_mirrored = multiply_mirrored,
};
