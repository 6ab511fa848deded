#include "app/bench/offload.h"

#include <math.h>

#include "app/bench/device_timing.h"
#include "app/cli/device.h"
#include "app/cli/interrupt.h"
#include "app/cli/machine.h"
#include "core/cpus.h"

const size_t tw_offload_lengths[TW_OFFLOAD_SIZES] = {1024, 4096};

/* A simulation takes some microseconds for each clock. */
enum { SIMULATED_BYTES = 4 << 20 };

typedef struct job {
    const tw_offload_bench *request;
    tw_offload_result *result;
    tw_metering *metering; /* NULL without a total. */
    twite_device *device;  /* NULL for the direct call. */
    tw_device_task task;
} job;

static twite_status time_size(job *self, size_t length, const twite_device_info *info,
                              tw_offload_figures *figures) {
    double seconds = self->request->survey->seconds / 6;
    size_t bytes =
        tw_min(self->result->batch_bytes, info->simulated_hz > 0 ? SIMULATED_BYTES : SIZE_MAX);
    size_t batch = bytes / (2 * sizeof(float) * length);
    double gigaflops = 5e-9 * (double)(length * batch) * log2((double)length);
    tw_item_times times;
    tw_load_look(&self->result->load);
    TW_TRY(tw_fft_task(&self->task, self->device, length, batch));
    TW_TRY(tw_time_items(&self->task, seconds, self->metering, &times));
    *figures = (tw_offload_figures){gigaflops / times.median, NAN, .energy = times.energy,
                                    tw_efficiency_of(gigaflops * times.items, &times.energy)};
    figures->batch_seconds = times.median;
    figures->batch = batch;
    if (info->memory_bytes > 0 && !tw_interrupted()) {
        self->task.resident = true;
        TW_TRY(tw_time_items(&self->task, seconds, NULL, &times));
        figures->kernel_gflops = gigaflops / times.median;
    }
    tw_device_task_free(&self->task);
    TW_TRY(tw_fft_task(&self->task, self->device, length, 1));
    TW_TRY(tw_time_round_trips(&self->task, seconds / 2, &figures->single));
    tw_device_task_free(&self->task);
    return TWITE_OK;
}

static twite_status time_row(job *self, const char *name, tw_offload_row *row) {
    *row =
        (tw_offload_row){{.name = "direct", .description = "the library's own call, on one thread"},
                         .empty = {NAN, NAN, 0}};
    if (name) {
        TW_TRY(tw_open_device(name, &self->device, &row->device));
        TW_TRY(tw_time_round_trips(&(tw_device_task){.device = self->device},
                                   self->request->survey->seconds / 12, &row->empty));
    }
    for (size_t i = 0; i < TW_OFFLOAD_SIZES && !tw_interrupted(); i++)
        TW_TRY(time_size(self, tw_offload_lengths[i], &row->device, &row->sizes[i]));
    return TWITE_OK;
}

static twite_status add_row(job *self, const char *name) {
    twite_status status = time_row(self, name, &self->result->rows[self->result->count]);
    self->result->count += status == TWITE_OK && !tw_interrupted();
    tw_device_task_free(&self->task);
    twite_device_close(self->device);
    self->device = NULL;
    return status;
}

static twite_status add_rows(job *self, tw_notes *notes) {
    const tw_offload_bench *request = self->request;
    twite_device_info devices[TW_MOST_OFFLOAD_ROWS] = {{.name = "direct"}};
    size_t count = 1;
    if (request->device) {
        TW_TRY(tw_open_device(request->device, &self->device, &devices[count++]));
        twite_device_close(self->device);
        self->device = NULL;
    }
    for (; !request->device && count < TW_MOST_OFFLOAD_ROWS; count++) {
        devices[count].size = sizeof *devices;
        TW_TRY(twite_device_list(count - 1, &devices[count]));
        if (!*devices[count].name)
            break;
    }
    const tw_observer *observer = &request->survey->observer;
    double start = tw_clock();
    for (size_t i = 0; i < count && !tw_interrupted(); i++) {
        observer->report(observer->context,
                         &(tw_progress){i, count, tw_clock() - start, NAN, devices[i].name});
        twite_status status = add_row(self, i == 0            ? NULL
                                            : request->device ? request->device
                                                              : devices[i].name);
        if (status != TWITE_OK && (i == 0 || request->device))
            return status;
        if (status != TWITE_OK)
            tw_note_each(notes, "%s; it is left out", twite_error_message());
    }
    return self->result->count ? TWITE_OK : TW_FAIL(TWITE_ERROR_STOPPED, "bench: interrupted");
}

twite_status tw_offload_bench_run(const tw_offload_bench *request, tw_offload_result *result,
                                  tw_notes *notes) {
    size_t bytes = result->batch_bytes =
        request->batch_bytes ? request->batch_bytes : (size_t)1 << 30;
    if (bytes > tw_machine_memory() / 3)
        return TW_FAIL(TWITE_ERROR_MEMORY,
                       "bench: a batch and its result need %.1f GB, and the machine has %.1f GB; "
                       "lower --batch",
                       2e-9 * (double)bytes, 1e-9 * (double)tw_machine_memory());
    tw_metering *metering = NULL;
    TW_TRY(tw_metering_open(&request->survey->metering, &metering, notes));
    result->metered = tw_metering_has_total(metering);
    job self = {request, result, .metering = result->metered ? metering : NULL};
    /* An OpenCL device may be the CPUs themselves, all of them. */
    tw_load_start(&result->load, tw_cpus_allowed());
    twite_status status = add_rows(&self, notes);
    if (status == TWITE_OK)
        tw_load_finish(&result->load, notes);
    tw_metering_close(metering);
    return status;
}
