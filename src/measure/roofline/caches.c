#include "measure/roofline/caches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"

enum { VALUE_BYTES = 32 };

/* Bandwidth that falls below this share of the level's has left the level. */
static const double step_share = 0.75;

static bool read_value(const char *folder, size_t cpu, size_t index, const char *name,
                       char value[VALUE_BYTES]) {
    char path[4096];
    snprintf(path, sizeof path, "%s/cpu%zu/cache/index%zu/%s", folder, cpu, index, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = fgets(value, VALUE_BYTES, file);
    fclose(file);
    return found;
}

tw_caches tw_caches_listed(const char *folder, const cpu_set_t *cpus, size_t threads) {
    tw_caches caches = {0};
    /* A cache is known by the first of the CPUs that share it. */
    cpu_set_t seen[TW_CACHE_LEVELS];
    memset(seen, 0, sizeof seen);
    char type[VALUE_BYTES];
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        for (size_t i = 0; CPU_ISSET(cpu, cpus) && read_value(folder, cpu, i, "type", type); i++) {
            char level_text[VALUE_BYTES];
            char kibibytes[VALUE_BYTES];
            char sharers[VALUE_BYTES];
            if (type[0] == 'I' || !read_value(folder, cpu, i, "level", level_text) ||
                !read_value(folder, cpu, i, "size", kibibytes) ||
                !read_value(folder, cpu, i, "shared_cpu_list", sharers))
                continue;
            size_t level = strtoul(level_text, NULL, 10) - 1;
            size_t first = strtoul(sharers, NULL, 10) % CPU_SETSIZE;
            if (level < TW_CACHE_LEVELS && !CPU_ISSET(first, &seen[level])) {
                CPU_SET(first, &seen[level]);
                caches.bytes[level] += strtoul(kibibytes, NULL, 10) << 10;
            }
        }
    }
    for (size_t level = 0; level < TW_CACHE_LEVELS; level++) {
        size_t count = (size_t)CPU_COUNT(&seen[level]);
        if (threads < count)
            caches.bytes[level] = caches.bytes[level] / count * threads;
    }
    return caches;
}

tw_caches tw_caches_inferred(size_t first_bytes, const double *bandwidths, size_t count) {
    tw_caches caches = {0};
    double best = bandwidths[0];
    size_t plateau = 1;
    size_t level = 0;
    for (size_t i = 1; i < count; i++, plateau++) {
        if (bandwidths[i] >= step_share * best) {
            best = fmax(best, bandwidths[i]);
            continue;
        }
        /* One size alone is the slope between two levels. Steps past the third extend it. */
        if (plateau > 1 || level == 0)
            caches.bytes[tw_min(level++, TW_CACHE_LEVELS - 1)] = first_bytes << (i - 1);
        best = bandwidths[i];
        plateau = 0;
    }
    return caches;
}
