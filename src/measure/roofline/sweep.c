#include "measure/roofline/sweep.h"

#include <math.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"

enum { PEAK_LINKS = 512, PEAK_BYTES = 8 << 10, LEAST_BYTES = 4 << 10, LEAST_DRAM_BYTES = 64 << 20 };

/* Where the caches are not listed, sizes up to PROBE_BYTES are probed for them. */
enum { PROBE_BYTES = 512 << 20, MOST_PROBES = 18, PROBE_ROUNDS = 4 };

/* Short, so that some run of each trial escapes the machine's other work. */
static const double longest_trial = 4e-3;

tw_trial tw_peak_trial(bool doubles) {
    return (tw_trial){TW_TRIAL_COPY, doubles, PEAK_LINKS, .bytes = PEAK_BYTES};
}

static size_t spare_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? tw_saturating_product((size_t)pages / 4, (size_t)sysconf(_SC_PAGESIZE))
                     : SIZE_MAX;
}

static size_t all_caches(const tw_roofline_sweep *sweep) {
    return sweep->caches.bytes[0] + sweep->caches.bytes[1] + sweep->caches.bytes[2];
}

static void add_cell(tw_roofline_sweep *sweep, tw_trial trial, size_t level) {
    if (sweep->count < TW_MOST_CELLS)
        sweep->cells[sweep->count++] = (tw_sweep_cell){trial, (twite_memory_level)level, 0};
}

/* They come before each level, since the clock of a shared machine drifts within a round. */
static void add_peaks(tw_roofline_sweep *sweep) {
    for (size_t i = 0; i < 4; i++) {
        tw_trial trial = tw_peak_trial(i % 2);
        trial.links >>= i / 2;
        add_cell(sweep, trial, TWITE_LEVEL_L1);
        trial.kernel = TW_TRIAL_MIXED;
        add_cell(sweep, trial, TWITE_LEVEL_L1);
    }
}

/* Every kind of access with one link, and with `all_links` the chains of every length. */
static void add_working_set(tw_roofline_sweep *sweep, size_t bytes, size_t level, bool all_links) {
    if (!sweep->first_bytes[level]) {
        sweep->first_bytes[level] = bytes;
        add_peaks(sweep);
    }
    tw_trial trial = {.links = 1, .bytes = tw_max(bytes / sweep->threads, LEAST_BYTES)};
    trial.warm_bytes = 2 * tw_min(trial.bytes, all_caches(sweep) / sweep->threads + 1);
    for (int kernel = TW_TRIAL_READ; kernel <= TW_TRIAL_UPDATE; kernel++) {
        trial.kernel = (tw_trial_kernel)kernel;
        if (kernel != TW_TRIAL_STREAM || level == TWITE_LEVEL_DRAM)
            add_cell(sweep, trial, level);
    }
    trial.warm_bytes = 0;
    while (all_links && (trial.links *= 2) <= PEAK_LINKS)
        add_cell(sweep, trial, level);
}

void tw_roofline_sweep_plan(tw_roofline_sweep *sweep) {
    size_t above = 0;
    for (size_t level = 0; level < TW_CACHE_LEVELS; level++) {
        size_t own = sweep->caches.bytes[level];
        if (own == 0)
            continue;
        /* A cache that is hardly larger than the one above holds what that one has not. */
        size_t bytes = above ? tw_min(2 * above, above + own / 2) : own / 4;
        add_working_set(sweep, bytes, level, above > 0);
        while ((bytes *= 2) < own)
            add_working_set(sweep, bytes, level, above == 0);
        above = tw_max(own, above);
    }
    size_t bytes = tw_min(tw_max(4 * all_caches(sweep), LEAST_DRAM_BYTES), spare_memory());
    add_working_set(sweep, bytes, TWITE_LEVEL_DRAM, true);
}

static twite_status probe_caches(tw_roofline_sweep *sweep) {
    size_t most = tw_max(tw_min(PROBE_BYTES, spare_memory()) / sweep->threads, PEAK_BYTES);
    size_t count = tw_min(tw_log2(most / LEAST_BYTES) + 1, MOST_PROBES);
    double rates[MOST_PROBES] = {0};
    tw_trial_runner runner;
    twite_status status = tw_trials_start(&runner, sweep->isa, sweep->threads, most);
    for (size_t i = 0; i < PROBE_ROUNDS * count && status == TWITE_OK; i++) {
        size_t bytes = (size_t)LEAST_BYTES << i % count;
        tw_trial trial = {TW_TRIAL_READ, false, 1, bytes, 2 * bytes};
        rates[i % count] = fmax(rates[i % count], tw_trial_rate(&runner, &trial, 0, longest_trial));
    }
    tw_trials_stop(&runner);
    sweep->caches = tw_caches_inferred(LEAST_BYTES * sweep->threads, rates, count);
    return status;
}

static twite_status repeat(tw_roofline_sweep *sweep, tw_trial_runner *runner,
                           const twite_roofline_options *options) {
    double seconds = fmin(longest_trial, options->seconds / (double)(4 * sweep->count));
    double start = tw_clock();
    double share = 0;
    for (size_t done = 1, next = 0; share < 1; done++) {
        tw_sweep_cell *cell = &sweep->cells[next];
        next = next + 1 < sweep->count ? next + 1 : 0;
        cell->rate = fmax(cell->rate, tw_trial_rate(runner, &cell->trial, seconds / 4, seconds));
        share = fmin((tw_clock() - start) / options->seconds,
                     fmin((double)done / (double)sweep->count, 1));
        if (options->progress && options->progress(options->progress_context, share) != 0)
            return TW_FAIL(TWITE_ERROR_STOPPED, "the progress callback stopped the roofline");
    }
    return TWITE_OK;
}

twite_status tw_roofline_sweep_run(tw_roofline_sweep *sweep,
                                   const twite_roofline_options *options) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        sweep->caches = tw_caches_listed("/sys/devices/system/cpu", &cpus, sweep->threads);
    if (sweep->caches.bytes[0] == 0)
        TW_TRY(probe_caches(sweep));
    tw_roofline_sweep_plan(sweep);
    size_t most = 0;
    for (size_t i = 0; i < sweep->count; i++)
        most = tw_max(most, sweep->cells[i].trial.bytes);
    tw_trial_runner runner;
    twite_status status = tw_trials_start(&runner, sweep->isa, sweep->threads, most);
    if (status == TWITE_OK)
        status = repeat(sweep, &runner, options);
    tw_trials_stop(&runner);
    return status;
}
