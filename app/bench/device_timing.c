#include "app/bench/device_timing.h"

#include <math.h>

#include "app/bench/scene.h"
#include "app/cli/device.h"
#include "app/cli/interrupt.h"
#include "core/clock.h"
#include "core/median.h"
#include "offload/device.h"

enum { LEAST_TURNS = 3, MOST_TURNS = 64, LEAST_CALLS = 100, MOST_CALLS = 1 << 14 };

static twite_status make_arrays(tw_device_task *self) {
    TW_TRY(twite_device_alloc(self->device, self->bytes, &self->source));
    TW_TRY(twite_device_alloc(self->device, self->bytes, &self->target));
    tw_fill_with_noise(self->source, self->bytes, self->doubles ? sizeof(double) : sizeof(float));
    return TWITE_OK;
}

twite_status tw_fft_task(tw_device_task *task, twite_device *device, size_t length, size_t batch) {
    *task = (tw_device_task){device, .bytes = length * batch * 2 * sizeof(float)};
    twite_fft_options options = {sizeof options, length, .batch = batch};
    if (device)
        return twite_device_plan_fft(device, &options, &task->plan);
    task->workload = (tw_workload){.area = TW_AREA_FFT, length, 1, .frames = batch};
    return tw_instance_start(&task->instance, &task->workload, 1, false);
}

/* With this factor a link negates, so numbers neither grow nor vanish. */
twite_status tw_chain_task(tw_device_task *task, twite_device *device, size_t length, size_t links,
                           bool doubles) {
    *task = (tw_device_task){device, .bytes = length * (doubles ? sizeof(double) : sizeof(float)),
                             .doubles = doubles};
    twite_chain_options options = {sizeof options, length, links, -2,
                                   doubles ? TWITE_F64 : TWITE_F32};
    return twite_device_plan_chain(device, &options, &task->plan);
}

void tw_device_task_free(tw_device_task *task) {
    twite_device_plan_destroy(task->plan);
    twite_device_free(task->device, task->source);
    twite_device_free(task->device, task->target);
    tw_instance_stop(&task->instance);
    *task = (tw_device_task){0};
}

/* The arrays hold one item, so only a resident task does several in one job. */
static twite_status run(tw_device_task *self, size_t items) {
    if (self->resident)
        return tw_device_run(self->device,
                             &(twite_job){sizeof(twite_job), self->plan, .count = items});
    twite_job job = {sizeof job, self->plan, self->source, self->target, self->plan != NULL};
    for (size_t i = 0; i < items; i++)
        TW_TRY(self->device ? tw_device_run(self->device, &job) : tw_instance_run(&self->instance));
    return TWITE_OK;
}

static bool is_simulated(const tw_device_task *self) {
    return self->device && self->device->driver.info.simulated_hz > 0;
}

static double time_of(const tw_device_task *self) {
    if (!is_simulated(self))
        return tw_clock();
    return (double)self->device->driver.cycles / self->device->driver.info.simulated_hz;
}

static twite_status time_run(tw_device_task *self, size_t items, double *seconds) {
    double start = time_of(self);
    TW_TRY(run(self, items));
    *seconds = (time_of(self) - start) / (double)items;
    return TWITE_OK;
}

/* A device compiles or allocates for each of its lanes when that is first used. */
static twite_status warm_up(tw_device_task *self) {
    if (self->resident)
        return run(self, TW_MOST_DEPTH);
    if (self->plan && !self->source)
        TW_TRY(make_arrays(self));
    return is_simulated(self) ? TWITE_OK : run(self, 1);
}

twite_status tw_time_items(tw_device_task *task, double seconds, tw_metering *metering,
                           tw_item_times *times) {
    *times = (tw_item_times){.energy = {NAN, NAN, NAN, NAN, NAN}};
    TW_TRY(warm_up(task));
    if (is_simulated(task)) {
        TW_TRY(time_run(task, 1, &times->median));
        times->best = times->median;
        return TWITE_OK;
    }
    if (metering)
        TW_TRY(tw_metering_begin(metering));
    double turns[MOST_TURNS];
    size_t count = 0;
    size_t items = 1;
    double deadline = tw_clock() + seconds;
    do {
        TW_TRY(time_run(task, items, &turns[count]));
        times->items += (double)items;
        items = (size_t)fmin(ceil(seconds / 8 / turns[count++]), 1e6);
    } while ((count < LEAST_TURNS || (count < MOST_TURNS && tw_clock() < deadline)) &&
             !tw_interrupted());
    if (metering)
        TW_TRY(tw_metering_end(metering, &times->energy));
    times->median = tw_median(turns, count);
    times->best = turns[0];
    return TWITE_OK;
}

twite_status tw_time_round_trips(tw_device_task *task, double seconds, tw_latency *latency) {
    TW_TRY(warm_up(task));
    double times[MOST_CALLS];
    size_t calls = 0;
    double deadline = tw_clock() + seconds;
    do {
        TW_TRY(time_run(task, 1, &times[calls++]));
    } while (!is_simulated(task) && calls < MOST_CALLS &&
             (calls < LEAST_CALLS || tw_clock() < deadline) && !tw_interrupted());
    *latency = tw_latency_of(times, calls);
    return TWITE_OK;
}
