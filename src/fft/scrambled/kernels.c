/* The kernels between a transform's two ends. Compiled once per instruction set. */
#include "fft/scrambled/kernels.h"

#include <string.h>

#include "core/integer.h"
#include "core/memory.h"
#include "fft/kernels/lean_eight.h"
#include "fft/scrambled/legs.h"
#include "simd/shuffles.h"

INLINE void butterfly_in_place(size_t radix, load_fn *load, float *first, size_t leg,
                               const float *twiddles) {
#if VECTOR_BYTES == 32
    if (radix == 8 && load == load_twiddled) {
        lean_butterfly_8(first, leg, twiddles);
        return;
    }
#endif
    any_butterfly(radix, load, &(leg_source){first, leg, twiddles}, store_plain,
                  &(leg_target){first, leg});
}

INLINE void sweep(size_t radix, load_fn *load, const tw_fft_stage *shape, float *data,
                  size_t blocks, const float *twiddles, tw_prefetch *prefetch) {
    const tw_fft_stage stage = *shape;
    tw_prefetch ahead = *prefetch;
    for (size_t block = 0; block < blocks; block++) {
        const float *own = twiddles ? twiddles + 2 * (radix - 1) * block : NULL;
        for (size_t run = 0; run < stage.runs; run++) {
            float *first = data + block * stage.block_pitch + run * stage.run_pitch;
            for (size_t i = 0; i < stage.run_length; i++, first += POINT) {
                tw_prefetch_step(&ahead);
                butterfly_in_place(radix, load, first, stage.leg, own);
            }
        }
    }
    prefetch->next = ahead.next;
}

/* Each block is one butterfly. */
INLINE void sweep_last(size_t radix, float *data, size_t pitch, size_t blocks,
                       const float *twiddles, tw_prefetch *prefetch) {
    tw_prefetch ahead = *prefetch;
    for (; blocks > 0; blocks--, data += pitch, twiddles += 2 * (radix - 1)) {
        tw_prefetch_step(&ahead);
        butterfly_in_place(radix, load_twiddled, data, POINT, twiddles);
    }
    prefetch->next = ahead.next;
}

INLINE void any_stage(size_t radix, const tw_fft_stage *stage, float *data, size_t blocks,
                      const float *twiddles, tw_prefetch *prefetch) {
    if (twiddles && stage->leg == POINT)
        sweep_last(radix, data, stage->block_pitch, blocks, twiddles, prefetch);
    else if (twiddles)
        sweep(radix, load_twiddled, stage, data, blocks, twiddles, prefetch);
    else
        sweep(radix, load_plain, stage, data, blocks, NULL, prefetch);
}

typedef struct twist_target {
    leg_target legs;
    cvec factor;
} twist_target;

INLINE void store_twisted(void *target, size_t leg, cvec value) {
    twist_target *to = target;
    store_plain(&to->legs, leg, cvec_mul(value, to->factor));
}

INLINE void any_twist(size_t radix, const tw_fft_stage *shape, float *data, const float *twists,
                      tw_prefetch *prefetch) {
    const tw_fft_stage stage = *shape;
    const float *factor = twists + (radix - 1) * POINT;
    tw_prefetch ahead = *prefetch;
    for (size_t run = 0; run < stage.runs; run++) {
        float *first = data + run * RUN;
        for (size_t i = 0; i < RADIX; i++, first += POINT, factor += POINT) {
            tw_prefetch_step(&ahead);
            butterfly(radix, load_twisted, &(leg_source){first, stage.leg, twists}, store_twisted,
                      &(twist_target){{first, stage.leg}, cvec_load(factor)});
        }
    }
    prefetch->next = ahead.next;
}

#define DEFINE_STAGE(radix)                                                                        \
    static void stage_##radix(const tw_fft_stage *stage, float *data, size_t blocks,               \
                              const float *twiddles, tw_prefetch *prefetch) {                      \
        any_stage(radix, stage, data, blocks, twiddles, prefetch);                                 \
    }

#define DEFINE_RADIX(radix)                                                                        \
    DEFINE_STAGE(radix)                                                                            \
    static void twist_##radix(const tw_fft_stage *stage, float *data, const float *twists,         \
                              tw_prefetch *prefetch) {                                             \
        any_twist(radix, stage, data, twists, prefetch);                                           \
    }

DEFINE_RADIX(2)
DEFINE_STAGE(3)
DEFINE_RADIX(4)
DEFINE_STAGE(5)
DEFINE_STAGE(6)
DEFINE_STAGE(7)
DEFINE_RADIX(8)
DEFINE_STAGE(10)
DEFINE_RADIX(16)

INLINE void store_in_tiles(void *target, size_t leg, cvec value) {
    vec(*parts)[RADIX] = target;
    parts[0][leg] = value.re;
    parts[1][leg] = value.im;
}

/* Transposes the points from `tile` on. */
INLINE void store_tile(vec parts[2][RADIX], size_t tile, float *points) {
    UNROLL
    for (size_t part = 0; part < 2; part++) {
        vec_transpose(parts[part] + tile);
        UNROLL
        for (size_t j = 0; j < LANES; j++)
            vec_store(points + j * POINT + part * LANES, parts[part][tile + j]);
    }
}

INLINE void turn_run(const float *data, const float *twiddles, float *rows, size_t row_pitch) {
    vec parts[2][RADIX];
    butterfly(RADIX, load_twiddled, &(leg_source){data, POINT, twiddles}, store_in_tiles, parts);
    UNROLL
    for (size_t tile = 0; tile < RADIX; tile += LANES, rows += row_pitch)
        store_tile(parts, tile, rows);
}

static void turn(const float *data, size_t runs, size_t run_pitch, const float *twiddles,
                 float *rows, size_t row_pitch, tw_prefetch *prefetch) {
    tw_prefetch ahead = *prefetch;
    for (size_t run = 0; run < runs; run++, data += run_pitch, twiddles += 2 * (RADIX - 1)) {
        tw_prefetch_step(&ahead);
        turn_run(data, twiddles, rows + run * (RADIX / LANES) * row_pitch, row_pitch);
    }
    prefetch->next = ahead.next;
}

#if LANES >= 8

/* As many bytes as a tile has. */
INLINE void prefetch_tile(uintptr_t start, size_t tile) {
    enum { BYTES = LANES * POINT * sizeof(float) };
    if (!start)
        return;
    UNROLL
    for (size_t i = 0; i < BYTES; i += TW_CACHE_LINE)
        tw_prefetch_line(start + tile * BYTES + i);
}

/* A butterfly of radix 8 spills some of 16 registers, and its long chains fill a Zen 3's scheduler.
 * One of radix 4 keeps its twiddles in registers, and takes less time for each bit. */
typedef struct held_twiddles {
    const float *data;
    size_t leg;
    const cvec *twiddles; /* For each leg. */
} held_twiddles;

INLINE cvec load_each_twiddled(const void *source, size_t leg) {
    const held_twiddles *from = source;
    return cvec_mul(cvec_load(from->data + leg * from->leg), from->twiddles[leg]);
}

INLINE void sweep_block(load_fn *load, float *data, size_t points, const cvec *twiddles) {
    size_t leg = points / 4 * POINT;
    for (float *first = data; first < data + leg; first += POINT)
        butterfly(4, load, &(held_twiddles){first, leg, twiddles}, store_plain,
                  &(leg_target){first, leg});
}

INLINE void start_leaves(size_t points, tw_fft_leaves leaves) {
    for (size_t i = 0; i < leaves.count; i++) {
        const float *own = leaves.first_twiddles + 4 * POINT * i;
        cvec held[4] = {cvec_load(own), cvec_load(own + POINT), cvec_load(own + 2 * POINT),
                        cvec_load(own + 3 * POINT)};
        sweep_block(load_each_twiddled, leaves.data + i * (points + 1) * POINT, points, held);
    }
}

static void copy_pieces(const char *from, size_t pitch, size_t legs, size_t bytes, char *to) {
    enum { STEP = 256 };
    for (; legs > 0; legs--, from += pitch) {
        for (const char *next = from; next < from + bytes; next += STEP, to += STEP) {
            UNROLL
            for (size_t i = 0; i < STEP; i += sizeof(vec)) {
                if (i % TW_CACHE_LINE == 0)
                    tw_prefetch_line((uintptr_t)next + bytes + i);
                vec_write(to + i, vec_read(next + i));
            }
        }
    }
}

/* Transposes four points into one half of a leaf's run, or all of them with 16 lanes. */
enum { TURNED_AT_ONCE = LANES == 8 ? 4 : LANES };

INLINE void store_turned(vec parts[2][RADIX], float *points) {
#if LANES == 8
    UNROLL
    for (size_t part = 0; part < 2; part++) {
        transpose_quads(parts[part]);
        UNROLL
        for (size_t j = 0; j < 4; j++)
            vec_store(points + j * POINT + part * LANES, parts[part][j]);
    }
#else
    store_tile(parts, 0, points);
#endif
}

static void turn_tiles(const float *data, size_t count, const float *last, const float *factor,
                       float *runs, uintptr_t wanted) {
    cvec held = cvec_load(factor);
    for (size_t done = 0; done < count; done++, data += LANES * POINT, runs += RUN) {
        prefetch_tile(wanted, done);
        const float *tile = data < last ? data : last;
        UNROLL
        for (size_t first = 0; first < LANES; first += TURNED_AT_ONCE) {
            vec parts[2][RADIX];
            UNROLL
            for (size_t i = 0; i < TURNED_AT_ONCE; i++)
                store_in_tiles(parts, i, cvec_mul(cvec_load(tile + (first + i) * POINT), held));
            store_turned(parts, runs + first * POINT);
        }
    }
}

INLINE vec load_vector(const void *source, size_t leg) {
    return vec_pin(vec_load((const float *)source + leg * LANES));
}

static void real_tile(const float *samples, float *run, float *folded) {
    vec parts[2][RADIX];
    real_butterfly(2 * RADIX, load_vector, samples, store_in_tiles, parts);
    cvec_store(folded, (cvec){parts[0][0], parts[1][0]});
    store_in_tiles(parts, 0, (cvec){parts[0][1], parts[1][1]});
    store_tile(parts, 0, run);
}

#endif

#if LANES == 16

static void large_leaves(const tw_fft_leaves *arguments) {
    const tw_fft_leaves leaves = *arguments;
    start_leaves(TW_FFT_LARGE_LEAF, leaves);
    KEEP_LOOP
    for (size_t run = 0; run < leaves.count * TW_FFT_LARGE_LEAF / RADIX; run++) {
        prefetch_tile(leaves.wanted, run);
        turn_run(leaves.data + (run * RADIX + run * RADIX / TW_FFT_LARGE_LEAF) * POINT,
                 leaves.last_twiddles + run * 2 * (RADIX - 1), leaves.runs + run * RUN, 0);
    }
}

#elif LANES == 8

INLINE cvec load_later_twiddled(const void *source, size_t leg) {
    return leg == 0 ? cvec_load(((const held_twiddles *)source)->data)
                    : load_each_twiddled(source, leg);
}

INLINE void turn_two(const float *data, const float *twiddles, float *run) {
    UNROLL
    for (size_t i = 0; i < 2; i++) {
        vec parts[2][RADIX];
        butterfly(4, load_twiddled, &(leg_source){data + 4 * i * POINT, POINT, twiddles + 6 * i},
                  store_in_tiles, parts);
        store_turned(parts, run + 4 * i * POINT);
    }
}

INLINE void any_leaves(size_t points, const tw_fft_leaves *arguments) {
    const tw_fft_leaves leaves = *arguments;
    start_leaves(points, leaves);
    for (size_t i = 0; points == TW_FFT_LARGE_LEAF && i < 4 * leaves.count; i++) {
        const float *own = leaves.middle_twiddles + 6 * i;
        cvec held[4] = {[1] = cvec_set(own), cvec_set(own + 2), cvec_set(own + 4)};
        sweep_block(load_later_twiddled, leaves.data + (i * points / 4 + i / 4) * POINT, points / 4,
                    held);
    }
    for (size_t run = 0; run < leaves.count * points / RADIX; run++) {
        prefetch_tile(leaves.wanted, run);
        turn_two(leaves.data + (run * RADIX + run * RADIX / points) * POINT,
                 leaves.last_twiddles + 12 * run, leaves.runs + run * RUN);
    }
}

static void small_leaves(const tw_fft_leaves *leaves) {
    any_leaves(TW_FFT_SMALL_LEAF, leaves);
}

static void large_leaves(const tw_fft_leaves *leaves) {
    any_leaves(TW_FFT_LARGE_LEAF, leaves);
}

#endif

/* Copies the pieces of four rows, and prefetches what follows them. */
INLINE void strip_four(size_t width, const char *line, size_t leg_bytes, char *to,
                       size_t strip_bytes) {
    size_t bytes = tw_max(width, TW_CACHE_LINE);
    size_t pieces = bytes / width;
    UNROLL
    for (size_t j = 0; j < 4; j++) {
        for (size_t next = bytes; next < 2 * bytes; next += TW_CACHE_LINE)
            tw_prefetch_line((uintptr_t)line + j * leg_bytes + next);
    }
    UNROLL
    for (size_t i = 0; i < pieces; i++) {
        UNROLL
        for (size_t j = 0; j < 4; j++)
            memcpy(to + i * strip_bytes + j * width, line + j * leg_bytes + i * width, width);
    }
}

INLINE void any_strip(size_t width, const tw_fft_strips *strips, const char *rows, char *to) {
    const tw_fft_strips shape = *strips;
    size_t leg_bytes = shape.butterflies * shape.row_bytes;
    for (size_t leg = 0; leg < shape.legs; leg += 4) {
        for (size_t q = 0; q < shape.butterflies; q++)
            strip_four(width, rows + leg * leg_bytes + q * shape.row_bytes, leg_bytes,
                       to + (q * shape.legs + leg) * width, shape.strip_bytes);
    }
}

#define DEFINE_STRIP(width)                                                                        \
    static void strip_##width(const tw_fft_strips *shape, const char *rows, char *strips) {        \
        any_strip(width, shape, rows, strips);                                                     \
    }

DEFINE_STRIP(4)
DEFINE_STRIP(8)
DEFINE_STRIP(16)
DEFINE_STRIP(32)
DEFINE_STRIP(64)
DEFINE_STRIP(128)

const tw_scrambled_kernels ISA_NAME(tw_scrambled_kernels) = {
    .lanes = LANES,
    .radix = RADIX,
    .stage = {[2] = stage_2,
              stage_3,
              stage_4,
              stage_5,
              stage_6,
              stage_7,
              stage_8,
              [10] = stage_10,
              [16] = stage_16},
    .twist = {twist_2, twist_4, twist_8, twist_16},
    .turn = turn,
    .strip = {strip_4, strip_8, strip_16, strip_32, strip_64, strip_128},
#if LANES == 8
    .leaves[0] = small_leaves,
#endif
#if LANES >= 8
    .leaves[1] = large_leaves,
    .copy_pieces = copy_pieces,
    .turn_tiles = turn_tiles,
    .real_tile = real_tile,
#endif
};
