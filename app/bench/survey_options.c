#include "app/bench/survey_options.h"

#include <math.h>

#include "app/bench/roofline_figure.h"
#include "app/bench/tables.h"
#include "app/cli/values.h"
#include "app/energy/meters.h"
#include "core/error.h"

static twite_status parse_seconds(const char *text, void *field) {
    if (tw_parse_duration(text, field) == TWITE_OK &&
        *(double *)field <= TWITE_ROOFLINE_MAX_SECONDS)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time above 0 and up to %d s",
                   TWITE_ROOFLINE_MAX_SECONDS);
}

#define FIELD(name) offsetof(tw_survey_request, name)

const tw_option tw_survey_options[] = {
    {"threads", "T", tw_parse_threads, FIELD(threads), .help = "default: the CPUs allowed"},
    {"seconds", "S", parse_seconds, FIELD(seconds),
     .help = "time for the roofs (default 3); the other\nmeasurements scale with it"},
    {0}};

tw_survey_request tw_default_survey(tw_console *console) {
    return (tw_survey_request){
        .seconds = 3, .metering = tw_default_metering(), .observer = tw_console_observer(console)};
}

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
