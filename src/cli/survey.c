#include "cli/survey.h"

#include <math.h>

#include "cli/meters.h"
#include "cli/values.h"
#include "core/error.h"
#include "jobs/bench/tables.h"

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

json_t *tw_with_load(json_t *object, const tw_load *load) {
    json_object_set_new(object, "busy", json_boolean(load->busy));
    json_object_set_new(object, "other_cpus", tw_json_number(load->other_cpus));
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

static json_t *by_precision(json_t *floats, json_t *doubles) {
    return tw_json_object((const tw_json_field[]){{"f32", floats}, {"f64", doubles}, {NULL, NULL}});
}

static json_t *numbers_by_precision(double floats, double doubles) {
    return by_precision(tw_json_number(floats), tw_json_number(doubles));
}

static json_t *sustained_as_json(const tw_sustained_peak *peak) {
    json_t *object = tw_energy_as_json(&peak->energy);
    json_object_set_new(object, "gflops", tw_json_number(peak->gflops));
    return object;
}

json_t *tw_roofs_as_json(const tw_survey *survey) {
    const twite_roofline_info *roofs = &survey->roofs;
    json_t *bandwidths = json_object();
    json_t *sizes = json_object();
    for (size_t level = 0; level < TWITE_MEMORY_LEVELS; level++) {
        const char *name = tw_level_names[level];
        json_object_set_new(bandwidths, name, tw_json_number(roofs->bandwidth_gbs[level]));
        if (level != TWITE_LEVEL_DRAM)
            json_object_set_new(sizes, name,
                                roofs->cache_bytes[level] ? tw_json_count(roofs->cache_bytes[level])
                                                          : json_null());
    }
    const tw_sustained_peak *peaks = survey->sustained;
    const tw_json_field fields[] = {
        {"cpu", tw_json_text(survey->device ? NULL : survey->cpu)},
        {"device", tw_json_text(survey->device_info.name)},
        {"simulated", json_boolean(survey->device_info.simulated_hz > 0)},
        {"isa", tw_json_text(roofs->isa)},
        {"governor", tw_json_text(tw_metering_governor(survey->metering))},
        {"threads", survey->device ? json_null() : tw_json_count(roofs->threads)},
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
                       : json_null()},
        {NULL, NULL}};
    return tw_json_object(fields);
}

json_t *tw_place_as_json(const twite_roofline_place *place) {
    bool has_flops = place->gflops > 0;
    const tw_json_field fields[] = {
        {"intensity", tw_json_number(has_flops ? place->intensity : NAN)},
        {"gflops", tw_json_number(has_flops ? place->gflops : NAN)},
        {"gbs", tw_json_number(place->gbs)},
        {"level", json_string(tw_level_names[place->level])},
        {"memory_bound", json_boolean(place->memory_bound)},
        {"share", tw_json_number(place->share)},
        {NULL, NULL}};
    return tw_json_object(fields);
}

json_t *tw_latency_as_json(const tw_latency *latency) {
    const tw_json_field fields[] = {{"median", tw_json_number(1e6 * latency->median)},
                                    {"p99", tw_json_number(1e6 * latency->percentile_99)},
                                    {"calls", tw_json_count(latency->calls)},
                                    {NULL, NULL}};
    return tw_json_object(fields);
}
