#include "app/bench/results.h"

#include <math.h>

#include "app/bench/roofline_figure.h"
#include "app/energy/meters.h"

static const char *const precision_names[] = {"f32", "f64"};

const char *tw_area_unit(tw_area area) {
    return area == TW_AREA_IMAGE ? "Mpixel/s" : "Msample/s";
}

tw_survey_heading tw_heading_of(const tw_survey *survey) {
    tw_survey_heading heading = {0};
    const char *governor = tw_metering_governor(survey->metering);
    if (survey->device)
        snprintf(heading.machine, sizeof heading.machine, "%s", survey->cpu);
    else
        snprintf(heading.machine, sizeof heading.machine, "%s%s%s%s%s; roofs of %zu thread%s",
                 survey->cpu, *survey->cpu ? ", " : "", survey->roofs.isa,
                 governor ? ", governor " : "", governor ? governor : "", survey->roofs.threads,
                 survey->roofs.threads == 1 ? "" : "s");
    if (survey->metered)
        snprintf(heading.meter, sizeof heading.meter,
                 "Energy is that of %s. \"Dynamic\" leaves out the idle power.",
                 tw_metering_sources(survey->metering));
    return heading;
}

static void ceiling_table(tw_table *table, const tw_survey *survey) {
    tw_table_begin(table, "Peak arithmetic", 1,
                   TW_HEADER("type", "FMA, GFLOPS", "FMA + add, GFLOPS"));
    for (size_t i = 0; i < 2; i++) {
        tw_table_text(table, "%s", precision_names[i]);
        tw_table_number(table, survey->roofs.peak_gflops[i]);
        tw_table_number(table, survey->roofs.fma_add_gflops[i]);
    }
}

static void bandwidth_table(tw_table *table, const tw_survey *survey) {
    const twite_roofline_info *roofs = &survey->roofs;
    tw_table_begin(table, "Bandwidth", 1,
                   TW_HEADER("level", "KiB", "GB/s", "f32 ridge, flop/byte"));
    for (size_t level = 0; level < TWITE_MEMORY_LEVELS; level++) {
        if (isnan(roofs->bandwidth_gbs[level]))
            continue;
        tw_table_text(table, "%s", tw_level_names[level]);
        if (level == TWITE_LEVEL_DRAM)
            tw_table_number(table, NAN);
        else
            tw_table_text(table, "%zu", roofs->cache_bytes[level] >> 10);
        tw_table_number(table, roofs->bandwidth_gbs[level]);
        tw_table_number(table, roofs->peak_gflops[0] / roofs->bandwidth_gbs[level]);
    }
}

static void peak_energy_table(tw_table *table, const tw_survey *survey) {
    tw_table_begin(table, "Energy at the peak", 1,
                   TW_HEADER("type", "GFLOPS", "W", "idle W", "GFLOPS/W", "dynamic"));
    for (size_t i = 0; i < 2 && survey->metered; i++) {
        const tw_sustained_peak *peak = &survey->sustained[i];
        tw_table_text(table, "%s", precision_names[i]);
        tw_table_end_row(table,
                         (double[]){peak->gflops, peak->energy.watts, peak->energy.idle_watts,
                                    peak->gflops_per_watt.total, peak->gflops_per_watt.dynamic});
    }
}

static void point_table(tw_table *table, const tw_survey *survey) {
    tw_table_begin(table, "Kernels on the roofline", 2,
                   TW_HEADER("kernel", "roof", "flop/byte", "GFLOPS", "GB/s", "% of roof"));
    for (size_t i = 0; i < survey->point_count; i++) {
        const twite_roofline_place *place = &survey->points[i].place;
        tw_table_text(table, "%s", survey->points[i].name);
        tw_table_text(table, "%s", place->memory_bound ? tw_level_names[place->level] : "peak");
        tw_table_number(table, place->gflops > 0 ? place->intensity : NAN);
        tw_table_number(table, place->gflops > 0 ? place->gflops : NAN);
        tw_table_number(table, place->gbs);
        tw_table_number(table, 100 * place->share);
    }
}

static void begin_row(tw_table *table, const tw_kernel_result *kernel, size_t index) {
    const tw_throughput *row = &kernel->throughputs[index];
    tw_table_text(table, "%s", index == 0 ? kernel->workload->title : "");
    tw_table_text(table, "%zu%s", row->threads,
                  row->threads == 1 ? ""
                  : row->within     ? ", within a frame"
                                    : ", across frames");
}

static void throughput_table(tw_table *table, const tw_bench_result *result, tw_area area) {
    tw_table_begin(table, "Throughput", 2,
                   TW_HEADER("kernel", "threads", tw_area_unit(area), "GFLOPS", "gain"));
    for (const tw_kernel_result *each = result->kernels; each < result->kernels + result->count;
         each++) {
        for (size_t i = 0; i < each->count && each->workload->area == area; i++) {
            const tw_throughput *row = &each->throughputs[i];
            begin_row(table, each, i);
            tw_table_end_row(
                table, (double[]){row->megasamples, row->gflops,
                                  row->frames_per_second / each->throughputs->frames_per_second});
        }
    }
}

static void latency_table(tw_table *table, const tw_bench_result *result, tw_area area) {
    tw_table_begin(table, "Latency of one frame on one thread", 1,
                   TW_HEADER("kernel", "median, \u00b5s", "99th percentile, \u00b5s", "calls"));
    for (const tw_kernel_result *each = result->kernels; each < result->kernels + result->count;
         each++) {
        /* One frame of a batch is a transform that is listed already. */
        if (each->workload->area != area || each->workload->frames > 0)
            continue;
        tw_table_text(table, "%s", each->workload->title);
        tw_table_number(table, 1e6 * each->latency.median);
        tw_table_number(table, 1e6 * each->latency.percentile_99);
        tw_table_text(table, "%zu", each->latency.calls);
    }
}

static void kernel_energy_table(tw_table *table, const tw_bench_result *result, tw_area area) {
    bool is_image = area == TW_AREA_IMAGE;
    tw_table_begin(table, "Energy", 2,
                   TW_HEADER("kernel", "threads", "W", is_image ? "Mpixel/J" : "FFT/J", "dynamic",
                             "GFLOPS/W", "dynamic"));
    for (const tw_kernel_result *each = result->kernels; each < result->kernels + result->count;
         each++) {
        for (size_t i = 0; i < each->count && each->workload->area == area; i++) {
            const tw_throughput *row = &each->throughputs[i];
            if (isnan(row->energy.seconds))
                continue;
            begin_row(table, each, i);
            tw_efficiency work = is_image ? row->megapixels_per_joule : row->ffts_per_joule;
            tw_table_end_row(table,
                             (double[]){row->energy.watts, work.total, work.dynamic,
                                        row->gflops_per_watt.total, row->gflops_per_watt.dynamic});
        }
    }
}

tw_survey_table_fn *const tw_survey_tables[] = {ceiling_table, bandwidth_table, peak_energy_table,
                                                point_table, NULL};
tw_area_table_fn *const tw_area_tables[] = {throughput_table, latency_table, kernel_energy_table,
                                            NULL};

void tw_print_load(FILE *stream, const tw_load *load) {
    if (load->busy)
        tw_print_line(stream, "%s.", load->warning);
}

json_object *tw_with_load(json_object *object, const tw_load *load) {
    tw_json_set(object, "busy", tw_json_boolean(load->busy));
    tw_json_set(object, "other_cpus", tw_json_number(load->other_cpus));
    return object;
}

void tw_print_roofline(FILE *stream, const tw_survey *survey) {
    tw_survey_heading heading = tw_heading_of(survey);
    tw_print_line(stream, "%s", heading.machine);
    tw_print_load(stream, &survey->load);
    if (*heading.meter)
        tw_print_line(stream, "%s", heading.meter);
    tw_table table;
    for (tw_survey_table_fn *const *fill = tw_survey_tables; *fill; fill++) {
        (*fill)(&table, survey);
        tw_print_table(stream, &table);
    }
}

static json_object *by_precision(json_object *floats, json_object *doubles) {
    return TW_JSON_OBJECT({{"f32", floats}, {"f64", doubles}});
}

static json_object *numbers_by_precision(double floats, double doubles) {
    return by_precision(tw_json_number(floats), tw_json_number(doubles));
}

static json_object *sustained_as_json(const tw_sustained_peak *peak) {
    json_object *object = tw_energy_as_json(&peak->energy);
    tw_json_set(object, "gflops", tw_json_number(peak->gflops));
    return object;
}

json_object *tw_roofs_as_json(const tw_survey *survey) {
    const twite_roofline_info *roofs = &survey->roofs;
    json_object *bandwidths = tw_json_object(NULL, 0);
    json_object *sizes = tw_json_object(NULL, 0);
    for (size_t level = 0; level < TWITE_MEMORY_LEVELS; level++) {
        const char *name = tw_level_names[level];
        tw_json_set(bandwidths, name, tw_json_number(roofs->bandwidth_gbs[level]));
        if (level != TWITE_LEVEL_DRAM)
            tw_json_set(sizes, name,
                        roofs->cache_bytes[level] ? tw_json_count(roofs->cache_bytes[level])
                                                  : NULL);
    }
    const tw_sustained_peak *peaks = survey->sustained;
    return TW_JSON_OBJECT({
        {"cpu", tw_json_text(survey->device ? NULL : survey->cpu)},
        {"device", tw_json_text(survey->device_info.name)},
        {"simulated", tw_json_boolean(survey->device_info.simulated_hz > 0)},
        {"isa", tw_json_text(roofs->isa)},
        {"governor", tw_json_text(tw_metering_governor(survey->metering))},
        {"threads", survey->device ? NULL : tw_json_count(roofs->threads)},
        {"peak_gflops", numbers_by_precision(roofs->peak_gflops[0], roofs->peak_gflops[1])},
        {"fma_add_gflops",
         numbers_by_precision(roofs->fma_add_gflops[0], roofs->fma_add_gflops[1])},
        {"bandwidth_gbs", bandwidths},
        {"cache_bytes", sizes},
        {"energy_domains", tw_json_text(tw_metering_sources(survey->metering))},
        {"gflops_per_watt",
         numbers_by_precision(peaks[0].gflops_per_watt.total, peaks[1].gflops_per_watt.total)},
        {"dynamic_gflops_per_watt",
         numbers_by_precision(peaks[0].gflops_per_watt.dynamic, peaks[1].gflops_per_watt.dynamic)},
        {"energy", survey->metered
                       ? by_precision(sustained_as_json(&peaks[0]), sustained_as_json(&peaks[1]))
                       : NULL},
    });
}

json_object *tw_place_as_json(const twite_roofline_place *place) {
    bool has_flops = place->gflops > 0;
    return TW_JSON_OBJECT({
        {"intensity", tw_json_number(has_flops ? place->intensity : NAN)},
        {"gflops", tw_json_number(has_flops ? place->gflops : NAN)},
        {"gbs", tw_json_number(place->gbs)},
        {"level", tw_json_string(tw_level_names[place->level])},
        {"memory_bound", tw_json_boolean(place->memory_bound)},
        {"share", tw_json_number(place->share)},
    });
}

json_object *tw_latency_as_json(const tw_latency *latency) {
    return TW_JSON_OBJECT({
        {"median", tw_json_number(1e6 * latency->median)},
        {"p99", tw_json_number(1e6 * latency->percentile_99)},
        {"calls", tw_json_count(latency->calls)},
    });
}
