#include "app/bench/offload_command.h"

#include <math.h>

#include "app/bench/survey_options.h"
#include "app/cli/interrupt.h"
#include "app/energy/meters.h"
#include "core/error.h"
#include "core/integer.h"

/* For 4096 points on a POWER8 with a Stratix V, under the performance governor. */
static const struct {
    const char *name;
    double batch_gflops, kernel_gflops, microseconds, watts, dynamic_watts;
} published[] = {{"CPU, one thread", 10.7, NAN, 47.5, 328, 32.6},
                 {"OpenCL, copied", NAN, 76.1, 344, 388, 11},
                 {"OpenCL, zero-copy", 4.8, NAN, 539, 381, 5},
                 {"coherent (CAPI)", 22.8, NAN, 69, 371, 16}};

static json_object *cycles_as_json(const tw_offload_row *row, double seconds) {
    return row->device.simulated_hz > 0
               ? tw_json_count((uint64_t)llround(seconds * row->device.simulated_hz))
               : NULL;
}

static json_object *figures_as_json(const tw_offload_row *row, size_t size) {
    const tw_offload_figures *figures = &row->sizes[size];
    return TW_JSON_OBJECT({
        {"length", tw_json_count(tw_offload_lengths[size])},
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

static json_object *result_as_json(const tw_offload_result *result) {
    json_object *devices = tw_json_array();
    for (const tw_offload_row *row = result->rows; row < result->rows + result->count; row++) {
        json_object *sizes = tw_json_array();
        for (size_t i = 0; i < TW_OFFLOAD_SIZES; i++)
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
        {"batch_bytes", tw_json_count(result->batch_bytes)},
        {"devices", devices},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_with_load(keys, &result->load);
}

static void print_speeds(FILE *stream, const tw_offload_result *result, size_t size) {
    char title[160];
    snprintf(title, sizeof title, "Complex float FFTs of %zu points; a batch is %s",
             tw_offload_lengths[size], tw_with_prefix((double)result->batch_bytes, 3, "B").text);
    tw_table table;
    tw_table_begin(&table, title, 1,
                   TW_HEADER("device", "batch, GFLOPS", "kernel alone", "one FFT, µs",
                             "99th percentile", "empty job, µs"));
    for (const tw_offload_row *row = result->rows; row < result->rows + result->count; row++) {
        const tw_offload_figures *figures = &row->sizes[size];
        tw_table_text(&table, "%s%s", row->device.name,
                      row->device.simulated_hz > 0 ? " (simulated)" : "");
        tw_table_number(&table, figures->batch_gflops);
        tw_table_number(&table, figures->kernel_gflops);
        tw_table_number(&table, 1e6 * figures->single.median);
        tw_table_number(&table, 1e6 * figures->single.percentile_99);
        tw_table_number(&table, 1e6 * row->empty.median);
    }
    tw_print_table(stream, &table);
}

static void print_cycles(FILE *stream, const tw_offload_result *result) {
    tw_table table;
    tw_table_begin(
        &table, "Simulated cycles, from a job's start to its status word", 1,
        TW_HEADER("device", "points", "FFTs in its batch", "batch", "samples a clock", "one FFT"));
    for (size_t i = 0; i < result->count * TW_OFFLOAD_SIZES; i++) {
        const tw_offload_row *row = &result->rows[i / TW_OFFLOAD_SIZES];
        const tw_offload_figures *figures = &row->sizes[i % TW_OFFLOAD_SIZES];
        size_t length = tw_offload_lengths[i % TW_OFFLOAD_SIZES];
        double cycles = figures->batch_seconds * row->device.simulated_hz;
        if (cycles == 0)
            continue;
        tw_table_text(&table, "%s", row->device.name);
        tw_table_text(&table, "%zu", length);
        tw_table_text(&table, "%zu", figures->batch);
        tw_table_number(&table, cycles);
        tw_table_number(&table, (double)(figures->batch * length) / cycles);
        tw_table_number(&table, figures->single.median * row->device.simulated_hz);
    }
    tw_print_table(stream, &table);
}

static void print_energy(FILE *stream, const tw_offload_result *result) {
    tw_table table;
    tw_table_begin(&table, "Power in the batches", 1,
                   TW_HEADER("device", "points", "W", "dynamic W", "GFLOPS/W", "dynamic"));
    for (size_t i = 0; i < result->count * TW_OFFLOAD_SIZES && result->metered; i++) {
        const tw_offload_row *row = &result->rows[i / TW_OFFLOAD_SIZES];
        const tw_offload_figures *figures = &row->sizes[i % TW_OFFLOAD_SIZES];
        tw_table_text(&table, "%s", row->device.name);
        tw_table_text(&table, "%zu", tw_offload_lengths[i % TW_OFFLOAD_SIZES]);
        tw_table_number(&table, figures->energy.watts);
        tw_table_number(&table, figures->energy.watts - figures->energy.idle_watts);
        tw_table_number(&table, figures->gflops_per_watt.total);
        tw_table_number(&table, figures->gflops_per_watt.dynamic);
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
        tw_table_number(&table, published[i].batch_gflops);
        tw_table_number(&table, published[i].kernel_gflops);
        tw_table_number(&table, published[i].microseconds);
        tw_table_number(&table, published[i].watts);
        tw_table_number(&table, published[i].dynamic_watts);
    }
    tw_print_table(stream, &table);
}

twite_status tw_bench_offload(const tw_offload_bench *request, tw_console *console) {
    tw_offload_result result = {0};
    TW_TRY(tw_offload_bench_run(request, &result, &console->notes));
    if (console->json)
        return tw_console_json(console, result_as_json(&result));
    FILE *stream = tw_console_results(console);
    tw_print_load(stream, &result.load);
    for (const tw_offload_row *row = result.rows; row < result.rows + result.count; row++)
        tw_print_line(stream, "%s: %s", row->device.name, row->device.description);
    for (size_t size = 0; size < TW_OFFLOAD_SIZES; size++)
        print_speeds(stream, &result, size);
    print_cycles(stream, &result);
    print_energy(stream, &result);
    print_published(stream);
    return TWITE_OK;
}
