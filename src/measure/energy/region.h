/* The time and energy that a named region has gathered. */
#ifndef TW_MEASURE_ENERGY_REGION_H
#define TW_MEASURE_ENERGY_REGION_H

#include "measure/energy/gauge.h"

typedef struct tw_region_share {
    double joules;
    twite_energy_fault fault;
} tw_region_share;

typedef struct tw_region {
    struct tw_region *next;
    const char *name;
    uint64_t starts, stops;
    double seconds;
    double running_seconds;   /* Since it last began to run. */
    tw_region_share shares[]; /* One for each domain. */
} tw_region;

/* To be freed with free(). NULL if memory ran out. */
tw_region *tw_region_create(const char *name, size_t domains);

/* Adds a step of each domain, which together took `seconds`. */
void tw_region_add(tw_region *region, const tw_energy_step *steps, size_t domains, double seconds);

/* `index` is a domain's, or TWITE_ENERGY_TOTAL. */
twite_energy_reading tw_region_read(const tw_region *region, const tw_domains *domains,
                                    size_t index);

#endif
