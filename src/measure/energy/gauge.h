/* Turns one domain's readings into the joules between them. */
#ifndef TW_MEASURE_ENERGY_GAUGE_H
#define TW_MEASURE_ENERGY_GAUGE_H

#include "measure/energy/meter.h"
#include "twite/energy.h"

/* All zeros is a gauge that has had no reading. */
typedef struct tw_gauge {
    bool has_reading;
    int64_t reading;
    double read_at, moved_at; /* When it was last read, and last changed. */
    double largest_step;
} tw_gauge;

typedef struct tw_energy_step {
    double joules;
    double still_seconds; /* For which a counter has not moved. */
    twite_energy_fault fault;
} tw_energy_step;

/* Reads the domain. Where that fails, the next step makes up for it, unless this one has to be
 * `exact` because a region starts or stops here. */
tw_energy_step tw_gauge_step(tw_gauge *gauge, const tw_domains *domains, const tw_domain *domain,
                             double now, bool exact);

#endif
