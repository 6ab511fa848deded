#include "app/bench/timing.h"

#include <math.h>

#include "app/cli/interrupt.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/median.h"
#include "core/pool.h"

enum { TURNS = 5, LEAST_CALLS = 100, MOST_CALLS = 1 << 20 };

/* Short calls are timed in groups of about this many samples, so that the clock costs nothing. */
enum { GROUP_SAMPLES = 1 << 16 };

/* Idle power wanders by more than this share, so a quotient by less would be noise. */
static const double least_dynamic_share = 0.02;

typedef struct runner {
    _Alignas(TW_CACHE_LINE) tw_instance instance;
    tw_task task;
    double deadline;
    size_t frames;
    twite_status status;
} runner;

typedef struct team {
    runner *runners;
    size_t count;
    tw_pool *pool;
} team;

tw_efficiency tw_efficiency_of(double work, const tw_energy_use *energy) {
    bool above_idle = energy->dynamic_joules > least_dynamic_share * fabs(energy->joules);
    return (tw_efficiency){energy->joules > 0 ? work / energy->joules : NAN,
                           above_idle ? work / energy->dynamic_joules : NAN};
}

static void run_until_deadline(void *context, size_t worker) {
    (void)worker;
    runner *self = context;
    size_t samples = self->instance.frames * self->instance.workload->width;
    size_t group = tw_divide_up(GROUP_SAMPLES, samples * self->instance.workload->height);
    self->frames = 0;
    do {
        for (size_t i = 0; i < group && self->status == TWITE_OK; i++)
            self->status = tw_instance_run(&self->instance);
        self->frames += group * self->instance.frames;
    } while (self->status == TWITE_OK && tw_clock() < self->deadline && !tw_interrupted());
}

/* Each runner does one call at least. */
static twite_status take_turn(const team *self, double seconds, double *frames, double *rate) {
    tw_pool_spread(self->pool);
    double start = tw_clock();
    for (size_t i = self->count; i-- > 0;) {
        runner *each = &self->runners[i];
        each->deadline = start + seconds;
        each->task = (tw_task){.run = run_until_deadline, .argument = each};
        if (i > 0)
            tw_pool_submit(self->pool, &each->task);
    }
    run_until_deadline(self->runners, 0);
    twite_status status = TWITE_OK;
    double done = 0;
    for (size_t i = 0; i < self->count; i++) {
        tw_pool_wait(self->pool, &self->runners[i].task);
        done += (double)self->runners[i].frames;
        status = status == TWITE_OK ? self->runners[i].status : status;
    }
    *rate = done / (tw_clock() - start);
    *frames += done;
    return status == TWITE_OK
               ? TWITE_OK
               : TW_FAIL(status, "%s: the kernel failed", self->runners->instance.workload->name);
}

static twite_status take_turns(const team *self, double seconds, tw_metering *metering,
                               tw_throughput *throughput) {
    double rates[TURNS];
    /* The first turn touches the outputs and wakes the threads, and is not counted. */
    TW_TRY(take_turn(self, seconds / TURNS / 2, &(double){0}, rates));
    if (metering)
        TW_TRY(tw_metering_begin(metering));
    for (size_t i = 0; i < TURNS; i++)
        TW_TRY(take_turn(self, seconds / TURNS, &throughput->frames, &rates[i]));
    if (metering)
        TW_TRY(tw_metering_end(metering, &throughput->energy));
    throughput->frames_per_second = tw_median(rates, TURNS);
    return TWITE_OK;
}

static void derive_rates(const tw_workload *workload, tw_throughput *self) {
    tw_frame_cost cost = tw_workload_cost(workload);
    double gigaflops = cost.flops > 0 ? cost.flops / 1e9 : NAN;
    bool is_image = workload->area == TW_AREA_IMAGE;
    self->megasamples = self->frames_per_second * cost.samples / 1e6;
    self->gflops = self->frames_per_second * gigaflops;
    self->ffts_per_joule = tw_efficiency_of(is_image ? NAN : self->frames, &self->energy);
    self->megapixels_per_joule =
        tw_efficiency_of(is_image ? self->frames * cost.samples / 1e6 : NAN, &self->energy);
    self->gflops_per_watt = tw_efficiency_of(self->frames * gigaflops, &self->energy);
}

twite_status tw_time_throughput(const tw_workload *workload, double seconds, tw_metering *metering,
                                tw_throughput *throughput) {
    size_t threads = throughput->threads;
    *throughput = (tw_throughput){threads, throughput->within, .energy = {NAN, NAN, NAN, NAN, NAN}};
    tw_arena arena = {0};
    team self = {.count = throughput->within || tw_workload_is_batched(workload) ? 1 : threads};
    self.runners = tw_arena_array(&arena, self.count, sizeof(runner));
    if (!self.runners)
        return TWITE_ERROR_MEMORY;
    twite_status status = tw_pool_create(self.count, &self.pool);
    for (size_t i = 0; i < self.count && status == TWITE_OK; i++) {
        status =
            tw_instance_start(&self.runners[i].instance, workload, threads / self.count, false);
        throughput->working_set += self.runners[i].instance.working_set;
    }
    if (status == TWITE_OK)
        status = take_turns(&self, seconds, metering, throughput);
    derive_rates(workload, throughput);
    tw_pool_destroy(self.pool);
    for (size_t i = 0; i < self.count; i++)
        tw_instance_stop(&self.runners[i].instance);
    tw_arena_free(&arena);
    return status;
}

tw_latency tw_latency_of(double *times, size_t calls) {
    double median = tw_median(times, calls);
    return (tw_latency){median, times[tw_divide_up(99 * calls, 100) - 1], calls};
}

static twite_status time_calls(tw_instance *instance, double seconds, tw_latency *latency) {
    double *times = tw_arena_array(&instance->arena, MOST_CALLS, sizeof(double));
    if (!times)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_instance_run(instance));
    double deadline = tw_clock() + seconds;
    size_t calls = 0;
    for (bool more = true; more;) {
        double start = tw_clock();
        TW_TRY(tw_instance_run(instance));
        times[calls++] = tw_clock() - start;
        more = calls < MOST_CALLS && (calls < LEAST_CALLS || start < deadline) && !tw_interrupted();
    }
    *latency = tw_latency_of(times, calls);
    return TWITE_OK;
}

twite_status tw_time_latency(const tw_workload *workload, double seconds, tw_latency *latency) {
    tw_instance instance;
    twite_status status = tw_instance_start(&instance, workload, 1, true);
    if (status == TWITE_OK)
        status = time_calls(&instance, seconds, latency);
    tw_instance_stop(&instance);
    return status;
}
