#include "app/bench/roofline_job.h"

#include <string.h>

#include "app/bench/roofline_figure.h"
#include "app/bench/survey_options.h"
#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/energy/meters.h"
#include "core/error.h"
#include "io/text/number.h"

typedef struct arguments {
    tw_roofline_request request;
} arguments;

static bool is_plausible(double value) {
    return value >= 1e-12 && value <= 1e24;
}

/* Cuts the last field off `text`. */
static const char *last_field(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon)
        return "";
    *colon = '\0';
    return colon + 1;
}

/* The numbers are taken from the end, so that a name may hold colons. */
static twite_status parse_point(const char *text, void *field) {
    tw_roofline_request *request = field;
    if (request->point_count == TW_MOST_USER_POINTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "within the limit of %d points", TW_MOST_USER_POINTS);
    tw_user_point *point = &request->points[request->point_count++];
    char copy[2 * TW_POINT_NAME_BYTES];
    bool fits = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    if (!fits || !tw_parse_seconds(last_field(copy), &point->seconds) ||
        !tw_parse_amount(last_field(copy), "B", &point->bytes) ||
        !tw_parse_amount(last_field(copy), "flop", &point->flops) || !*copy ||
        strlen(copy) >= sizeof point->name || !is_plausible(point->flops) ||
        !is_plausible(point->bytes) || !is_plausible(point->seconds))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "NAME:FLOPS:BYTES:SECONDS, such as stencil:2.4G:800M:130ms, with a name of 1 "
            "to %d bytes and numbers from 1e-12 to 1e24",
            TW_POINT_NAME_BYTES - 1);
    memcpy(point->name, copy, strlen(copy) + 1);
    return TWITE_OK;
}

static const tw_option device_options[] = {
    {"device", "NAME", tw_parse_text, offsetof(tw_survey_request, device),
     .help = "measure this one of 'twite devices', not the CPU"},
    {0}};

static const tw_option options[] = {
    {"point", "KERNEL", parse_point, offsetof(arguments, request),
     .help = "add your own, as NAME:FLOPS:BYTES:SECONDS;\nmay be repeated"},
    {"plot", "FILE", tw_parse_text, offsetof(arguments, request.survey.output),
     .help = "draw it, in .png, .svg or .pdf"},
    {"force", NULL, tw_parse_switch, offsetof(arguments, request.survey.force),
     .help = "replace a file that exists"},
    {0}};

static json_object *trials_as_json(const tw_survey *survey) {
    json_object *list = tw_json_array();
    twite_roofline_trial trial = {.size = sizeof trial};
    for (size_t i = 0; twite_roofline_describe_trial(survey->roofline, i, &trial) == TWITE_OK;
         i++) {
        json_object *keys = TW_JSON_OBJECT({
            {"kernel", tw_json_string(trial.kernel)},
            {"precision", tw_json_string(trial.precision == TWITE_F64 ? "f64" : "f32")},
            {"level", tw_json_string(tw_level_names[trial.level])},
            {"working_set_bytes", tw_json_count(trial.working_set)},
            {"flops_per_element", tw_json_number(trial.flops_per_element)},
            {"gflops", tw_json_number(trial.gflops)},
            {"gbs", tw_json_number(trial.gbs)},
        });
        tw_json_append(list, keys);
    }
    return list;
}

static json_object *result_as_json(const tw_survey *survey) {
    json_object *points = tw_json_array();
    for (size_t i = 0; i < survey->point_count; i++) {
        const tw_roofline_mark *mark = &survey->points[i];
        json_object *point =
            TW_JSON_OBJECT({{"name", tw_json_text(mark->name)},
                            {"source", tw_json_string(mark->is_ours ? "twite" : "user")}});
        tw_json_merge(point, tw_place_as_json(&mark->place));
        tw_json_append(points, point);
    }
    json_object *object = tw_roofs_as_json(survey);
    tw_json_set(object, "points", points);
    tw_json_set(object, "trials", trials_as_json(survey));
    tw_json_set(object, "interrupted", tw_json_boolean(tw_interrupted()));
    return tw_with_load(object, &survey->load);
}

twite_status tw_roofline_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.survey = tw_default_survey(console)}};
    tw_survey_request *request = &parsed.request.survey;
    const tw_option_group groups[] = {
        {"Measurement", tw_survey_options, request},
        {"", device_options, request},
        {"With an energy meter", tw_meter_options, &request->metering},
        {"Results", options, &parsed},
        {0}};
    tw_usage usage = {
        "roofline", "[OPTION]...",
        "Measures this machine's peak arithmetic and the bandwidth of its caches and memory,\n"
        "and shows how near them Twite's kernels run, and yours. With a meter it adds GFLOPS/W.",
        "  twite roofline --plot roofline.png\n"
        "  twite roofline --threads 1 --point stencil:2.4G:800M:130ms --json\n"
        "  twite roofline --device opencl",
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (request->device && request->threads)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--threads is for the CPU; leave it out with --device");
    tw_survey survey = {0};
    twite_status status = tw_roofline_run(&parsed.request, &survey, &console->notes);
    if (status == TWITE_OK && console->json)
        status = tw_console_json(console, result_as_json(&survey));
    else if (status == TWITE_OK)
        tw_print_roofline(tw_console_results(console), &survey);
    tw_survey_close(&survey);
    return status;
}
