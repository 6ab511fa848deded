#include "measure/energy/gauge.h"

#include <math.h>

/* After a longer silence, a wrap or a change of power may have gone unseen. */
static const double longest_silence_seconds = 2;

/* The slowest counters tick this often, so a step may hold this much more time than has passed. */
static const double tick_seconds = 0.1;

static tw_energy_step count(tw_gauge *gauge, const tw_domain *domain, int64_t reading, double now) {
    int64_t ticks = 0;
    bool fell = reading < gauge->reading;
    bool overflowed = __builtin_sub_overflow(reading, gauge->reading, &ticks) ||
                      (fell && __builtin_add_overflow(ticks, domain->range, &ticks));
    double joules = (double)ticks * domain->unit;
    /* Taken as a wrap, a reset gives a step that is absurd, and far beyond any before it. */
    bool absurd = fabs(joules) > domain->most_watts * (now - gauge->moved_at + tick_seconds) &&
                  fabs(joules) > 100 * gauge->largest_step;
    if (overflowed || ticks < 0 || (fell && absurd))
        return (tw_energy_step){.fault = TWITE_ENERGY_RESET};
    gauge->largest_step = fmax(gauge->largest_step, fabs(joules));
    return (tw_energy_step){joules, ticks ? 0 : now - gauge->moved_at, TWITE_ENERGY_SOUND};
}

tw_energy_step tw_gauge_step(tw_gauge *gauge, const tw_domains *domains, const tw_domain *domain,
                             double now, bool exact) {
    tw_energy_step step = {.fault = TWITE_ENERGY_UNREAD};
    if (domain->error)
        return step;
    int64_t reading = 0;
    /* A meter that has gone for good must not hold up every call. */
    bool patient = exact && (gauge->has_reading || gauge->read_at == 0);
    if ((patient ? tw_domain_read_patiently : domain->meter->read)(domains, domain, &reading) !=
        0) {
        if (exact || now - gauge->read_at > longest_silence_seconds)
            *gauge = (tw_gauge){.read_at = now, .largest_step = gauge->largest_step};
        return gauge->has_reading ? (tw_energy_step){0} : step;
    }
    if (gauge->has_reading && domain->is_counter)
        step = count(gauge, domain, reading, now);
    else if (gauge->has_reading)
        step = (tw_energy_step){.joules = ((double)gauge->reading + (double)reading) / 2 *
                                          domain->unit * (now - gauge->read_at)};
    if (!gauge->has_reading || reading != gauge->reading)
        gauge->moved_at = now;
    gauge->has_reading = true;
    gauge->reading = reading;
    gauge->read_at = now;
    return step;
}
