/* The experiment of the paper on a coherent FPGA: FFTs of two sizes on each device, in a large
 * batch, on data that are on the device already, and one at a time. */
#include <math.h>

#include "app/bench/alone.h"
#include "app/bench/device_timing.h"
#include "app/bench/results.h"
#include "app/cli/device.h"
#include "app/cli/interrupt.h"
#include "app/cli/machine.h"
#include "app/energy/meters.h"
#include "core/cpus.h"

enum { SIZES = 2, MOST_ROWS = 64 };

static const size_t lengths[SIZES] = {1024, 4096};

/* A simulation takes some microseconds for each clock. */
enum { SIMULATED_BYTES = 4 << 20 };

/* For 4096 points on a POWER8 with a Stratix V, under the performance governor. */
static const struct {
    const char *name;
    double figures[5]; /* In the order of print_published()'s columns. */
} published[] = {{"CPU, one thread", {10.7, NAN, 47.5, 328, 32.6}},
                 {"OpenCL, copied", {NAN, 76.1, 344, 388, 11}},
                 {"OpenCL, zero-copy", {4.8, NAN, 539, 381, 5}},
                 {"coherent (CAPI)", {22.8, NAN, 69, 371, 16}}};

/* NaN where a figure does not apply. */
typedef struct offload_figures {
    double batch_gflops, kernel_gflops;
    tw_latency single;
    tw_energy_use energy; /* Of the batches. */
    tw_efficiency gflops_per_watt;
    size_t batch; /* Transforms. */
    double batch_seconds;
} offload_figures;

/* The first is the library's direct call, on one thread. */
typedef struct offload_row {
    twite_device_info device;
    tw_latency empty;
    offload_figures sizes[SIZES];
} offload_row;

typedef struct job {
    const tw_survey_request *request;
    size_t batch_bytes;
    tw_metering *metering; /* NULL without a total. */
    tw_load load;
    size_t count;
    offload_row rows[MOST_ROWS];
    twite_device *device; /* NULL for the direct call. */
    tw_device_task task;
} job;

static twite_status time_size(job *self, size_t length, const twite_device_info *info,
                              offload_figures *figures) {
    double seconds = self->request->seconds / 6;
    size_t bytes = tw_min(self->batch_bytes, info->simulated_hz > 0 ? SIMULATED_BYTES : SIZE_MAX);
    size_t batch = bytes / (2 * sizeof(float) * length);
    double gigaflops = 5e-9 * (double)(length * batch) * log2((double)length);
    tw_item_times times;
    tw_load_look(&self->load);
    TW_TRY(tw_fft_task(&self->task, self->device, length, batch));
    TW_TRY(tw_time_items(&self->task, seconds, self->metering, &times));
    *figures = (offload_figures){gigaflops / times.median, NAN, .energy = times.energy,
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

static twite_status time_row(job *self, const char *name, offload_row *row) {
    *row = (offload_row){{.name = "direct", .description = "the library's own call, on one thread"},
                         .empty = {NAN, NAN, 0}};
    if (name) {
        TW_TRY(tw_open_device(name, &self->device, &row->device));
        TW_TRY(tw_time_round_trips(&(tw_device_task){.device = self->device},
                                   self->request->seconds / 12, &row->empty));
    }
    for (size_t i = 0; i < SIZES && !tw_interrupted(); i++)
        TW_TRY(time_size(self, lengths[i], &row->device, &row->sizes[i]));
    return TWITE_OK;
}

static twite_status add_row(job *self, const char *name) {
    twite_status status = time_row(self, name, &self->rows[self->count]);
    self->count += status == TWITE_OK && !tw_interrupted();
    tw_device_task_free(&self->task);
    twite_device_close(self->device);
    self->device = NULL;
    return status;
}

/* Of all devices, one that fails costs a note. An interrupt keeps the rows that are done. */
static twite_status add_rows(job *self, tw_notes *notes) {
    const tw_survey_request *request = self->request;
    twite_device_info devices[MOST_ROWS] = {{.name = "direct"}};
    size_t count = 1;
    if (request->device) {
        TW_TRY(tw_open_device(request->device, &self->device, &devices[count++]));
        twite_device_close(self->device);
        self->device = NULL;
    }
    for (; !request->device && count < MOST_ROWS; count++) {
        devices[count].size = sizeof *devices;
        TW_TRY(twite_device_list(count - 1, &devices[count]));
        if (!*devices[count].name)
            break;
    }
    const tw_observer *observer = &request->observer;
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
    return self->count ? TWITE_OK : TW_FAIL(TWITE_ERROR_STOPPED, "bench: interrupted");
}

static json_object *cycles_as_json(const offload_row *row, double seconds) {
    return row->device.simulated_hz > 0
               ? tw_json_count((uint64_t)llround(seconds * row->device.simulated_hz))
               : NULL;
}

static json_object *figures_as_json(const offload_row *row, size_t size) {
    const offload_figures *figures = &row->sizes[size];
    return TW_JSON_OBJECT({
        {"length", tw_json_count(lengths[size])},
        {"batch", tw_json_count(figures->batch)},
        {"batch_cycles", cycles_as_json(row, figures->batch_seconds)},
        {"latency_cycles", cycles_as_json(row, figures->single.median)},
        {"batch_gflops", tw_json_number(figures->batch_gflops)},
        {"kernel_gflops", tw_json_number(figures->kernel_gflops)},
        {"latency_us", tw_latency_as_json(&figures->single)},
        {"energy", isnan(figures->energy.seconds) ? NULL : tw_energy_as_json(&figures->energy)},
        {"gflops_per_watt", tw_json_number(figures->gflops_per_watt.total)},
        {"dynamic_gflops_per_watt", tw_json_number(figures->gflops_per_watt.dynamic)},
    });
}

static json_object *result_as_json(const job *self) {
    json_object *devices = tw_json_array();
    for (const offload_row *row = self->rows; row < self->rows + self->count; row++) {
        json_object *sizes = tw_json_array();
        for (size_t i = 0; i < SIZES; i++)
            tw_json_append(sizes, figures_as_json(row, i));
        json_object *keys = TW_JSON_OBJECT({
            {"name", tw_json_text(row->device.name)},
            {"description", tw_json_text(row->device.description)},
            {"simulated", tw_json_boolean(row->device.simulated_hz > 0)},
            {"empty_job_us", row->empty.calls ? tw_latency_as_json(&row->empty) : NULL},
            {"ffts", sizes},
        });
        tw_json_append(devices, keys);
    }
    json_object *keys = TW_JSON_OBJECT({
        {"batch_bytes", tw_json_count(self->batch_bytes)},
        {"devices", devices},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_with_load(keys, &self->load);
}

static void print_speeds(FILE *stream, const job *self, size_t size) {
    char title[160];
    snprintf(title, sizeof title, "Complex float FFTs of %zu points; a batch is %s", lengths[size],
             tw_with_prefix((double)self->batch_bytes, 3, "B").text);
    tw_table table;
    tw_table_begin(&table, title, 1,
                   TW_HEADER("device", "batch, GFLOPS", "kernel alone", "one FFT, µs",
                             "99th percentile", "empty job, µs"));
    for (const offload_row *row = self->rows; row < self->rows + self->count; row++) {
        const offload_figures *figures = &row->sizes[size];
        tw_table_text(&table, "%s%s", row->device.name,
                      row->device.simulated_hz > 0 ? " (simulated)" : "");
        tw_table_end_row(&table,
                         (double[]){figures->batch_gflops, figures->kernel_gflops,
                                    1e6 * figures->single.median,
                                    1e6 * figures->single.percentile_99, 1e6 * row->empty.median});
    }
    tw_print_table(stream, &table);
}

static void print_cycles(FILE *stream, const job *self) {
    tw_table table;
    tw_table_begin(
        &table, "Simulated cycles, from a job's start to its status word", 1,
        TW_HEADER("device", "points", "FFTs in its batch", "batch", "samples a clock", "one FFT"));
    for (size_t i = 0; i < self->count * SIZES; i++) {
        const offload_row *row = &self->rows[i / SIZES];
        const offload_figures *figures = &row->sizes[i % SIZES];
        size_t length = lengths[i % SIZES];
        double cycles = figures->batch_seconds * row->device.simulated_hz;
        if (cycles == 0)
            continue;
        tw_table_text(&table, "%s", row->device.name);
        tw_table_text(&table, "%zu", length);
        tw_table_text(&table, "%zu", figures->batch);
        tw_table_end_row(&table, (double[]){cycles, (double)(figures->batch * length) / cycles,
                                            figures->single.median * row->device.simulated_hz});
    }
    tw_print_table(stream, &table);
}

static void print_energy(FILE *stream, const job *self) {
    tw_table table;
    tw_table_begin(&table, "Power in the batches", 1,
                   TW_HEADER("device", "points", "W", "dynamic W", "GFLOPS/W", "dynamic"));
    for (size_t i = 0; i < self->count * SIZES && self->metering; i++) {
        const offload_row *row = &self->rows[i / SIZES];
        const offload_figures *figures = &row->sizes[i % SIZES];
        tw_table_text(&table, "%s", row->device.name);
        tw_table_text(&table, "%zu", lengths[i % SIZES]);
        tw_table_end_row(&table, (double[]){figures->energy.watts,
                                            figures->energy.watts - figures->energy.idle_watts,
                                            figures->gflops_per_watt.total,
                                            figures->gflops_per_watt.dynamic});
    }
    tw_print_table(stream, &table);
}

static void print_published(FILE *stream) {
    tw_table table;
    tw_table_begin(
        &table, "Published, for 4096 points on a POWER8 with an FPGA", 1,
        TW_HEADER("device", "batch, GFLOPS", "kernel alone", "one FFT, µs", "W", "dynamic W"));
    for (size_t i = 0; i < TW_COUNT(published); i++) {
        tw_table_text(&table, "%s", published[i].name);
        tw_table_end_row(&table, published[i].figures);
    }
    tw_print_table(stream, &table);
}

static void print_result(FILE *stream, const job *self) {
    tw_print_load(stream, &self->load);
    for (const offload_row *row = self->rows; row < self->rows + self->count; row++)
        tw_print_line(stream, "%s: %s", row->device.name, row->device.description);
    for (size_t size = 0; size < SIZES; size++)
        print_speeds(stream, self, size);
    print_cycles(stream, self);
    print_energy(stream, self);
    print_published(stream);
}

twite_status tw_bench_offload(const tw_survey_request *request, size_t batch_bytes,
                              tw_console *console) {
    size_t bytes = batch_bytes ? batch_bytes : (size_t)1 << 30;
    if (bytes > tw_machine_memory() / 3)
        return TW_FAIL(TWITE_ERROR_MEMORY,
                       "bench: a batch and its result need %.1f GB, and the machine has %.1f GB; "
                       "lower --batch",
                       2e-9 * (double)bytes, 1e-9 * (double)tw_machine_memory());
    tw_metering *metering = NULL;
    TW_TRY(tw_metering_open(&request->metering, &metering, &console->notes));
    job self = {request, bytes, .metering = tw_metering_has_total(metering) ? metering : NULL};
    /* An OpenCL device may be the CPUs themselves, all of them. */
    tw_load_start(&self.load, tw_cpus_allowed());
    twite_status status = add_rows(&self, &console->notes);
    if (status == TWITE_OK)
        tw_load_finish(&self.load, &console->notes);
    if (status == TWITE_OK && console->json)
        status = tw_console_json(console, result_as_json(&self));
    else if (status == TWITE_OK)
        print_result(tw_console_results(console), &self);
    tw_metering_close(metering);
    return status;
}
