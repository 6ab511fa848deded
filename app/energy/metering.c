#include "app/energy/metering.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "app/cli/progress.h"
#include "core/error.h"
#include "core/integer.h"

static const char window_region[] = "window";
static const char trace_region[] = "trace";

/* In a shorter time, one tick more or less of a counter would be drawn as a spike. */
static const double shortest_segment_seconds = 0.05;

struct tw_metering {
    twite_energy *energy;
    twite_energy_info info;
    tw_notes *notes;
    tw_domain_use *domains;
    double idle_watts;
    char sources[TW_NOTE_BYTES / 2];
    tw_power_trace *trace;
    size_t traced[TW_TRACE_SERIES]; /* The domain of each series. */
    twite_energy_reading last_traced[TW_TRACE_SERIES];
    size_t series;
};

tw_energy_use tw_energy_use_of(double seconds, double joules, double idle_watts) {
    return (tw_energy_use){seconds, joules, joules / seconds, idle_watts,
                           joules - idle_watts * seconds};
}

/* The arguments are our own, so it cannot fail. */
static twite_energy_reading reading_of(const tw_metering *self, const char *region, size_t domain) {
    twite_energy_reading reading = {.size = sizeof reading, .joules = NAN};
    twite_energy_read(self->energy, region, domain, &reading);
    return reading;
}

static void add_series(tw_metering *self, size_t domain, const char *name) {
    if (self->series == TW_TRACE_SERIES)
        return;
    tw_clean_text(self->trace->names[self->series], sizeof self->trace->names[0], name);
    self->traced[self->series++] = domain;
}

static twite_status start_trace(tw_metering *self) {
    if (self->info.domains_in_total > 1)
        add_series(self, TWITE_ENERGY_TOTAL, "total");
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (size_t i = 0; i < self->info.domains; i++) {
            const twite_energy_domain *domain = &self->domains[i].domain;
            if (domain->readable && domain->in_total == wanted)
                add_series(self, i, domain->name);
        }
    }
    return twite_energy_start(self->energy, trace_region);
}

double tw_metering_extend_trace(tw_metering *metering) {
    double time = 0;
    for (size_t i = 0; i < metering->series; i++) {
        twite_energy_reading now = reading_of(metering, trace_region, metering->traced[i]);
        twite_energy_reading *before = &metering->last_traced[i];
        time = now.seconds;
        /* A counter may tick more slowly than it is polled, and did not draw 0 W meanwhile. */
        if (isnan(now.joules) || now.joules == before->joules)
            continue;
        if (before->seconds > 0 && now.seconds - before->seconds < shortest_segment_seconds)
            continue;
        double watts = (now.joules - before->joules) / (now.seconds - before->seconds);
        tw_power_trace_add(metering->trace, i,
                           (tw_power_segment){before->seconds, now.seconds, watts, watts});
        *before = now;
    }
    return time;
}

static void note_fault(tw_metering *self, size_t index, twite_energy_reading reading) {
    static const char *const troubles[] = {
        [TWITE_ENERGY_STALLED] = "its counter stood still for seconds, so joules may be missing",
        [TWITE_ENERGY_STILL] = "showed no energy at all; the meter is dead, or the run too short",
        [TWITE_ENERGY_RESET] = "its counter was reset, so its energy is unknown; run again",
        [TWITE_ENERGY_UNREAD] = "stopped giving readings, so its energy is unknown"};
    const twite_energy_domain *domain = &self->domains[index].domain;
    const char *name = domain->name;
    double watts = reading.joules / reading.seconds;
    /* Graphics and other parts that are switched off do stand still. */
    bool is_quiet = reading.fault == TWITE_ENERGY_STILL || reading.fault == TWITE_ENERGY_STALLED;
    if (!domain->readable || (is_quiet && !domain->in_total) ||
        self->domains[index].noted_faults & 1U << reading.fault)
        return;
    self->domains[index].noted_faults |= 1U << reading.fault;
    if (reading.fault == TWITE_ENERGY_TOO_LOW || reading.fault == TWITE_ENERGY_TOO_HIGH)
        tw_note_each(
            self->notes,
            "%s: %.3g W is implausible; if its driver's unit or sign is wrong, give --scale "
            "%s=%s",
            name, watts, name,
            watts < 0                               ? "-1"
            : reading.fault == TWITE_ENERGY_TOO_LOW ? "1000"
                                                    : "0.001");
    else if (reading.fault < TW_COUNT(troubles) && troubles[reading.fault])
        tw_note_each(self->notes, "%s: %s", name, troubles[reading.fault]);
}

static twite_status measure_idle(tw_metering *self, double seconds) {
    const double longest_pause = 0.02;
    TW_TRY(tw_metering_begin(self));
    double end = tw_clock() + seconds;
    for (double left; (left = end - tw_clock()) > 0 && !tw_interrupted();) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(left, longest_pause))}, NULL);
        tw_metering_extend_trace(self);
    }
    TW_TRY(twite_energy_stop(self->energy, window_region));
    for (size_t i = 0; i < self->info.domains; i++) {
        twite_energy_reading reading = reading_of(self, window_region, i);
        self->domains[i].use.idle_watts = reading.joules / reading.seconds;
        if (self->domains[i].domain.in_total && isnan(reading.joules))
            tw_note_each(self->notes, "%s: showed no energy in the idle time; try a longer --idle",
                         self->domains[i].domain.name);
    }
    twite_energy_reading total = reading_of(self, window_region, TWITE_ENERGY_TOTAL);
    self->idle_watts = total.joules / total.seconds;
    return TWITE_OK;
}

static twite_status find_meters(tw_metering *self, const tw_metering_request *request) {
    const char *patterns[TW_MOST_SCALES];
    for (size_t i = 0; i < request->scale_count; i++)
        patterns[i] = request->scale_domains[i];
    twite_energy_options options = {sizeof options, request->sysfs_root,    request->total,
                                    patterns,       request->scale_factors, request->scale_count};
    twite_status status = twite_energy_create(&options, &self->energy);
    /* The library's options have the names of the flags. */
    if (status == TWITE_ERROR_ARGUMENT && strchr(twite_error_message(), ':'))
        return TW_FAIL(status, "--%s; see 'twite energy --list'", twite_error_message());
    TW_TRY(status);
    self->info.size = sizeof self->info;
    return twite_energy_describe(self->energy, &self->info);
}

static twite_status prepare(tw_metering *self, const tw_metering_request *request) {
    TW_TRY(find_meters(self, request));
    self->domains = calloc(self->info.domains + 1, sizeof *self->domains);
    if (!self->domains)
        return TW_OUT_OF_MEMORY();
    bool any_readable = false;
    for (size_t i = 0; i < self->info.domains; i++) {
        twite_energy_domain *domain = &self->domains[i].domain;
        domain->size = sizeof *domain;
        TW_TRY(twite_energy_describe_domain(self->energy, i, domain));
        self->domains[i].use = tw_energy_use_of(NAN, NAN, NAN);
        any_readable = any_readable || domain->readable;
        size_t used = strlen(self->sources);
        if (domain->in_total)
            snprintf(self->sources + used, sizeof self->sources - used, "%s%s", used ? " + " : "",
                     domain->name);
    }
    if (self->info.problem && tw_metering_has_total(self))
        tw_note(self->notes, "the total lacks a meter: %s", self->info.problem);
    else if (self->info.problem && any_readable)
        tw_note(self->notes, "there is no total: %s; choose domains with --total",
                self->info.problem);
    else if (self->info.problem)
        tw_note(self->notes, "energy is not measured: %s", self->info.problem);
    if (self->trace)
        TW_TRY(start_trace(self));
    return any_readable && request->idle_seconds > 0 ? measure_idle(self, request->idle_seconds)
                                                     : TWITE_OK;
}

twite_status tw_metering_open(const tw_metering_request *request, tw_metering **metering,
                              tw_notes *notes) {
    tw_metering *self = calloc(1, sizeof *self);
    *metering = NULL;
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->notes = notes;
    self->trace = request->trace;
    self->idle_watts = NAN;
    twite_status status = prepare(self, request);
    if (status == TWITE_OK)
        *metering = self;
    else
        tw_metering_close(self);
    return status;
}

void tw_metering_close(tw_metering *metering) {
    if (!metering)
        return;
    twite_energy_destroy(metering->energy);
    free(metering->domains);
    free(metering);
}

bool tw_metering_has_total(const tw_metering *metering) {
    return metering->info.domains_in_total > 0;
}

const char *tw_metering_sources(const tw_metering *metering) {
    return *metering->sources ? metering->sources : NULL;
}

const char *tw_metering_governor(const tw_metering *metering) {
    return metering->info.governor;
}

twite_status tw_metering_begin(tw_metering *metering) {
    TW_TRY(twite_energy_forget(metering->energy, window_region));
    return twite_energy_start(metering->energy, window_region);
}

twite_status tw_metering_end(tw_metering *metering, tw_energy_use *total) {
    TW_TRY(twite_energy_stop(metering->energy, window_region));
    tw_metering_extend_trace(metering);
    for (size_t i = 0; i < metering->info.domains; i++) {
        twite_energy_reading reading = reading_of(metering, window_region, i);
        tw_energy_use *use = &metering->domains[i].use;
        *use = tw_energy_use_of(reading.seconds, reading.joules, use->idle_watts);
        note_fault(metering, i, reading);
    }
    twite_energy_reading reading = reading_of(metering, window_region, TWITE_ENERGY_TOTAL);
    *total = tw_energy_use_of(reading.seconds, reading.joules, metering->idle_watts);
    return TWITE_OK;
}

size_t tw_metering_domains(const tw_metering *metering, const tw_domain_use **domains) {
    *domains = metering->domains;
    return metering->info.domains;
}
