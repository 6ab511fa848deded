#include "app/bench/job.h"

#include <math.h>

#include "app/bench/alone.h"
#include "app/bench/results.h"
#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/energy/meters.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "core/integer.h"

typedef struct arguments {
    tw_survey_request survey;
    size_t ranks, batch_bytes;
} arguments;

static twite_status parse_batch(const char *text, void *field) {
    uint64_t bytes = 0;
    TW_TRY(tw_parse_in_range(text, 32 << 10, (uint64_t)1 << 40, &bytes));
    *(size_t *)field = tw_at_most(SIZE_MAX / 4, bytes);
    return TWITE_OK;
}

static const tw_option options[] = {
    {"html", "FILE", tw_parse_text, offsetof(arguments, survey.output),
     .help = "write a report with plots, and published\nfigures beside ours"},
    {"force", NULL, tw_parse_switch, offsetof(arguments, survey.force),
     .help = "replace a file that exists"},
    {0}};

static const tw_option own_options[] = {
    {"ranks", "N", tw_parse_ranks, offsetof(arguments, ranks),
     .help = "for mpi's kernels; default: the CPUs allowed, or 2"},
    {"device", "NAME", tw_parse_text, offsetof(arguments, survey.device),
     .help = "for offload: only this one of 'twite devices'"},
    {"batch", "BYTES", parse_batch, offsetof(arguments, batch_bytes),
     .help = "for offload: the input of a batch (default 1Gi)"},
    {0}};

/* These run alone, and have options of their own. */
typedef enum special { KERNELS = -1, MPI, OFFLOAD } special;

static twite_status choose_special(const char *const *words, size_t count, const arguments *parsed,
                                   special *chosen) {
    static const char *const names[] = {"mpi", "offload", NULL};
    *chosen = KERNELS;
    for (size_t i = 0; i < count && *chosen == KERNELS; i++)
        *chosen = tw_find_word(names, words[i]);
    const tw_survey_request *survey = &parsed->survey;
    if (*chosen != KERNELS && (count > 1 || survey->output || survey->threads))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "bench: %s runs alone, without --html or --threads",
                       names[*chosen]);
    if (*chosen != MPI && parsed->ranks)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--ranks is for 'twite bench mpi'");
    if (*chosen != OFFLOAD && (survey->device || parsed->batch_bytes))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--device and --batch are for 'twite bench offload'");
    return TWITE_OK;
}

static twite_status choose_areas(const char *const *words, size_t count, bool *areas) {
    for (size_t i = 0; i < TW_AREAS; i++)
        areas[i] = count == 0;
    for (size_t i = 0; i < count; i++) {
        int area = 0;
        if (tw_parse_choice(words[i], tw_area_names, &area) != TWITE_OK)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "bench: '%.80s' is not %s", words[i],
                           twite_error_message());
        areas[area] = true;
    }
    return TWITE_OK;
}

static json_object *throughput_as_json(const tw_workload *workload, const tw_throughput *row) {
    bool is_image = workload->area == TW_AREA_IMAGE;
    return TW_JSON_OBJECT({
        {"threads", tw_json_count(row->threads)},
        {"split", tw_json_string(row->within ? "within" : "across")},
        {"frames_per_second", tw_json_number(row->frames_per_second)},
        {is_image ? "mpixels_per_second" : "msamples_per_second", tw_json_number(row->megasamples)},
        {"gflops", tw_json_number(row->gflops)},
        {"frames", tw_json_count((uint64_t)row->frames)},
        {"energy", isnan(row->energy.seconds) ? NULL : tw_energy_as_json(&row->energy)},
        {"ffts_per_joule", tw_json_number(row->ffts_per_joule.total)},
        {"dynamic_ffts_per_joule", tw_json_number(row->ffts_per_joule.dynamic)},
        {"mpixels_per_joule", tw_json_number(row->megapixels_per_joule.total)},
        {"dynamic_mpixels_per_joule", tw_json_number(row->megapixels_per_joule.dynamic)},
        {"gflops_per_watt", tw_json_number(row->gflops_per_watt.total)},
        {"dynamic_gflops_per_watt", tw_json_number(row->gflops_per_watt.dynamic)},
    });
}

static json_object *kernel_as_json(const tw_kernel_result *kernel) {
    const tw_workload *workload = kernel->workload;
    json_object *throughputs = tw_json_array();
    for (size_t i = 0; i < kernel->count; i++)
        tw_json_append(throughputs, throughput_as_json(workload, &kernel->throughputs[i]));
    tw_frame_cost cost = tw_workload_cost(workload);
    return TW_JSON_OBJECT({
        {"name", tw_json_string(workload->name)},
        {"title", tw_json_string(workload->title)},
        {"area", tw_json_string(tw_area_names[workload->area])},
        {"frame_samples", tw_json_count((uint64_t)cost.samples)},
        {"frame_flops", tw_json_number(cost.flops > 0 ? cost.flops : NAN)},
        {"frame_bytes", tw_json_count((uint64_t)cost.bytes)},
        {"throughput", throughputs},
        {"latency_us", tw_latency_as_json(&kernel->latency)},
        {"roofline", tw_place_as_json(&kernel->place)},
    });
}

static json_object *result_as_json(const tw_bench_result *result) {
    json_object *kernels = tw_json_array();
    for (size_t i = 0; i < result->count; i++)
        tw_json_append(kernels, kernel_as_json(&result->kernels[i]));
    json_object *keys = TW_JSON_OBJECT({
        {"threads", tw_json_count(result->survey.threads)},
        {"roofline", tw_roofs_as_json(&result->survey)},
        {"kernels", kernels},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
    return tw_with_load(keys, &result->survey.load);
}

static void print_result(FILE *stream, const tw_bench_result *result) {
    tw_print_roofline(stream, &result->survey);
    tw_table table;
    for (int area = 0; area < TW_AREAS; area++) {
        for (tw_area_table_fn *const *fill = tw_area_tables; *fill; fill++) {
            (*fill)(&table, result, (tw_area)area);
            tw_print_table(stream, &table);
        }
    }
}

twite_status tw_bench_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.survey = tw_default_survey(console)};
    tw_survey_request *request = &parsed.survey;
    const tw_option_group groups[] = {
        {"Measurement", tw_survey_options, request},
        {"With an energy meter", tw_meter_options, &request->metering},
        {"For mpi and offload", own_options, &parsed},
        {"Results", options, &parsed},
        {0}};
    /* A list that is there already may stay empty. */
    const char *const *words = tw_area_names;
    size_t count = 0;
    tw_usage usage = {
        "bench",
        "[spectrum|fft|image]... | mpi | offload [OPTION]...",
        "Times Twite's kernels on this machine: throughput on 1, 2, 4 ... T threads,\n"
        "latency, share of the roofline and, with a meter, work per joule. By default it\n"
        "times all three areas. 'bench mpi' times threaded MPI's messages, and their\n"
        "share of each kernel. 'bench offload' times FFTs on each device: in batches, as\n"
        "the kernel alone, and in single calls.",
        "  twite bench spectrum\n"
        "  twite bench --html report.html\n"
        "  twite bench fft --threads 4 --json\n"
        "  twite bench mpi --ranks 4",
        .groups = groups,
        .inputs = {&words, &count}};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    special chosen = KERNELS;
    TW_TRY(choose_special(words, count, &parsed, &chosen));
    if (chosen == OFFLOAD)
        return tw_bench_offload(request, parsed.batch_bytes, console);
    if (chosen == MPI)
        return tw_bench_mpi(request, parsed.ranks, console);
    bool areas[TW_AREAS];
    TW_TRY(choose_areas(words, count, areas));
    console->data_on_stdout = request->output && tw_output_is_standard(request->output);
    tw_bench_result result = {0};
    twite_status status = tw_bench_run(request, areas, &result, &console->notes);
    if (status == TWITE_OK && request->output)
        status = tw_write_bench_report(&result);
    if (status == TWITE_OK && console->json)
        status = tw_console_json(console, result_as_json(&result));
    else if (status == TWITE_OK)
        print_result(tw_console_results(console), &result);
    tw_survey_close(&result.survey);
    return status;
}
