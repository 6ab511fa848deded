#include "twite/energy.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/sized.h"
#include "measure/energy/region.h"
#include "measure/energy/total.h"

/* NVML misbehaves below 50 ms, and no sensor's average is much longer than this. */
static const double usual_poll_seconds = 0.1;
static const double least_poll_seconds = 0.005;

struct twite_energy {
    tw_domains domains;
    char problem[TW_REMARK_BYTES];
    char governor[128];
    double poll_seconds;
    bool has_poller;
    pthread_t poller;
    pthread_cond_t wake;
    pthread_mutex_t lock; /* Guards the rest. */
    bool ending;
    tw_arena arena;
    tw_gauge *gauges;
    tw_energy_step *steps;
    tw_region *regions;
    size_t running;
    double sampled_at;
};

static void sample(twite_energy *self, bool exact) {
    const tw_domains *domains = &self->domains;
    double now = tw_clock();
    for (size_t i = 0; i < domains->count; i++)
        self->steps[i] = tw_gauge_step(&self->gauges[i], domains, &domains->list[i], now, exact);
    for (tw_region *region = self->regions; region; region = region->next) {
        if (region->starts > region->stops)
            tw_region_add(region, self->steps, domains->count, now - self->sampled_at);
    }
    self->sampled_at = now;
}

static void *poll_meters(void *context) {
    twite_energy *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->ending) {
        /* The pause counts from now, so that slow meters cannot keep the lock from callers. */
        double due = tw_clock() + self->poll_seconds;
        struct timespec until = {(time_t)due, (long)(1e9 * (due - floor(due)))};
        if (self->running == 0)
            pthread_cond_wait(&self->wake, &self->lock);
        else if (pthread_cond_timedwait(&self->wake, &self->lock, &until) != 0)
            sample(self, false);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* Two wraps between readings would look like one, so a small counter is read more often. */
static twite_status start_poller(twite_energy *self) {
    const double busy_watts = 2000;
    bool any_readable = false;
    self->poll_seconds = usual_poll_seconds;
    for (size_t i = 0; i < self->domains.count; i++) {
        const tw_domain *domain = &self->domains.list[i];
        double lap_seconds = fabs((double)domain->range * domain->unit) / busy_watts;
        any_readable = any_readable || !domain->error;
        if (domain->range > 0)
            self->poll_seconds = fmax(fmin(self->poll_seconds, lap_seconds), least_poll_seconds);
    }
    if (!any_readable)
        return TWITE_OK;
    self->has_poller = pthread_create(&self->poller, NULL, poll_meters, self) == 0;
    return self->has_poller
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_MEMORY, "cannot start a thread to poll the meters");
}

static twite_status apply_scales(tw_domains *domains, const twite_energy_options *options) {
    for (size_t scale = 0; scale < options->scale_count; scale++) {
        if (!options->scale_domains || !options->scale_factors || !options->scale_domains[scale])
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "scale_domains or scale_factors holds NULL");
        if (!isnormal(options->scale_factors[scale]))
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "scale_factors[%zu] must be finite, and not 0",
                           scale);
        TW_TRY(tw_check_patterns(domains, options->scale_domains[scale], "scale"));
        for (size_t i = 0; i < domains->count; i++) {
            tw_domain *domain = &domains->list[i];
            if (tw_domain_matches(domain, options->scale_domains[scale])) {
                domain->unit *= options->scale_factors[scale];
                domain->least_watts = 0;
            }
        }
    }
    return TWITE_OK;
}

/* CPUs can differ, so each governor is listed once. */
static twite_status add_governor(void *context, const char *folder, const char *entry) {
    (void)entry;
    twite_energy *self = context;
    tw_sysfs_word name = tw_sysfs_text(folder, "cpufreq/scaling_governor");
    size_t used = strlen(self->governor);
    if (!strstr(self->governor, name.text))
        snprintf(self->governor + used, sizeof self->governor - used, "%s%s", used ? ", " : "",
                 name.text);
    return TWITE_OK;
}

static twite_status prepare(twite_energy *self, const twite_energy_options *options) {
    const char *root = options->sysfs_root ? options->sysfs_root : "/sys";
    if (strlen(root) > TW_PATH_BYTES - 128)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "sysfs_root is longer than %d bytes",
                       TW_PATH_BYTES - 128);
    TW_TRY(tw_domains_find(&self->domains, root));
    TW_TRY(apply_scales(&self->domains, options));
    TW_TRY(tw_choose_total(&self->domains, options->total, root, self->problem));
    TW_TRY(tw_sysfs_each(tw_sysfs_file(root, "devices/system/cpu").text, add_governor, self));
    self->gauges = tw_arena_array(&self->arena, self->domains.count, sizeof *self->gauges);
    self->steps = tw_arena_array(&self->arena, self->domains.count, sizeof *self->steps);
    return self->arena.failed ? TWITE_ERROR_MEMORY : start_poller(self);
}

static twite_status require(const void *argument, const char *name) {
    return argument ? TWITE_OK : TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", name);
}

twite_status twite_energy_create(const twite_energy_options *options, twite_energy **created) {
    TW_TRY(require(created, "created"));
    *created = NULL;
    twite_energy_options own = {0};
    if (options)
        TW_TRY(tw_sized_read(&own, sizeof own, TW_SIZE_THROUGH(twite_energy_options, scale_count),
                             options, "options"));
    twite_energy *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&self->lock, NULL);
    /* Neither our thread nor any that NVML starts may take the caller's signals. */
    sigset_t every_signal;
    sigset_t callers_mask;
    sigfillset(&every_signal);
    pthread_sigmask(SIG_SETMASK, &every_signal, &callers_mask);
    twite_status status = prepare(self, &own);
    pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
    if (status == TWITE_OK)
        *created = self;
    else
        twite_energy_destroy(self);
    return status;
}

void twite_energy_destroy(twite_energy *energy) {
    if (!energy)
        return;
    pthread_mutex_lock(&energy->lock);
    energy->ending = true;
    pthread_cond_signal(&energy->wake);
    pthread_mutex_unlock(&energy->lock);
    if (energy->has_poller)
        pthread_join(energy->poller, NULL);
    while (energy->regions) {
        tw_region *first = energy->regions;
        energy->regions = first->next;
        free(first);
    }
    pthread_cond_destroy(&energy->wake);
    pthread_mutex_destroy(&energy->lock);
    tw_domains_free(&energy->domains);
    tw_arena_free(&energy->arena);
    free(energy);
}

static const char *unless_empty(const char *text) {
    return *text ? text : NULL;
}

twite_status twite_energy_describe(const twite_energy *energy, twite_energy_info *info) {
    TW_TRY(require(energy, "energy"));
    twite_energy_info own = {.domains = energy->domains.count,
                             .problem = unless_empty(energy->problem),
                             .governor = unless_empty(energy->governor)};
    for (size_t i = 0; i < own.domains; i++)
        own.domains_in_total += energy->domains.list[i].in_total;
    return tw_sized_write(info, &own, sizeof own, TW_SIZE_THROUGH(twite_energy_info, governor),
                          "info");
}

static twite_status check_index(const twite_energy *self, size_t index) {
    if (index < self->domains.count)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "there is no domain %zu among the %zu found", index,
                   self->domains.count);
}

twite_status twite_energy_describe_domain(const twite_energy *energy, size_t index,
                                          twite_energy_domain *domain) {
    TW_TRY(require(energy, "energy"));
    TW_TRY(check_index(energy, index));
    const tw_domain *found = &energy->domains.list[index];
    twite_energy_domain own = {.name = found->name,
                               .meter = found->meter->name,
                               .source = found->source,
                               .remark = unless_empty(found->remark),
                               .readable = !found->error,
                               .in_total = found->in_total};
    return tw_sized_write(domain, &own, sizeof own, TW_SIZE_THROUGH(twite_energy_domain, in_total),
                          "domain");
}

/* Takes the lock. Returns the link to the region of this name, or the NULL at the list's end. */
static tw_region **lock_region(twite_energy *self, const char **name) {
    *name = *name ? *name : "";
    pthread_mutex_lock(&self->lock);
    tw_region **link = &self->regions;
    while (*link && strcmp((*link)->name, *name) != 0)
        link = &(*link)->next;
    return link;
}

twite_status twite_energy_start(twite_energy *energy, const char *region) {
    TW_TRY(require(energy, "energy"));
    tw_region **link = lock_region(energy, &region);
    if (!*link)
        *link = tw_region_create(region, energy->domains.count);
    tw_region *found = *link;
    if (found) {
        sample(energy, true);
        if (found->starts++ == found->stops) {
            found->running_seconds = 0;
            if (energy->running++ == 0)
                pthread_cond_signal(&energy->wake);
        }
    }
    pthread_mutex_unlock(&energy->lock);
    return found ? TWITE_OK : TW_OUT_OF_MEMORY();
}

twite_status twite_energy_stop(twite_energy *energy, const char *region) {
    TW_TRY(require(energy, "energy"));
    tw_region *found = *lock_region(energy, &region);
    bool was_running = found && found->starts > found->stops;
    if (was_running) {
        sample(energy, true);
        energy->running -= ++found->stops == found->starts;
    }
    pthread_mutex_unlock(&energy->lock);
    return was_running ? TWITE_OK
                       : TW_FAIL(TWITE_ERROR_ARGUMENT, "region '%s' is not running", region);
}

twite_status twite_energy_read(twite_energy *energy, const char *region, size_t domain,
                               twite_energy_reading *reading) {
    TW_TRY(require(energy, "energy"));
    if (domain != TWITE_ENERGY_TOTAL)
        TW_TRY(check_index(energy, domain));
    twite_energy_reading own = {0};
    const tw_region *found = *lock_region(energy, &region);
    /* With nothing to poll, the time of a running region would not advance. */
    if (found && !energy->has_poller)
        sample(energy, false);
    if (found)
        own = tw_region_read(found, &energy->domains, domain);
    pthread_mutex_unlock(&energy->lock);
    if (own.starts == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "region '%s' was never started", region);
    return tw_sized_write(reading, &own, sizeof own, TW_SIZE_THROUGH(twite_energy_reading, fault),
                          "reading");
}

twite_status twite_energy_forget(twite_energy *energy, const char *region) {
    TW_TRY(require(energy, "energy"));
    tw_region **link = lock_region(energy, &region);
    tw_region *found = *link;
    if (found) {
        energy->running -= found->starts > found->stops;
        *link = found->next;
        free(found);
    }
    pthread_mutex_unlock(&energy->lock);
    return TWITE_OK;
}
