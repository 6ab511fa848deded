/** The empirical roofline: the most arithmetic and bandwidth that this machine delivers, found by
 * timing chains of FMAs of many lengths over working sets of many sizes.
 *
 * It needs no privileges or counters. An FMA is two flops, and giga is 10^9. Bytes are those that a
 * kernel loads and stores, not what the caches move on its behalf.
 */
#ifndef TWITE_ROOFLINE_H
#define TWITE_ROOFLINE_H

#include <stddef.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_ROOFLINE_MAX_SECONDS 3600

typedef enum twite_memory_level {
    TWITE_LEVEL_L1 = 0,
    TWITE_LEVEL_L2 = 1,
    TWITE_LEVEL_L3 = 2,
    TWITE_LEVEL_DRAM = 3
} twite_memory_level;

#define TWITE_MEMORY_LEVELS 4

/** Called on the measuring thread, between trials, with the share that is done, from 0 to 1.
 * Returns 0 to go on, or anything else to stop. */
typedef int twite_roofline_progress(void *context, double share);

/** Start from `{.size = sizeof options}`: zero is the default of every other field. */
typedef struct twite_roofline_options {
    size_t size;
    size_t threads; /**< Default: the CPUs allowed. */
    /** Trials are repeated for about this long, and the best run of each counts. Default 3. */
    double seconds;
    twite_roofline_progress *progress;
    void *progress_context;
} twite_roofline_options;

/** The figures are for all threads together. The caller sets `size`. */
typedef struct twite_roofline_info {
    size_t size;
    size_t threads;
    const char *isa;       /**< As from twite_isa(). */
    double peak_gflops[2]; /**< FMAs alone, by TWITE_F32 and TWITE_F64. */
    /** FMAs with additions beside them; NaN where that gains under 5%. */
    double fma_add_gflops[2];
    /** By twite_memory_level, never rising. NaN for a cache that the CPU lacks. */
    double bandwidth_gbs[TWITE_MEMORY_LEVELS];
    /** What the threads can use; 0 if it is absent. */
    size_t cache_bytes[TWITE_MEMORY_LEVELS - 1];
    size_t trials;
} twite_roofline_info;

/** One cell of the sweep, at its best. The caller sets `size`. */
typedef struct twite_roofline_trial {
    size_t size;
    /** "read", "update" (in place), "combine" (two loads and a store), "copy", "stream" (a copy
     * past the caches) or "fma+add". */
    const char *kernel;
    twite_precision precision;
    twite_memory_level level;
    size_t working_set; /**< In bytes, of all threads. */
    double flops_per_element;
    double gflops, gbs;
} twite_roofline_trial;

/** A run of the caller's own kernel, on as many threads as the roofline has. */
typedef struct twite_roofline_point {
    size_t size;
    double flops;          /**< May be 0: then only the bandwidth bounds it. */
    double bytes, seconds; /**< Above 0. */
    /** The bytes that it goes round in. 0 means the slowest level that is fast enough for it. */
    size_t working_set;
    twite_precision precision;
} twite_roofline_point;

/** Where a point lies. The caller sets `size`. */
typedef struct twite_roofline_place {
    size_t size;
    double intensity; /**< Flops a byte. */
    double gflops, gbs;
    twite_memory_level level;
    int memory_bound; /**< Nonzero: at this intensity, the level's roof is below the ceiling. */
    /** Of that roof or of the highest ceiling, whichever is lower. Above 1, a count is wrong, or
     * the machine was busy while the roofs were measured. */
    double share;
} twite_roofline_place;

typedef struct twite_roofline twite_roofline;

/** Measures. Meanwhile it takes four times the caches' size in memory, and at least 64 MiB.
 * `options` may be NULL. On failure `*created` is NULL. */
TWITE_API twite_status twite_roofline_create(const twite_roofline_options *options,
                                             twite_roofline **created);

/** Takes NULL. */
TWITE_API void twite_roofline_destroy(twite_roofline *roofline);

TWITE_API twite_status twite_roofline_describe(const twite_roofline *roofline,
                                               twite_roofline_info *info);

TWITE_API twite_status twite_roofline_describe_trial(const twite_roofline *roofline, size_t index,
                                                     twite_roofline_trial *trial);

TWITE_API twite_status twite_roofline_locate(const twite_roofline *roofline,
                                             const twite_roofline_point *point,
                                             twite_roofline_place *place);

/** Runs the kernel of the peak for `seconds`, on random numbers, and gives its mean speed.
 * Divided by the watts that a meter reads meanwhile, that is GFLOPS/W. */
TWITE_API twite_status twite_roofline_sustain(const twite_roofline *roofline,
                                              twite_precision precision, double seconds,
                                              double *gflops);

#ifdef __cplusplus
}
#endif

#endif
