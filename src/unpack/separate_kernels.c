/* Compiled once per instruction set. */
#include <string.h>

#include "core/integer.h"
#include "core/memory.h"
#include "simd/simd.h"
#include "unpack/separate.h"

/* Every instruction set interleaves two such cells in one operation, whatever their elements. */
enum { CELL_BYTES = 16 };

typedef uint8_t cell __attribute__((vector_size(CELL_BYTES)));

#define ZIPPED(byte, size, half)                                                                   \
    ((byte) / (size) % 2 * CELL_BYTES + (half)*8 + (byte) / (2 * (size)) * (size) + (byte) % (size))
#define ZIPPED_LOW(byte, size) ZIPPED(byte, size, 0)
#define ZIPPED_HIGH(byte, size) ZIPPED(byte, size, 1)
#if defined(__clang__)
#define ZIP(a, b, half, size) __builtin_shufflevector(a, b, EACH_OF_16(half, size))
#else
#define ZIP(a, b, half, size) __builtin_shuffle(a, b, (cell){EACH_OF_16(half, size)})
#endif
#define ZIP_BY(a, b, half, size)                                                                   \
    ((size) == 1   ? ZIP(a, b, half, 1)                                                            \
     : (size) == 2 ? ZIP(a, b, half, 2)                                                            \
     : (size) == 4 ? ZIP(a, b, half, 4)                                                            \
                   : ZIP(a, b, half, 8))

/* Rotates the bits of each element's index, among `count` cells, left by one. */
INLINE void shuffle_perfectly(cell *cells, size_t count, size_t size) {
    cell before[CELL_BYTES];
    UNROLL
    for (size_t i = 0; i < count; i++)
        before[i] = cells[i];
    UNROLL
    for (size_t i = 0; i < count / 2; i++) {
        cells[2 * i] = ZIP_BY(before[i], before[count / 2 + i], ZIPPED_LOW, size);
        cells[2 * i + 1] = ZIP_BY(before[i], before[count / 2 + i], ZIPPED_HIGH, size);
    }
}

/* Takes the steps that fill a cell, of as many inputs as there are cells. */
INLINE void separate_tile(size_t size, size_t count, const char *from, size_t cell_pitch,
                          char *const *planes, size_t offset) {
    cell cells[CELL_BYTES];
    UNROLL
    for (size_t i = 0; i < count; i++)
        memcpy(&cells[i], from + i * cell_pitch, CELL_BYTES);
    UNROLL
    for (size_t round = 0; round < 4; round++) {
        if (size << round < CELL_BYTES)
            shuffle_perfectly(cells, count, size);
    }
    UNROLL
    for (size_t i = 0; i < count; i++)
        memcpy(planes[i] + offset, &cells[i], CELL_BYTES);
}

INLINE void find_planes(const tw_separation *job, size_t first, size_t count, char **planes) {
    size_t outer = first / job->inner;
    size_t inner = first % job->inner;
    for (size_t i = 0; i < count; i++) {
        planes[i] = job->planes + outer * job->outer_pitch + inner * job->inner_pitch;
        outer += inner + 1 == job->inner;
        inner = inner + 1 == job->inner ? 0 : inner + 1;
    }
}

/* Steps `first` to `end` of `count` inputs from `input` on. `cell_pitch` suits a tile of them. */
INLINE void separate_tiles(size_t size, size_t count, size_t cell_pitch, const tw_separation *job,
                           size_t input, size_t first, size_t end) {
    char *planes[CELL_BYTES];
    find_planes(job, input, count, planes);
    size_t step_bytes = job->step_bytes;
    const char *from = job->steps + input * size;
    for (size_t step = first; step < end; step += CELL_BYTES / size)
        separate_tile(size, count, from + step * step_bytes, cell_pitch, planes, step * size);
}

/* The compiler vectorises this at full width. */
INLINE void split_pairs(size_t size, const char *restrict steps, size_t count, char *restrict first,
                        char *restrict second) {
    for (size_t i = 0; i < count; i++) {
        memcpy(first + i * size, steps + 2 * i * size, size);
        memcpy(second + i * size, steps + (2 * i + 1) * size, size);
    }
}

/* Returns the steps that it has done. */
INLINE size_t separate_quickly(size_t size, const tw_separation *job) {
    size_t side = CELL_BYTES / size;
    size_t whole = job->count - job->count % side;
    size_t dense = job->step_bytes == job->inputs * size ? job->inputs : 0;
    if (dense == 1) {
        memcpy(job->planes, job->steps, job->count * size);
        return job->count;
    }
    if (dense == 2) {
        char *planes[2];
        find_planes(job, 0, 2, planes);
        split_pairs(size, job->steps, job->count, planes[0], planes[1]);
        return job->count;
    }
    if (job->inputs >= side) {
        /* A few lines of each plane at a time. The last tile of a step may overlap the others. */
        size_t run = (size_t)4 * TW_CACHE_LINE / size;
        for (size_t first = 0; first < whole; first += run) {
            for (size_t input = 0; input < job->inputs; input += side)
                separate_tiles(size, side, job->step_bytes, job, tw_min(input, job->inputs - side),
                               first, tw_min(first + run, whole));
        }
    } else if (dense == 4 && side > 4) {
        separate_tiles(size, 4, CELL_BYTES, job, 0, 0, whole);
    } else if (dense == 8 && side > 8) {
        separate_tiles(size, 8, CELL_BYTES, job, 0, 0, whole);
    } else {
        return 0;
    }
    return whole;
}

INLINE void separate(size_t size, tw_separation job) {
    size_t done = separate_quickly(size, &job);
    for (size_t input = 0; input < job.inputs && done < job.count; input++) {
        char *plane = NULL;
        find_planes(&job, input, 1, &plane);
        for (size_t step = done; step < job.count; step++)
            memcpy(plane + step * size, job.steps + step * job.step_bytes + input * size, size);
    }
}

#define DEFINE_SEPARATE(size)                                                                      \
    static void separate_##size(const tw_separation *separation) {                                 \
        separate(size, *separation);                                                               \
    }

DEFINE_SEPARATE(1)
DEFINE_SEPARATE(2)
DEFINE_SEPARATE(4)
DEFINE_SEPARATE(8)

const tw_separate_kernels ISA_NAME(tw_separate_kernels) = {
    {separate_1, separate_2, separate_4, separate_8}};
