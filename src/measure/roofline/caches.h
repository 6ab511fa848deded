/* The sizes of the data caches. */
#ifndef TW_MEASURE_ROOFLINE_CACHES_H
#define TW_MEASURE_ROOFLINE_CACHES_H

#include <sched.h>
#include <stddef.h>

enum { TW_CACHE_LEVELS = 3 };

/* The bytes of each level that some threads can use together; 0 for a level that is not known. */
typedef struct tw_caches {
    size_t bytes[TW_CACHE_LEVELS];
} tw_caches;

/* For threads that the system spreads over `cpus`. `folder` is /sys/devices/system/cpu, but in
 * tests. */
tw_caches tw_caches_listed(const char *folder, const cpu_set_t *cpus, size_t threads);

/* For a system that lists none: from the steps in the bandwidth of working sets that start at
 * `first_bytes`, and double until they are far past every cache. */
tw_caches tw_caches_inferred(size_t first_bytes, const double *bandwidths, size_t count);

#endif
