/* Measures the energy of windows of time, against the idle power before the first. */
#ifndef TW_APP_ENERGY_METERING_H
#define TW_APP_ENERGY_METERING_H

#include "app/energy/power_trace.h"
#include "io/text/text.h"
#include "twite/energy.h"

enum { TW_MOST_SCALES = 32, TW_SCALE_PATTERN_BYTES = 128 };

typedef struct tw_metering_request {
    const char *sysfs_root; /* Or NULL. */
    double idle_seconds;
    const char *total; /* As in twite_energy_options. */
    char scale_domains[TW_MOST_SCALES][TW_SCALE_PATTERN_BYTES];
    double scale_factors[TW_MOST_SCALES];
    size_t scale_count;
    /* Or NULL. It gets the total and the first few domains, at times that count from the start of
     * the idle time. */
    tw_power_trace *trace;
} tw_metering_request;

/* NaN where not measured. */
typedef struct tw_energy_use {
    double seconds, joules, watts, idle_watts, dynamic_joules;
} tw_energy_use;

tw_energy_use tw_energy_use_of(double seconds, double joules, double idle_watts);

typedef struct tw_domain_use {
    twite_energy_domain domain;
    tw_energy_use use;
    unsigned noted_faults; /* A bit for each. */
} tw_domain_use;

typedef struct tw_metering tw_metering;

/* No meter is no failure: one note says why, and no idle time is spent. An interrupt cuts the idle
 * time short. `notes` must outlast the metering, which adds one for each meter that misbehaves. */
twite_status tw_metering_open(const tw_metering_request *request, tw_metering **metering,
                              tw_notes *notes);

/* Takes NULL. */
void tw_metering_close(tw_metering *metering);

bool tw_metering_has_total(const tw_metering *metering);

/* The domains in the total, as "package-0 + gpu0"; NULL if there are none. */
const char *tw_metering_sources(const tw_metering *metering);

/* NULL if it is unknown. */
const char *tw_metering_governor(const tw_metering *metering);

/* These may be repeated, and each window stands on its own. */
twite_status tw_metering_begin(tw_metering *metering);
twite_status tw_metering_end(tw_metering *metering, tw_energy_use *total);

/* Every domain, with its use in the latest window. Returns their count. */
size_t tw_metering_domains(const tw_metering *metering, const tw_domain_use **domains);

/* Adds what the meters have given since the last call to the trace, if there is one. Returns the
 * trace's time. */
double tw_metering_extend_trace(tw_metering *metering);

#endif
