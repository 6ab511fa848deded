#include <inttypes.h>
#include <math.h>

#include "app/cli/commands.h"
#include "app/cli/values.h"
#include "app/look/spectrum_figure.h"
#include "app/spectra/pulse_figure.h"
#include "core/error.h"
#include "io/read/settings.h"

/* The band is read in parts of about so many values, each through the whole time. */
enum { PART_VALUES = 1 << 20 };

typedef struct arguments {
    const char *input, *output;
    tw_selection_request request;
    double dm; /* NaN if none is given. */
    bool flattens, force;

    tw_selection selection;
    tw_output_file file;
    tw_overview overview;
    tw_digest digest;
    tw_pulse_search search;
} arguments;

static twite_status parse_off(const char *text, void *field) {
    (void)text;
    *(bool *)field = false;
    return TWITE_OK;
}

#define FIELD(name) offsetof(arguments, name)

static const tw_option options[] = {
    {"output", "FILE", tw_parse_text, FIELD(output), ".png, .svg or .pdf", 'o'},
    {"band", "LOW:HIGH", tw_parse_band, FIELD(request.band),
     .help = "only these frequencies, as 1420M:1421M"},
    {"skip", "SECONDS", tw_parse_skip, FIELD(request.skip), .help = "start this far into the file"},
    {"duration", "SECONDS", tw_parse_duration, FIELD(request.duration),
     .help = "draw no more than this"},
    {"flatten", NULL, tw_parse_switch, FIELD(flattens),
     .help = "divide out the bandpass, and set the colours from\nthe noise (default)"},
    {"no-flatten", NULL, parse_off, FIELD(flattens), .help = "draw plain powers, in dB"},
    {"dm", "DM", tw_parse_dm, FIELD(dm),
     .help = "dedisperse, and draw the time series with its\nstrongest pulse"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static void add_to_overview(void *overview, uint64_t index, const float *values) {
    (void)index;
    tw_overview_add(overview, values);
}

static twite_status digest_all(arguments *self) {
    tw_selection *selection = &self->selection;
    const twite_axes *axes = &selection->axes;
    tw_columns all = tw_all_columns(axes->channels);
    size_t most =
        tw_max(PART_VALUES / (axes->products * tw_divide_up(axes->channels, all.count)), 1);
    selection->to_read = selection->spectra * axes->channels;
    for (size_t first = 0; first < all.count; first += most) {
        tw_columns part = {axes->channels, first, tw_min(most, all.count - first)};
        tw_overview_free(&self->overview);
        TW_TRY(tw_overview_init(&self->overview, axes->products - axes->signed_products, part));
        TW_TRY(tw_scan(selection, 0, selection->spectra,
                       (tw_channel_range){tw_column_edge(part, 0), self->overview.channels},
                       (tw_visitor){add_to_overview, &self->overview}));
        TW_TRY(tw_digest_add(&self->digest, &self->overview));
    }
    tw_overview_free(&self->overview);
    return TWITE_OK;
}

static twite_status summarise(const arguments *self, tw_console *console) {
    const tw_selection *selection = &self->selection;
    const tw_pulse_search *search = &self->search;
    double width = (double)search->width * selection->axes.time_step;
    double time = search->start * selection->axes.time_step + width / 2;
    bool has_pulse = search->width > 0;
    if (console->json)
        return tw_console_json(console,
                               TW_JSON_OBJECT({
                                   {"output", tw_json_text(self->output)},
                                   {"spectra", tw_json_count(selection->spectra)},
                                   {"channels", tw_json_count(selection->axes.channels)},
                                   {"snr", has_pulse ? tw_json_number(search->snr) : NULL},
                                   {"pulse_time_s", has_pulse ? tw_json_number(time) : NULL},
                                   {"pulse_width_s", has_pulse ? tw_json_number(width) : NULL},
                               }));
    FILE *stream = tw_console_results(console);
    tw_print_line(stream, "%s: %" PRIu64 " spectr%s of %zu channel%s", self->output,
                  selection->spectra, selection->spectra == 1 ? "um" : "a",
                  selection->axes.channels, selection->axes.channels == 1 ? "" : "s");
    if (has_pulse)
        tw_print_line(stream, "strongest pulse: signal to noise %.1f, at %.9g s, over %s",
                      search->snr, time, tw_with_prefix(width, 3, "s").text);
    return TWITE_OK;
}

static twite_status run(arguments *self, tw_console *console) {
    tw_selection *selection = &self->selection;
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(self->output, &format));
    *selection = (tw_selection){.name = self->input,
                                .finds_gaps = self->flattens,
                                .observer = tw_console_observer(console)};
    TW_TRY(tw_open_spectra(self->input, console, &selection->file));
    TW_TRY(tw_select(selection, &self->request));
    TW_TRY(tw_output_open(&self->file, self->output, (tw_output_rules){.force = self->force}));
    if (isnan(self->dm)) {
        TW_TRY(digest_all(self));
        TW_TRY(tw_draw_spectrum_figure(&self->file, format, &self->digest, &selection->axes,
                                       (tw_spectrum_view){self->flattens, selection->first}));
    } else {
        if (selection->axes.reference_freq > 0)
            tw_note(&console->notes,
                    "%s: says that its channels are aligned for DM %.9g, so only the rest of `dm` "
                    "is removed",
                    self->input, selection->axes.dm);
        TW_TRY(tw_search_for_pulse(selection, self->dm, &self->search));
        TW_TRY(tw_draw_pulse_figure(&self->file, format, &self->search, &selection->axes));
    }
    return summarise(self, console);
}

twite_status tw_plot_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.dm = NAN, .flattens = true};
    const tw_option_group groups[] = {{"Options", options, &parsed}, {0}};
    tw_usage usage = {
        "plot",
        "INPUT -o OUTPUT [OPTION]...",
        "Draws a file of spectra of any size: .fil, .h5, PSRFITS or Twite's .npy. It\n"
        "shows the bandpass, the mean spectrum above it, and a waterfall in units of the\n"
        "noise.",
        "  twite plot obs.fil -o obs.png\n"
        "  twite plot fine.h5 -o tone.png --band 8420.21M:8420.22M\n"
        "  twite plot burst.fil -o burst.png --dm 557 --skip 60 --duration 10",
        &parsed.input,
        .groups = groups};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    if (!parsed.output)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "plot: needs an output; give -o FILE (.png, .svg or .pdf)");
    if (!isnan(parsed.dm) && !parsed.flattens)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--dm always flattens, so it takes no --no-flatten");
    twite_status status = run(&parsed, console);
    tw_output_close(&parsed.file);
    tw_overview_free(&parsed.overview);
    tw_arena_free(&parsed.digest.arena);
    twite_spectra_close(parsed.selection.file);
    return status;
}
