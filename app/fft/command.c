#include "app/fft/job.h"

#include <inttypes.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "core/error.h"
#include "io/file/output_file.h"

typedef struct arguments {
    tw_fft_request request;
    bool verbose;
} arguments;

static const char *const norm_names[] = {[TWITE_FFT_NORM_BACKWARD] = "backward",
                                         [TWITE_FFT_NORM_FORWARD] = "forward",
                                         [TWITE_FFT_NORM_ORTHO] = "ortho",
                                         NULL};

static twite_status parse_length(const char *text, void *field) {
    return tw_parse_in_range(text, 1, TWITE_FFT_MAX_LENGTH, field);
}

static twite_status parse_norm(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, norm_names, &choice));
    *(twite_fft_norm *)field = (twite_fft_norm)choice;
    return TWITE_OK;
}

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option transform_options[] = {
    {"inverse", NULL, tw_parse_switch, FIELD(inverse), .help = "the inverse transform, as ifft"},
    {"real", "N", parse_length, FIELD(real_length),
     .help = "with --inverse: give N real values a row, as irfft"},
    {"norm", "NAME", parse_norm, FIELD(norm),
     .help = "which way is divided by the length: backward\n(default), forward, or ortho (both, by "
             "its root)"},
    {"device", "NAME", tw_parse_text, FIELD(device),
     .help = "transform on one of 'twite devices', as opencl"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {0}};

static const tw_option file_options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), ".npy, or - for standard output", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "npy, whatever the name says"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {"verbose", NULL, tw_parse_switch, offsetof(arguments, verbose), "also show the plan", 'v'},
    {0}};

static json_object *shape_as_json(const tw_npy_array *array) {
    json_object *shape = tw_json_array();
    for (size_t i = 0; i < array->dimensions; i++)
        tw_json_append(shape, tw_json_count(array->shape[i]));
    return shape;
}

static json_object *summary_as_json(const tw_fft_request *request, tw_fft_result *result) {
    json_object *plan = *result->plan ? tw_json_array() : NULL;
    for (const char *line = strtok(result->plan, "\n"); line; line = strtok(NULL, "\n"))
        tw_json_append(plan, tw_json_text(line));
    return TW_JSON_OBJECT({
        {"output", tw_json_text(request->output)},
        {"transform", tw_json_string(result->transform)},
        {"length", tw_json_count(result->length)},
        {"rows", tw_json_count(result->rows)},
        {"norm", tw_json_string(norm_names[request->norm])},
        {"input_dtype", tw_json_string(tw_npy_type_name(result->input.type))},
        {"input_shape", shape_as_json(&result->input)},
        {"dtype", tw_json_string(tw_npy_type_name(result->output.type))},
        {"shape", shape_as_json(&result->output)},
        {"seconds", tw_json_number(result->seconds)},
        {"isa", tw_json_text(twite_isa())},
        {"device", tw_json_text(result->device.name)},
        {"plan", plan},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
}

static void print_summary(FILE *stream, const arguments *parsed, tw_fft_result *result) {
    const tw_npy_array *output = &result->output;
    char shape[TW_NPY_MOST_HEADER_BYTES] = "";
    for (size_t i = 0, used = 0; i < output->dimensions; i++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%" PRIu64, i ? " x " : "",
                                 output->shape[i]);
    tw_print_line(stream,
                  "%s: %s %s, the %s of %" PRIu64 " row%s of %" PRIu64 " points, in %.3f s%s%s",
                  parsed->request.output, shape, tw_npy_type_name(output->type), result->transform,
                  result->rows, result->rows == 1 ? "" : "s", result->length, result->seconds,
                  *result->device.name ? " on " : "", result->device.name);
    for (const char *line = strtok(result->plan, "\n"); line && parsed->verbose;
         line = strtok(NULL, "\n"))
        tw_print_line(stream, "  %s", line);
}

twite_status tw_fft_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.observer = tw_console_observer(console)}};
    tw_fft_request *request = &parsed.request;
    const tw_option_group groups[] = {{"Transform", transform_options, &parsed},
                                      {"Files and results", file_options, &parsed},
                                      {0}};
    tw_usage usage = {
        "fft",
        "INPUT.npy -o OUTPUT.npy [OPTION]...",
        "Transforms the last axis of a numpy array, of any length, as numpy.fft does:\n"
        "rfft for real numbers, and fft for complex ones. INPUT may be - for standard\n"
        "input.",
        "  twite fft signal.npy -o spectrum.npy\n"
        "  twite fft spectrum.npy -o back.npy --inverse --real 44100\n"
        "  unzip -p arrays.npz voltages.npy | twite fft - -o spectra.npy --norm ortho",
        &request->input,
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (!request->output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "fft: needs an output; give -o FILE.npy");
    if (request->real_length && !request->inverse)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--real: goes with --inverse; real input takes rfft without it");

    console->no_bar = console->data_on_stdout = tw_output_is_standard(request->output);
    tw_fft_result result;
    TW_TRY(tw_fft_run(request, &result, &console->notes));
    if (console->json)
        return tw_console_json(console, summary_as_json(request, &result));
    print_summary(tw_console_results(console), &parsed, &result);
    return TWITE_OK;
}
