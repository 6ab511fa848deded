/* `twite roofline` measures the roofline, and puts the library's kernels and the user's on it. */
#include <string.h>

#include "app/bench/device_roofs.h"
#include "app/bench/results.h"
#include "app/bench/roofline_figure.h"
#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/energy/meters.h"
#include "core/error.h"
#include "io/text/number.h"

/* Each kernel runs for this share of the sweep's time. */
static const double kernel_share = 0.05;

enum { POINT_NAME_BYTES = 128 };

typedef struct user_point {
    char name[POINT_NAME_BYTES];
    double flops, bytes, seconds;
} user_point;

typedef struct arguments {
    tw_survey_request survey; /* Its output is the plot. */
    size_t point_count;
    user_point points[TW_MOST_USER_POINTS];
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
    arguments *parsed = field;
    if (parsed->point_count == TW_MOST_USER_POINTS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "within the limit of %d points", TW_MOST_USER_POINTS);
    user_point *point = &parsed->points[parsed->point_count++];
    char copy[2 * POINT_NAME_BYTES];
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
            POINT_NAME_BYTES - 1);
    memcpy(point->name, copy, strlen(copy) + 1);
    return TWITE_OK;
}

static const tw_option device_options[] = {
    {"device", "NAME", tw_parse_text, offsetof(tw_survey_request, device),
     .help = "measure this one of 'twite devices', not the CPU"},
    {0}};

static const tw_option options[] = {
    {"point", "KERNEL", parse_point,
     .help = "add your own, as NAME:FLOPS:BYTES:SECONDS;\nmay be repeated"},
    {"plot", "FILE", tw_parse_text, offsetof(arguments, survey.output),
     .help = "draw it, in .png, .svg or .pdf"},
    {"force", NULL, tw_parse_switch, offsetof(arguments, survey.force),
     .help = "replace a file that exists"},
    {0}};

static twite_status survey_cpu(tw_survey *survey) {
    TW_TRY(tw_survey_measure_roofs(survey, survey->threads));
    for (const tw_workload *each = tw_workloads; each < tw_workloads + TW_WORKLOADS; each++) {
        if (!each->on_roofline || !tw_survey_step(survey, each->title))
            continue;
        tw_throughput throughput = {.threads = survey->threads};
        TW_TRY(
            tw_time_throughput(each, survey->request->seconds * kernel_share, NULL, &throughput));
        if (!tw_interrupted())
            TW_TRY(tw_survey_add_workload(survey, each, &throughput));
    }
    return TWITE_OK;
}

/* `survey` starts as zeros, and must be closed on failure too. */
static twite_status run(const arguments *parsed, tw_survey *survey, tw_notes *notes) {
    tw_figure_format format = TW_FIGURE_PNG;
    if (parsed->survey.output)
        TW_TRY(tw_figure_format_for(parsed->survey.output, &format));
    size_t steps = 0;
    for (size_t i = 0; i < TW_WORKLOADS; i++)
        steps += tw_workloads[i].on_roofline;
    TW_TRY(tw_survey_open(survey, &parsed->survey, parsed->survey.device ? TW_DEVICE_POINTS : steps,
                          notes));
    TW_TRY(survey->device ? tw_survey_device(survey) : survey_cpu(survey));
    tw_load_finish(&survey->load, notes);
    for (size_t i = 0; i < parsed->point_count; i++) {
        const user_point *given = &parsed->points[i];
        twite_roofline_point point = {sizeof point, given->flops, given->bytes,
                                      .seconds = given->seconds};
        TW_TRY(tw_survey_add_point(survey, given->name, false, &point));
    }
    return parsed->survey.output ? tw_draw_roofline(survey, &survey->output, format) : TWITE_OK;
}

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
    arguments parsed = {.survey = tw_default_survey(console)};
    tw_survey_request *request = &parsed.survey;
    const tw_option_group groups[] = {
        {"Measurement", tw_survey_options, request},
        {"", device_options, request},
        {"With an energy meter", tw_meter_options, &request->metering},
        {"Results", options, &parsed},
        {0}};
    tw_usage usage = {
        "roofline", "[OPTION]...",
        "Measures this machine's peak arithmetic and the bandwidth of its caches and\n"
        "memory, and shows how near those limits Twite's kernels and yours run. With an\n"
        "energy meter it adds GFLOPS/W.",
        "  twite roofline --plot roofline.png\n"
        "  twite roofline --threads 1 --point stencil:2.4G:800M:130ms --json\n"
        "  twite roofline --device opencl",
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (request->device && request->threads)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--threads is for the CPU; leave it out with --device");
    tw_survey survey = {0};
    twite_status status = run(&parsed, &survey, &console->notes);
    if (status == TWITE_OK && console->json)
        status = tw_console_json(console, result_as_json(&survey));
    else if (status == TWITE_OK)
        tw_print_roofline(tw_console_results(console), &survey);
    tw_survey_close(&survey);
    return status;
}
