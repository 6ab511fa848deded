#include "app/radio/framing.h"

#include <inttypes.h>
#include <math.h>

#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "app/radio/ranks/spectrum.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/read/live/live.h"

static const char *const arithmetic_names[] = {"f32", "q15", NULL};

twite_status tw_parse_channels(const char *text, void *field) {
    if (tw_parse_size(text, 1, TWITE_SPECTROMETER_MAX_CHANNELS, field) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a whole number from 1 to %d, such as 1024 or 256Ki",
                       TWITE_SPECTROMETER_MAX_CHANNELS);
    return TWITE_OK;
}

static twite_status parse_taps(const char *text, void *field) {
    return tw_parse_size(text, 1, TWITE_SPECTROMETER_MAX_TAPS, field);
}

static twite_status parse_window(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_window_names, &choice));
    *(twite_window *)field = (twite_window)(TWITE_WINDOW_RECT + choice);
    return TWITE_OK;
}

static twite_status parse_arithmetic(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, arithmetic_names, &choice));
    *(twite_precision *)field = choice ? TWITE_Q15 : TWITE_F32;
    return TWITE_OK;
}

static twite_status parse_align(const char *text, void *field) {
    (void)text;
    *(int *)field = 1;
    return TWITE_OK;
}

twite_status tw_parse_kurtosis(const char *text, void *field) {
    double *sigma = field;
    if (tw_parse_decimal(text, sigma) && *sigma > 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of standard deviations above 0, such as 3");
}

twite_status tw_parse_products(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, tw_products_names, &choice));
    twite_output_options *output = field;
    output->products = (twite_products)choice;
    output->sums_bands = 1;
    return TWITE_OK;
}

#define FIELD(name) offsetof(tw_radio_request, name)

const tw_option tw_transform_options[] = {
    {"channels", "N", tw_parse_channels, FIELD(outputs[0].channels),
     .help = "in each coarse channel, up to 16Mi (default 1024);\n"
             "quickest as a power of two; 1 has no transform"},
    {"taps", "T", parse_taps, FIELD(outputs[0].taps),
     .help = "a polyphase filter bank of up to 64 taps"},
    {"window", "NAME", parse_window, FIELD(outputs[0].window),
     .help = "rect, hann, hamming or blackman-harris\n(default rect, and hann with --taps)"},
    {"arith", "f32|q15", parse_arithmetic, FIELD(outputs[0].arith),
     .help = "float (default), or 16-bit fixed point"},
    {"band", "LOW:HIGH", tw_parse_band, FIELD(outputs[0].band),
     .help = "keep the channels between these frequencies, and\nskip the coarse channels outside"},
    {"dm", "DM", tw_parse_dm, FIELD(outputs[0].dm),
     .help = "remove this dispersion within each channel,\ncoherently (pc/cm^3)"},
    {"align", NULL, parse_align, FIELD(outputs[0].align),
     .help = "with --dm, also align the channels, so that times\nare those of the band's centre"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {0}};

tw_radio_request tw_framing_defaults(tw_console *console, twite_value_kind kind) {
    return (tw_radio_request){
        .outputs = {{.kind = kind}}, .output_count = 1, .observer = tw_console_observer(console)};
}

twite_status tw_radio_job_run(tw_radio_job *job, tw_radio_request *request, size_t ranks,
                              tw_notes *notes) {
    if (ranks) {
        request->threads = tw_max(request->threads, 1);
        return tw_radio_job_on_ranks(job, request, ranks, notes);
    }
    TW_TRY(tw_radio_job_open(job, request, notes));
    return tw_radio_job_drive(job, request->observer);
}

/* Of a run that has ended well. */
typedef struct totals {
    twite_run_info run;
    uint64_t lost_samples; /* Of the main output, in all its files. */
    double data_seconds;   /* NaN where the rate is unknown. */
} totals;

static totals totals_of(const tw_radio_job *job) {
    totals all = {.run.size = sizeof all.run, .data_seconds = job->run->data_seconds};
    twite_run_describe(job->run, &all.run);
    const twite_result *file = NULL;
    for (size_t i = 0; (file = twite_run_result(job->run, i)); i++)
        all.lost_samples += file->output == 0 ? file->lost_samples : 0;
    return all;
}

static json_object *file_as_json(const twite_result *file, const tw_file_summary *own) {
    json_object *keys = TW_JSON_OBJECT({
        {"output", tw_json_text(file->path)},
        {"spectra", tw_json_count(file->spectra)},
        {"channels", tw_json_count(file->axes->channels)},
        {"lost_samples", tw_json_count(file->lost_samples)},
        {"start_utc", tw_json_utc(file->axes->has_start ? &file->axes->start : NULL)},
        {"time_step_s", tw_json_number(file->axes->time_step)},
        {"frequency_start_hz", tw_json_number(file->axes->frequency_start)},
        {"frequency_step_hz", tw_json_number(file->axes->frequency_step)},
        {"dm", file->axes->dm > 0 ? tw_json_number(file->axes->dm) : NULL},
        {"reference_frequency_hz",
         file->axes->reference_freq > 0 ? tw_json_number(file->axes->reference_freq) : NULL},
        {"bits", tw_json_count(file->bits)},
        {"gain", tw_json_number(file->gain)},
        {"clipped_share", tw_json_number(file->clipped_share)},
        {"underflow_share", tw_json_number(file->underflow_share)},
    });
    return tw_json_merge(keys, own->as_json(own->context, file));
}

/* The main output's, unless that has none. */
static const twite_result *first_file(const twite_run *run) {
    size_t index = 0;
    while (twite_run_result(run, index) && twite_run_result(run, index)->output != 0)
        index++;
    return twite_run_result(run, twite_run_result(run, index) ? index : 0);
}

/* The keys of the first file stand at the top too. */
static json_object *summary_as_json(const tw_radio_job *job, const tw_file_summary *own) {
    totals all = totals_of(job);
    json_object *files = tw_json_array();
    for (size_t i = 0; twite_run_result(job->run, i); i++)
        tw_json_append(files, file_as_json(twite_run_result(job->run, i), own));
    json_object *keys = TW_JSON_OBJECT({
        {"samples", tw_json_count(all.run.steps)},
        {"lost_samples", tw_json_count(all.lost_samples)},
        {"duration_s", tw_json_number(all.data_seconds)},
        {"seconds", tw_json_number(all.run.seconds)},
        {"realtime_factor", tw_json_number(all.data_seconds / all.run.seconds)},
        {"taps", tw_json_count(job->run->outputs[0]->shape.taps)},
        {"arith",
         tw_json_string(arithmetic_names[job->run->outputs[0]->options.arith == TWITE_Q15])},
        {"isa", tw_json_string(all.run.isa)},
        {"threads", tw_json_count(all.run.threads)},
        {"ranks", tw_ranks_as_json(job->ranks)},
        {"device", tw_json_text(all.run.device)},
        {"packets", job->reader.file.live
                        ? tw_packet_counts_as_json(tw_live_counts(job->reader.file.live))
                        : NULL},
        {"interrupted", tw_json_boolean(tw_interrupted())},
        {"files", files},
    });
    json_object *summary = tw_json_merge(file_as_json(first_file(job->run), own), keys);
    return tw_json_merge(summary, own->more);
}

static void print_file(FILE *stream, const twite_result *file) {
    char steps[160] = "";
    if (!isnan(file->axes->time_step))
        snprintf(steps, sizeof steps, " (%s by %s)",
                 tw_with_prefix(file->axes->time_step, 6, "s").text,
                 tw_with_prefix(file->axes->frequency_step, 6, "Hz").text);
    static const char *const nouns[2][2] = {{"spectra", "spectrum"},
                                            {"subintegrations", "subintegration"}};
    tw_print_line(stream, "%s: %" PRIu64 " %s of %zu channel%s%s%s",
                  file->path ? file->path : "not saved", file->spectra,
                  nouns[file->axes->kind == TWITE_PROFILES][file->spectra == 1],
                  file->axes->channels, file->axes->channels == 1 ? "" : "s", steps,
                  tw_interrupted() ? ", interrupted" : "");
    char scale[48] = "with a scale for each channel";
    if (!isnan(file->gain))
        snprintf(scale, sizeof scale, "at a gain of %.6g", file->gain);
    if (file->axes->reference_freq > 0)
        tw_print_line(stream, "dedispersed for DM %.9g; times are those at %s", file->axes->dm,
                      tw_with_prefix(file->axes->reference_freq, 12, "Hz").text);
    else if (file->axes->dm > 0)
        tw_print_line(stream, "dedispersed for DM %.9g within each channel", file->axes->dm);
    if (file->bits < 32 && !isnan(file->clipped_share))
        tw_print_line(stream, "%zu bits %s: %.3g%% of the values clipped, %.3g%% underflowed",
                      file->bits, scale, 100 * file->clipped_share, 100 * file->underflow_share);
}

static void print_speed(FILE *stream, const tw_radio_job *job) {
    totals all = totals_of(job);
    char lost[64] = "";
    char pace[96];
    char ranks[48] = "";
    if (job->ranks)
        snprintf(ranks, sizeof ranks, "%zu rank%s of ", job->ranks, job->ranks == 1 ? "" : "s");
    if (all.lost_samples)
        snprintf(lost, sizeof lost, " (%" PRIu64 " lost)", all.lost_samples);
    /* A live source sets the pace, so that says nothing of Twite. */
    size_t length =
        (size_t)(job->reader.file.live
                     ? snprintf(pace, sizeof pace, "spanning %.3f s", all.data_seconds)
                     : snprintf(pace, sizeof pace, "in %.3f s: %.1f MS/s", all.run.seconds,
                                (double)all.run.steps / all.run.seconds / 1e6));
    if (!job->reader.file.live && !isnan(all.data_seconds) && length < sizeof pace)
        snprintf(pace + length, sizeof pace - length, ", %.2fx real time",
                 all.data_seconds / all.run.seconds);
    tw_print_line(stream, "%" PRIu64 " samples%s %s (%s, %s%zu thread%s)", all.run.steps, lost,
                  pace, all.run.device ? all.run.device : all.run.isa, ranks, all.run.threads,
                  all.run.threads == 1 ? "" : "s");
}

static void print_packets(FILE *stream, twite_packet_counts counts) {
    tw_print_line(stream,
                  "packets: %" PRIu64 " received, %" PRIu64 " missing, %" PRIu64 " late, %" PRIu64
                  " repeated, %" PRIu64 " malformed; %" PRIu64 " dropped by the kernel, %" PRIu64
                  " by overload",
                  counts.received, counts.missing, counts.late, counts.repeated, counts.malformed,
                  counts.dropped_by_kernel, counts.dropped_by_overload);
}

twite_status tw_framing_summarise(tw_console *console, const tw_radio_job *job,
                                  const tw_file_summary *own) {
    if (console->json)
        return tw_console_json(console, summary_as_json(job, own));
    FILE *stream = tw_console_results(console);
    for (size_t i = 0; twite_run_result(job->run, i); i++) {
        print_file(stream, twite_run_result(job->run, i));
        if (own->print)
            own->print(own->context, twite_run_result(job->run, i), stream);
    }
    print_speed(stream, job);
    if (job->reader.file.live)
        print_packets(stream, tw_live_counts(job->reader.file.live));
    return TWITE_OK;
}
