#include "twite/roofline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/fp_mode.h"
#include "core/sized.h"
#include "measure/roofline/given.h"
#include "measure/roofline/sweep.h"

static const double default_seconds = 3;

/* Less is within the noise. */
static const double least_mixed_gain = 1.05;

struct twite_roofline {
    tw_roofline_sweep sweep;
    twite_roofline_trial trials[TW_MOST_CELLS];
    twite_roofline_info info;
};

static twite_roofline_trial trial_of(const tw_roofline_sweep *sweep, size_t index) {
    const tw_sweep_cell *cell = &sweep->cells[index];
    double flops = tw_trial_flops(&cell->trial, sweep->isa);
    return (twite_roofline_trial){sizeof(twite_roofline_trial),
                                  tw_trial_name(&cell->trial),
                                  cell->trial.doubles ? TWITE_F64 : TWITE_F32,
                                  cell->level,
                                  cell->trial.bytes * sweep->threads,
                                  flops,
                                  cell->rate * flops / 1e9,
                                  cell->rate * tw_trial_traffic(&cell->trial) / 1e9};
}

static void find_roofs(twite_roofline *self) {
    const tw_roofline_sweep *sweep = &self->sweep;
    twite_roofline_info *info = &self->info;
    *info = (twite_roofline_info){sizeof *info, sweep->threads,
                                  sweep->threads ? tw_isa_name(sweep->isa) : NULL,
                                  .trials = sweep->count};
    for (size_t i = 0; i < sweep->count; i++) {
        twite_roofline_trial trial = self->trials[i];
        bool mixed = sweep->cells[i].trial.kernel == TW_TRIAL_MIXED;
        double *peak = &(mixed ? info->fma_add_gflops : info->peak_gflops)[trial.precision];
        *peak = fmax(*peak, trial.gflops);
        /* What a level delivers has passed through those above it. */
        for (size_t level = 0; level <= trial.level; level++)
            info->bandwidth_gbs[level] = fmax(info->bandwidth_gbs[level], trial.gbs);
    }
    for (size_t i = 0; i < 2; i++) {
        if (info->fma_add_gflops[i] < least_mixed_gain * info->peak_gflops[i])
            info->fma_add_gflops[i] = NAN;
        if (info->peak_gflops[i] == 0)
            info->peak_gflops[i] = info->fma_add_gflops[i] = NAN;
    }
    for (size_t level = 0; level < TW_CACHE_LEVELS; level++) {
        info->cache_bytes[level] = sweep->caches.bytes[level];
        if (info->cache_bytes[level] == 0)
            info->bandwidth_gbs[level] = NAN;
    }
}

static twite_status check_seconds(double seconds) {
    if (isgreater(seconds, 0) && seconds <= TWITE_ROOFLINE_MAX_SECONDS)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "seconds: %g is not above 0 and at most %d", seconds,
                   TWITE_ROOFLINE_MAX_SECONDS);
}

twite_status twite_roofline_create(const twite_roofline_options *given, twite_roofline **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    twite_roofline_options options = {0};
    if (given)
        TW_TRY(tw_sized_read(&options, sizeof options,
                             TW_SIZE_THROUGH(twite_roofline_options, progress_context), given,
                             "options"));
    if (options.threads > TWITE_MAX_THREADS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "threads: %zu is more than %d", options.threads,
                       TWITE_MAX_THREADS);
    options.seconds = options.seconds == 0 ? default_seconds : options.seconds;
    TW_TRY(check_seconds(options.seconds));
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(tw_isa_select(&isa));
    twite_roofline *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->sweep.isa = isa;
    self->sweep.threads = options.threads ? options.threads : tw_cpus_allowed();
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = tw_roofline_sweep_run(&self->sweep, &options);
    for (size_t i = 0; i < self->sweep.count; i++)
        self->trials[i] = trial_of(&self->sweep, i);
    find_roofs(self);
    tw_fp_mode_restore(mode);
    if (status == TWITE_OK)
        *created = self;
    else
        free(self);
    return status;
}

twite_status tw_roofline_from_trials(const twite_roofline_trial *trials, size_t count,
                                     twite_roofline **created) {
    twite_roofline *self = *created = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    memcpy(self->trials, trials, count * sizeof *trials);
    self->sweep.count = count;
    find_roofs(self);
    return TWITE_OK;
}

void twite_roofline_destroy(twite_roofline *roofline) {
    free(roofline);
}

static twite_status check_roofline(const twite_roofline *roofline) {
    return roofline ? TWITE_OK : TW_FAIL(TWITE_ERROR_ARGUMENT, "roofline is NULL");
}

twite_status twite_roofline_describe(const twite_roofline *roofline, twite_roofline_info *info) {
    TW_TRY(check_roofline(roofline));
    return tw_sized_write(info, &roofline->info, sizeof *info,
                          TW_SIZE_THROUGH(twite_roofline_info, trials), "info");
}

twite_status twite_roofline_describe_trial(const twite_roofline *roofline, size_t index,
                                           twite_roofline_trial *trial) {
    TW_TRY(check_roofline(roofline));
    if (index >= roofline->sweep.count)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "index: %zu is not below the %zu trials", index,
                       roofline->sweep.count);
    return tw_sized_write(trial, &roofline->trials[index], sizeof *trial,
                          TW_SIZE_THROUGH(twite_roofline_trial, gbs), "trial");
}

/* A working set belongs to a level from the least size that was timed for it: a smaller one is in
 * part served by the level above. */
static twite_memory_level level_of(const twite_roofline *self, size_t working_set, double gbs) {
    size_t fastest = TWITE_LEVEL_DRAM;
    for (size_t level = TWITE_MEMORY_LEVELS; level-- > 0;) {
        size_t first = self->sweep.first_bytes[level];
        if (first == 0)
            continue;
        fastest = level;
        if (working_set ? working_set >= first : gbs <= self->info.bandwidth_gbs[level])
            break;
    }
    return (twite_memory_level)fastest;
}

twite_status twite_roofline_locate(const twite_roofline *roofline,
                                   const twite_roofline_point *given, twite_roofline_place *place) {
    TW_TRY(check_roofline(roofline));
    twite_roofline_point point;
    TW_TRY(tw_sized_read(&point, sizeof point, TW_SIZE_THROUGH(twite_roofline_point, precision),
                         given, "point"));
    TW_TRY(tw_check_choice("point.precision", (int)point.precision, TWITE_F64));
    if (!isfinite(point.flops + point.bytes + point.seconds) || point.flops < 0 ||
        point.bytes <= 0 || point.seconds <= 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "point: needs finite numbers: flops from 0, and bytes and seconds above 0");
    twite_roofline_place found = {sizeof found, point.flops / point.bytes,
                                  .gflops = point.flops / point.seconds / 1e9,
                                  .gbs = point.bytes / point.seconds / 1e9};
    found.level = level_of(roofline, point.working_set, found.gbs);
    const twite_roofline_info *info = &roofline->info;
    bool doubles = point.precision == TWITE_F64;
    double of_ceiling =
        found.gflops / fmax(info->peak_gflops[doubles], info->fma_add_gflops[doubles]);
    double of_roof = found.gbs / info->bandwidth_gbs[found.level];
    found.memory_bound = of_roof > of_ceiling;
    found.share = fmax(of_roof, of_ceiling);
    return tw_sized_write(place, &found, sizeof found, TW_SIZE_THROUGH(twite_roofline_place, share),
                          "place");
}

twite_status twite_roofline_sustain(const twite_roofline *roofline, twite_precision precision,
                                    double seconds, double *gflops) {
    TW_TRY(check_roofline(roofline));
    TW_TRY(tw_check_choice("precision", (int)precision, TWITE_F64));
    TW_TRY(check_seconds(seconds));
    if (!gflops)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "gflops is NULL");
    const tw_roofline_sweep *sweep = &roofline->sweep;
    tw_trial trial = tw_peak_trial(precision == TWITE_F64);
    tw_fp_mode mode = tw_fp_mode_enter();
    tw_trial_runner runner;
    twite_status status = tw_trials_start(&runner, sweep->isa, sweep->threads, trial.bytes);
    if (status == TWITE_OK)
        *gflops =
            tw_trial_rate(&runner, &trial, 0, seconds) * tw_trial_flops(&trial, sweep->isa) / 1e9;
    tw_trials_stop(&runner);
    tw_fp_mode_restore(mode);
    return status;
}
