#include "app/bench/tables.h"

#include <math.h>
#include <stdio.h>

#include "app/bench/roofline_figure.h"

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

static void add_efficiency(tw_table *table, tw_efficiency efficiency) {
    tw_table_number(table, efficiency.total);
    tw_table_number(table, efficiency.dynamic);
}

static void peak_energy_table(tw_table *table, const tw_survey *survey) {
    tw_table_begin(table, "Energy at the peak", 1,
                   TW_HEADER("type", "GFLOPS", "W", "idle W", "GFLOPS/W", "dynamic"));
    for (size_t i = 0; i < 2 && survey->metered; i++) {
        const tw_sustained_peak *peak = &survey->sustained[i];
        tw_table_text(table, "%s", precision_names[i]);
        tw_table_number(table, peak->gflops);
        tw_table_number(table, peak->energy.watts);
        tw_table_number(table, peak->energy.idle_watts);
        add_efficiency(table, peak->gflops_per_watt);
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
            tw_kernel_rates rates = tw_kernel_rates_of(each->workload, row);
            begin_row(table, each, i);
            tw_table_number(table, rates.megasamples);
            tw_table_number(table, rates.gflops);
            tw_table_number(table, row->frames_per_second / each->throughputs->frames_per_second);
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
            tw_kernel_rates rates = tw_kernel_rates_of(each->workload, row);
            begin_row(table, each, i);
            tw_table_number(table, row->energy.watts);
            add_efficiency(table, is_image ? rates.megapixels_per_joule : rates.ffts_per_joule);
            add_efficiency(table, rates.gflops_per_watt);
        }
    }
}

tw_survey_table_fn *const tw_survey_tables[] = {ceiling_table, bandwidth_table, peak_energy_table,
                                                point_table, NULL};
tw_area_table_fn *const tw_area_tables[] = {throughput_table, latency_table, kernel_energy_table,
                                            NULL};
