#include "measure/energy/region.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Twice the time between the ticks of the slowest counter. */
static const double stall_seconds = 2;

tw_region *tw_region_create(const char *name, size_t domains) {
    size_t bytes = sizeof(tw_region) + domains * sizeof(tw_region_share);
    tw_region *region = calloc(1, bytes + strlen(name) + 1);
    if (region)
        region->name = memcpy((char *)region + bytes, name, strlen(name) + 1);
    return region;
}

static twite_energy_fault worse(twite_energy_fault one, twite_energy_fault other) {
    return one > other ? one : other;
}

void tw_region_add(tw_region *region, const tw_energy_step *steps, size_t domains, double seconds) {
    region->seconds += seconds;
    region->running_seconds += seconds;
    for (size_t i = 0; i < domains; i++) {
        tw_region_share *share = &region->shares[i];
        share->joules += steps[i].joules;
        share->fault = worse(share->fault, steps[i].fault);
        if (fmin(steps[i].still_seconds, region->running_seconds) > stall_seconds)
            share->fault = worse(share->fault, TWITE_ENERGY_STALLED);
    }
}

static twite_energy_fault fault_of(const tw_region *region, const tw_domains *domains,
                                   size_t index) {
    const tw_domain *domain = &domains->list[index];
    tw_region_share share = region->shares[index];
    double watts = share.joules / region->seconds;
    if (domain->error)
        return TWITE_ENERGY_UNREAD;
    return worse(share.fault, share.joules == 0                  ? TWITE_ENERGY_STILL
                              : fabs(watts) > domain->most_watts ? TWITE_ENERGY_TOO_HIGH
                              : watts < domain->least_watts      ? TWITE_ENERGY_TOO_LOW
                                                                 : TWITE_ENERGY_SOUND);
}

twite_energy_reading tw_region_read(const tw_region *region, const tw_domains *domains,
                                    size_t index) {
    twite_energy_reading reading = {.seconds = region->seconds, .starts = region->starts};
    size_t parts = 0;
    for (size_t i = 0; i < domains->count; i++) {
        if (index == TWITE_ENERGY_TOTAL ? !domains->list[i].in_total : i != index)
            continue;
        parts++;
        reading.joules += region->shares[i].joules;
        reading.fault = worse(reading.fault, fault_of(region, domains, i));
    }
    if (parts == 0)
        reading.fault = TWITE_ENERGY_UNREAD;
    if (reading.fault == TWITE_ENERGY_STILL && reading.joules != 0)
        reading.fault = TWITE_ENERGY_STALLED;
    if (reading.fault >= TWITE_ENERGY_STILL)
        reading.joules = NAN;
    return reading;
}
