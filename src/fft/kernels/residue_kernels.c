/* The table of residues.h. Compiled once for each instruction set and precision. */
#include "fft/kernels/residues.h"
#include "fft/kernels/tiles.h"

#if VECTOR_BYTES == 32

/* Addresses that are a multiple of this apart share a set of L1. */
enum { SET_BYTES = 4096 };

/* Padding is kept apart from the length, so that the rows share their index registers with the
 * signal's legs. */
typedef struct row_shape {
    size_t count, length, padding;
} row_shape;

/* Hides how `address` came about, so that the compiler keeps no pointer of its own for each leg. */
INLINE char *hidden(const char *address) {
    __asm__("" : "+r"(address));
    return (char *)address;
}

/* Eight legs take two bases and three index registers, where the pitch is not a constant. */
INLINE char *leg_at(const char *first, size_t pitch, size_t leg) {
    if (__builtin_constant_p(pitch))
        return (char *)first + leg * pitch;
    size_t offset = leg % 4 * pitch;
    if (leg % 4 == 3)
        __asm__("" : "+r"(offset));
    first = hidden(first);
    return (leg < 4 ? (char *)first : hidden(first + leg / 4 * 4 * pitch)) + offset;
}

INLINE char *row_at(const char *first, row_shape shape, size_t row) {
    return leg_at(first, shape.length * POINT_BYTES, row) + row * shape.padding * POINT_BYTES;
}

INLINE size_t row_pitch(row_shape shape) {
    return (shape.length + shape.padding) * POINT_BYTES;
}

typedef struct entry_target {
    char *first;
    row_shape shape;
    char *packed[2]; /* For the sums of the even and of the odd real legs. */
} entry_target;

INLINE void store_in_row(void *target, size_t leg, cvec x) {
    const entry_target *to = target;
    point_store(row_at(to->first, to->shape, leg), x);
}

INLINE void store_real_in_row(void *target, size_t leg, cvec x) {
    const entry_target *to = target;
    if (leg > 0) {
        store_in_row(target, leg, x);
        return;
    }
    vec_write(to->packed[0], x.re);
    vec_write(to->packed[1], x.im);
}

INLINE vec load_real_leg(const void *source, size_t leg) {
    const row_source *from = source;
    return vec_read(leg_at(from[leg % 2].first, (size_t)from[leg % 2].leg, leg / 2));
}

/* Where sample `index` of the packed row's real signal goes. */
INLINE char *packed_place(char *rows, row_shape shape, const uint32_t *places, size_t index) {
    return rows + (shape.count + 1) * row_pitch(shape) + places[index / 2] * POINT_BYTES +
           index % 2 * VECTOR_BYTES;
}

/* Butterfly `i`, whose even legs are read from `evens`. */
INLINE void enter_real_legs(row_shape shape, const uint32_t *places, const char *input,
                            row_source evens, char *rows, size_t i) {
    row_source odds = {input + (i + shape.length) * VECTOR_BYTES,
                       .leg = (ptrdiff_t)(shape.length * POINT_BYTES)};
    entry_target to = {rows + places[i] * POINT_BYTES,
                       shape,
                       {packed_place(rows, shape, places, i),
                        packed_place(rows, shape, places, i + shape.length)}};
    real_butterfly(2 * shape.count, load_real_leg, (row_source[]){evens, odds}, store_real_in_row,
                   &to);
}

/* Two butterflies share each cache line of an aligned input. Where all 16 of their lines fall in
 * one set of L1, which holds 8, the second one's even legs are copied before they are lost. */
INLINE void enter_real(row_shape shape, const uint32_t *places, const char *input, char *rows,
                       size_t first, size_t end, tw_prefetch prefetch) {
    size_t pitch = shape.length * POINT_BYTES;
    bool crowded = shape.length * VECTOR_BYTES % SET_BYTES == 0;
    KEEP_LOOP
    for (size_t i = first; i < end; i++) {
        const char *from = input + i * VECTOR_BYTES;
        vec kept[TW_RESIDUES];
        if (crowded) {
            UNROLL
            for (size_t leg = 0; leg < TW_RESIDUES; leg++)
                kept[leg] = vec_read(leg_at(from, pitch, leg) + VECTOR_BYTES);
            __asm__ volatile("" : : "r"(kept) : "memory");
        }
        tw_prefetch_step(&prefetch);
        enter_real_legs(shape, places, input, (row_source){from, .leg = (ptrdiff_t)pitch}, rows, i);
        if (crowded) {
            tw_prefetch_step(&prefetch);
            enter_real_legs(shape, places, input, (row_source){(char *)kept, .leg = VECTOR_BYTES},
                            rows, ++i);
        }
    }
}

/* Legs j and j + 4, added or subtracted while they are still pairs. */
INLINE cvec combine_legs(const row_source *from, size_t j, bool subtracted) {
    const char *near = leg_at(from->first, (size_t)from->leg, j);
    const char *far = leg_at(from->first, (size_t)from->leg, j + 4);
    vec halves[2];
    UNROLL
    for (size_t i = 0; i < 2; i++)
        halves[i] = (subtracted ? vec_sub : vec_add)(vec_read(near + i * VECTOR_BYTES),
                                                     vec_read(far + i * VECTOR_BYTES));
    vec_unzip(halves, halves + 1);
    return (cvec){halves[from->swapped], halves[!from->swapped]};
}

INLINE cvec load_sum_of_legs(const void *source, size_t j) {
    return combine_legs(source, j, false);
}

/* The even outputs, then the odd ones from a second read of the legs, so that nothing spills. */
INLINE void enter_eight(row_source from, entry_target *to) {
    cvec x[4];
    dft4(x, load_sum_of_legs, &from, 0, 1);
    UNROLL
    for (size_t k = 0; k < 4; k++)
        store_in_row(to, 2 * k, x[k]);
    cvec y[8];
    UNROLL
    for (size_t j = 0; j < 2; j++) {
        cvec a = combine_legs(&from, j, true);
        cvec b = combine_legs(&from, j + 2, true);
        y[4 * j + 1] = (cvec){vec_add(a.re, b.im), vec_sub(a.im, b.re)};
        y[4 * j + 3] = (cvec){vec_sub(a.re, b.im), vec_add(a.im, b.re)};
    }
    UNROLL
    for (size_t k = 1; k < 4; k += 2) {
        join_pair(y, 8, k);
        store_in_row(to, k, y[k]);
        store_in_row(to, k + 4, y[k + 4]);
    }
}

INLINE void enter(tw_residue_kind kind, row_shape shape, const uint32_t *places, const char *input,
                  char *rows, size_t first, size_t end, tw_prefetch prefetch) {
    if (kind == TW_RESIDUE_REAL) {
        enter_real(shape, places, input, rows, first, end, prefetch);
        return;
    }
    KEEP_LOOP
    for (size_t i = first; i < end; i++) {
        entry_target to = {rows + places[i] * POINT_BYTES, .shape = shape};
        row_source from = {input + i * POINT_BYTES, (ptrdiff_t)(shape.length * POINT_BYTES),
                           kind == TW_RESIDUE_INVERSE};
        enter_eight(from, &to);
    }
}

typedef struct held_legs {
    const char *first;
    size_t leg;
    cvec twiddles[3];
} held_legs;

INLINE cvec load_with_held_twiddle(const void *source, size_t leg) {
    const held_legs *from = source;
    cvec x = cvec_load((const void *)(from->first + leg * from->leg));
    return leg ? cvec_mul(x, from->twiddles[leg - 1]) : x;
}

/* Radix 4 leaves room for its twiddles, so they stay in registers for all blocks. */
INLINE void run_held_stage(size_t count, size_t leg, const scalar *twiddles, char *points) {
    KEEP_LOOP
    for (size_t i = 0; i < leg; i++, twiddles += 6) {
        held_legs from = {
            .leg = leg * POINT_BYTES,
            .twiddles = {cvec_set(twiddles), cvec_set(twiddles + 2), cvec_set(twiddles + 4)}};
        KEEP_LOOP
        for (size_t block = 0; block < count; block += 4 * leg) {
            point_legs to = {points + (block + i) * POINT_BYTES, .leg = from.leg};
            from.first = to.first;
            butterfly(4, load_with_held_twiddle, &from, store_point, &to);
        }
    }
}

/* One stage on `count` points, if it is not past the last. Returns the next one's leg. */
INLINE size_t run_stage(size_t count, size_t leg, const scalar *twiddles, char *points) {
    if (leg == count)
        return leg;
    size_t radix = tw_residue_radix(count / leg);
    if (radix == 4) {
        run_held_stage(count, leg, twiddles + 2 * (leg - 1), points);
        return radix * leg;
    }
    KEEP_LOOP
    for (size_t block = 0; block < count; block += radix * leg) {
        point_legs legs = {points + block * POINT_BYTES, leg * POINT_BYTES,
                           .twiddles = twiddles + 2 * (leg - 1)};
        KEEP_LOOP
        for (size_t i = 0; i < leg;
             i++, legs.first += POINT_BYTES, legs.twiddles += 2 * (radix - 1))
            butterfly_in_place(radix, &legs);
    }
    return radix * leg;
}

INLINE void run_block(size_t count, const scalar *twiddles, char *points) {
    size_t leg = run_stage(count, 1, twiddles, points);
    leg = run_stage(count, leg, twiddles, points);
    run_stage(count, leg, twiddles, points);
}

/* Bins k and length - k of the packed row's real signal. Odd ones are kept as their mirror images.
 */
INLINE void untangle_two(row_shape shape, char *rows, const scalar *weights, size_t k, bool odd) {
    const char *packed = rows + (shape.count + 1) * row_pitch(shape);
    size_t image = shape.length - k;
    cvec a = cvec_load((const void *)(packed + k * POINT_BYTES));
    cvec b = cvec_load((const void *)(packed + image * POINT_BYTES));
    cvec t =
        cvec_mul((cvec){vec_sub(a.re, b.re), vec_add(a.im, b.im)}, cvec_set(weights + 2 * (k - 1)));
    cvec near = {vec_add(b.re, t.re), odd ? vec_sub(b.im, t.im) : vec_sub(t.im, b.im)};
    cvec far = {vec_sub(a.re, t.re), odd ? vec_sub(a.im, t.im) : vec_sub(t.im, a.im)};
    char *last = rows + shape.count * row_pitch(shape) + (shape.length - 1) * POINT_BYTES;
    point_store(odd ? last - k / 2 * POINT_BYTES : rows + k / 2 * POINT_BYTES, near);
    point_store(odd ? last - image / 2 * POINT_BYTES : rows + image / 2 * POINT_BYTES, far);
}

/* The bytes from one of the finish's outputs to the next. */
INLINE size_t output_pitch(tw_residue_kind kind, row_shape shape) {
    return (kind == TW_RESIDUE_REAL ? 2 : 1) * shape.count / LANES * (shape.length * POINT_BYTES);
}

INLINE void write_middles(const scalar *factors, vec middles, char *output, size_t pitch) {
    scalar lanes[LANES];
    vec_write(lanes, middles);
    vec sums[2] = {vec_set(0), vec_set(0)};
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        sums[lane % 2] =
            vec_fma(vec_set(lanes[lane]), vec_load(factors + lane * LANES), sums[lane % 2]);
    vec_write(lanes, vec_add(sums[0], sums[1]));
    UNROLL
    for (size_t k = 0; k < PAIRS; k++)
        memcpy(output + pitch / 2 + k * pitch, lanes + 2 * k, PAIR_BYTES);
}

INLINE void untangle_packed(row_shape shape, const tw_residue_tables *tables, char *rows,
                            char *output) {
    const scalar *weights = tables->weights;
    cvec sums = point_load(rows + (shape.count + 1) * row_pitch(shape));
    point_store(rows, (cvec){vec_add(sums.re, sums.im), vec_set(0)});
    KEEP_LOOP
    for (size_t k = 1; k < shape.length / 2; k += 2) {
        untangle_two(shape, rows, weights, k, true);
        untangle_two(shape, rows, weights, k + 1, false);
    }
    write_middles(tables->middles, vec_sub(sums.re, sums.im), output,
                  output_pitch(TW_RESIDUE_REAL, shape));
}

typedef struct bin_target {
    tw_residue_kind kind;
    char *own;
    char *images; /* Where a real signal's last output goes. */
    size_t pitch;
} bin_target;

INLINE void store_bins(void *target, size_t leg, cvec x) {
    const bin_target *to = target;
    if (to->kind != TW_RESIDUE_REAL || leg < LANES / 2) {
        store_row(&(row_target){leg_at(to->own, to->pitch, leg), 0, to->kind == TW_RESIDUE_INVERSE},
                  0, x);
        return;
    }
    char *images = leg_at(to->images, to->pitch, LANES - 1 - leg);
    x.im = -x.im;
    vec_zip(&x.re, &x.im);
    vec_write(images, pairs_reverse(x.im));
    vec_write(images + VECTOR_BYTES, pairs_reverse(x.re));
}

/* The first bin of the tile is `bin`, and its points are in the rows from `points` on. */
INLINE void finish_tile(tw_residue_kind kind, row_shape shape, const char *points,
                        const char *joins, vec scale, char *output, size_t bin) {
    const char *vectors[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        vectors[i] = row_at(points, shape, i);
    cvec legs[LANES];
    load_tile(legs, vectors, kind != TW_RESIDUE_REAL, joins, scale, false, NULL);
    size_t pitch = output_pitch(kind, shape);
    bin_target to = {kind, output + bin * PAIR_BYTES, .pitch = pitch};
    if (kind == TW_RESIDUE_REAL)
        to.images = output + pitch - (bin + LANES - 1) * PAIR_BYTES;
    butterfly(LANES, load_register, legs, store_bins, &to);
}

INLINE void finish(tw_residue_kind kind, row_shape shape, const tw_residue_tables *tables,
                   const char *rows, char *output, size_t first, size_t end, tw_prefetch prefetch) {
    bool real = kind == TW_RESIDUE_REAL;
    size_t tile_bytes = (LANES - 1) * POINT_BYTES;
    const char *joins = (const char *)tables->joins + first * (shape.count / LANES) * tile_bytes;
    vec scale = vec_set((scalar)tables->scale);
    KEEP_LOOP
    for (size_t step = first; step < end; step++) {
        if (real)
            tw_prefetch_step(&prefetch);
        size_t point = tw_residue_point(kind, shape.length, step);
        size_t low = real ? step % 2 : 0;
        const char *points = rows + low * row_pitch(shape) + point * POINT_BYTES;
        size_t bin = (real ? 2 : 1) * shape.count * point + low;
        UNROLL
        for (size_t row = 0; row < shape.count; row += LANES, joins += tile_bytes)
            finish_tile(kind, shape, row_at(points, shape, row), joins, scale, output, bin + row);
    }
    if (real && first == 0) {
        memset(output + SCALAR_BYTES, 0, SCALAR_BYTES);
        memset(output + LANES / 2 * output_pitch(kind, shape) + SCALAR_BYTES, 0, SCALAR_BYTES);
    }
}

INLINE void transform_whole(tw_residue_kind kind, row_shape shape, const tw_residue_tables *tables,
                            const char *input, char *rows, char *output, const tw_flow *flow) {
    static const uint32_t only_place = 0;
    bool real = kind == TW_RESIDUE_REAL;
    enter(kind, shape, shape.length > 1 ? tables->places : &only_place, input, rows, 0,
          shape.length, tw_residue_output_cursor(flow, output));
    const scalar *twiddles = tables->twiddles;
    KEEP_LOOP
    for (size_t row = 0; row < shape.count; row++, twiddles += 2 * (shape.length - 1))
        run_block(shape.length, twiddles,
                  rows + (real && row == 0 ? shape.count + 1 : row) * row_pitch(shape));
    if (real)
        untangle_packed(shape, tables, rows, output);
    /* The finish transposes as it loads, which it cannot do from registers. */
    __asm__ volatile("" : : "r"(rows) : "memory");
    finish(kind, shape, tables, rows, output, 0, shape.length,
           flow ? flow->prefetch : (tw_prefetch){0});
}

#define EACH_KIND(each, ...)                                                                       \
    each(forward, TW_RESIDUE_FORWARD, __VA_ARGS__) each(inverse, TW_RESIDUE_INVERSE, __VA_ARGS__)  \
        each(real, TW_RESIDUE_REAL, __VA_ARGS__)

/* Shorter complex columns are quicker in tiny.h. */
#define EACH_WHOLE(each)                                                                           \
    each(real, TW_RESIDUE_REAL, 3, 8, 1) each(real, TW_RESIDUE_REAL, 4, 16, 1)                     \
        EACH_KIND(each, 5, 8, 4) EACH_KIND(each, 6, 8, 8) EACH_KIND(each, 7, 8, 16)

#define DEFINE_WHOLE(name, kind, bits, count, length)                                              \
    static void name##_whole_##bits(const void *tables, const char *input, char *output,           \
                                    const tw_flow *flow) {                                         \
        _Alignas(TW_CACHE_LINE) char rows[POINT_BYTES * (length) * ((count) + 2)];                 \
        transform_whole(kind, (row_shape){count, length, 0}, tables, input, rows, output, flow);   \
    }

INLINE row_shape shape_of(const tw_residue_tables *tables) {
    return (row_shape){TW_RESIDUES, tables->length, TW_RESIDUE_PADDING};
}

#define DEFINE_PASSES(name, kind, unused)                                                          \
    static void name##_entry(const tw_residue_tables *tables, const char *from, char *to,          \
                             size_t first, size_t end, tw_prefetch prefetch) {                     \
        enter(kind, shape_of(tables), tables->places, from, to, first, end, prefetch);             \
    }                                                                                              \
    static void name##_finish(const tw_residue_tables *tables, const char *from, char *to,         \
                              size_t first, size_t end, tw_prefetch prefetch) {                    \
        finish(kind, shape_of(tables), tables, from, to, first, end, prefetch);                    \
    }

#define DEFINE_BLOCK(bits)                                                                         \
    static void block_##bits(const void *twiddles, char *points) {                                 \
        run_block((size_t)1 << (bits), twiddles, points);                                          \
    }

EACH_WHOLE(DEFINE_WHOLE)
EACH_KIND(DEFINE_PASSES, 0)
DEFINE_BLOCK(5)
DEFINE_BLOCK(6)
DEFINE_BLOCK(7)
DEFINE_BLOCK(8)

static void untangle_row(const tw_residue_tables *tables, char *rows, char *output) {
    untangle_packed(shape_of(tables), tables, rows, output);
}

#define LIST_WHOLE(name, kind, bits, count, length) [bits][kind] = name##_whole_##bits,

#if defined(TW_SIMD_DOUBLE)
#define TABLE ISA_NAME(tw_residue_kernels_f64)
#else
#define TABLE ISA_NAME(tw_residue_kernels_f32)
#endif

const tw_residue_kernels TABLE = {
    .whole = {EACH_WHOLE(LIST_WHOLE)},
    .entry = {forward_entry, inverse_entry, real_entry},
    .finish = {forward_finish, inverse_finish, real_finish},
    .block = {[5] = block_5, block_6, block_7, block_8},
    .untangle = untangle_row,
};

#endif
