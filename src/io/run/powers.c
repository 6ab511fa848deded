/* The output of a spectrometer. Its spectra pass through a gap filler where a sink cannot mark a
 * value as missing, or where streams that can be lost apart are added up. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "io/run/fixed_noise.h"
#include "io/run/output.h"
#include "io/write/gap_filler.h"

/* Slow drafts, as of millions of lines of CSV, come less often, to take no more than these shares
 * of the time. The second is for a sink that has asked to have them often. */
static const double most_draft_share = 0.1;
static const double most_frequent_draft_share = 0.04;

/* Beyond this, the test suits the data badly, whatever interference there is. */
static const double notable_flagged_share = 0.5;

static const double notable_fixed_noise_share = 0.01;

/* What was lost or flagged in the spectra of one tuning. */
typedef struct tally {
    uint64_t lost_frames, flags_raised;
    uint64_t valid_frames[TW_MOST_STREAMS]; /* Each summed over the coarse channels. */
    uint64_t gapped_spectra;                /* Those in which some input had no valid frame. */
    tw_fixed_noise fixed_noise;
} tally;

typedef struct powers {
    tw_output output;
    twite_spectrometer *spectrometer;
    bool adds_streams; /* The spectrometer keeps them apart, since each can be lost alone. */
    bool takes_filled; /* Some sink does. */

    /* Of one tuning. */
    double frame_seconds;
    tw_gap_filler filler; /* All zeros where nothing can be missing. */
    bool is_draft;        /* The spectrum on its way is one. */
    tally tally;
} powers;

static twite_status deliver(void *context, const float *marked, const float *filled, float weight) {
    powers *self = context;
    tw_output_deliver(&self->output, TWITE_POWERS,
                      (twite_block){self->output.spectra, 1, marked, filled, &weight,
                                    .is_draft = self->is_draft});
    return TWITE_OK;
}

static bool can_lose_values(const tw_output *output) {
    const tw_reader *reader = output->run->reader;
    return !reader->file.format->gapless || reader->file.loses_packets || reader->dropouts.inputs ||
           reader->request->path_count > 1 || output->shape.type == TWITE_SAMPLE_F32 ||
           output->options.kurtosis > 0;
}

static twite_status start_filler(powers *self) {
    const twite_axes *axes = &self->output.axes;
    bool fills = self->takes_filled && can_lose_values(&self->output);
    tw_gap_filler_free(&self->filler);
    if (!fills && !self->adds_streams)
        return TWITE_OK;
    return tw_gap_filler_init(
        &self->filler,
        (tw_gap_options){self->adds_streams ? axes->summed_streams : axes->products,
                         axes->signed_products, axes->channels, self->adds_streams, fills,
                         self->output.options.integrate ? axes->time_step : (double)INFINITY,
                         deliver, self});
}

static void set_frames(powers *self, uint64_t frames) {
    tw_output *output = &self->output;
    output->axes.integrate = output->flag_axes.integrate = frames;
    output->axes.time_step = output->flag_axes.time_step = (double)frames * self->frame_seconds;
}

/* The share of the inputs' frames that were valid. */
static float weight_of(const twite_spectrum *spectrum) {
    if (spectrum->lost_frames == 0)
        return 1;
    double valid = 0;
    for (size_t i = 0; i < spectrum->inputs; i++)
        valid += (double)spectrum->valid_frames[i];
    return (float)(valid / (double)spectrum->inputs / (double)spectrum->frames);
}

/* It also tells the output whether there has been a valid frame. */
static void add_to_tally(tally *self, tw_output *output, const twite_spectrum *spectrum) {
    const tw_recording *recording = &output->recording;
    const uint64_t *valid = spectrum->valid_frames;
    bool gapped = false;
    for (size_t stream = 0; stream < recording->streams; stream++) {
        uint64_t frames = spectrum->lost_frames ? 0 : spectrum->frames * recording->coarse_channels;
        for (size_t i = 0; spectrum->lost_frames && i < recording->coarse_channels; i++, valid++) {
            frames += *valid;
            gapped = gapped || *valid == 0;
        }
        self->valid_frames[stream] += frames;
        output->any_valid = output->any_valid || frames > 0;
    }
    self->gapped_spectra += gapped;
    self->lost_frames += spectrum->lost_frames;
    size_t planes =
        (spectrum->products - output->axes.signed_products) * recording->coarse_channels;
    if (output->shape.precision == TWITE_Q15)
        tw_fixed_noise_add(&self->fixed_noise, &output->shape, spectrum, planes);
}

static twite_spectrum within_band(const tw_output *output, const twite_spectrum *whole) {
    twite_spectrum kept = *whole;
    if (!output->is_cut)
        return kept;
    float *room = output->cut_room;
    kept.channels = output->kept.count;
    kept.values = tw_cut_band(output, whole->values, whole->products, sizeof(float), room);
    if (whole->flags)
        kept.flags = tw_cut_band(output, whole->flags, output->recording.streams, 1,
                                 room + whole->products * kept.channels);
    return kept;
}

static void pass_on(powers *self, const twite_spectrum *spectrum) {
    float weight = weight_of(spectrum);
    set_frames(self, spectrum->frames);
    if (self->filler.entries)
        tw_gap_filler_add(&self->filler, spectrum->values, spectrum->flags, weight);
    else
        deliver(self, spectrum->values, NULL, weight);
}

static int receive(void *context, const twite_spectrum *whole) {
    powers *self = context;
    tw_output *output = &self->output;
    twite_spectrum spectrum = within_band(output, whole);
    add_to_tally(&self->tally, output, whole);
    tw_output_count_loss(output, spectrum.index, spectrum.lost_frames);
    pass_on(self, &spectrum);
    uint64_t flags = 0;
    for (size_t i = 0; spectrum.flags && i < output->recording.streams * spectrum.channels; i++)
        flags += spectrum.flags[i];
    self->tally.flags_raised += flags;
    if (spectrum.flags)
        tw_output_deliver(output, TWITE_FLAGS,
                          (twite_block){spectrum.index, 1, .values = spectrum.flags});
    return output->run->working == 0;
}

static void empty_filler(powers *self) {
    if (self->filler.entries)
        tw_gap_filler_finish(&self->filler);
}

/* The mean so far goes through a filler of its own. With no memory for that, the run can still end
 * well. */
static int receive_preview(void *context, const twite_spectrum *spectrum) {
    powers *self = context;
    tw_gap_filler own = self->filler;
    self->filler = (tw_gap_filler){0};
    if (weight_of(spectrum) > 0 && start_filler(self) == TWITE_OK) {
        twite_spectrum kept = within_band(&self->output, spectrum);
        pass_on(self, &kept);
        empty_filler(self);
    }
    tw_gap_filler_free(&self->filler);
    self->filler = own;
    return 0;
}

static void checkpoint(tw_output *output) {
    powers *self = (powers *)output;
    for (size_t i = 0; i < output->outlet_count && output->options.integrate == 0; i++) {
        tw_outlet *outlet = &output->outlets[i];
        const twite_sink *sink = &outlet->sink;
        double now = tw_clock();
        if (!outlet->is_open || !sink->takes_drafts || sink->takes_flags ||
            now < outlet->next_draft)
            continue;
        output->drafted = outlet;
        /* A file's draft may wait for the disk. A frequent one is not to be put off by a thread
         * that has interrupted it. */
        bool is_frequent = sink->draft_seconds > 0;
        double (*clock)(void) = is_frequent ? tw_thread_clock : tw_clock;
        double began = clock();
        self->is_draft = true;
        twite_spectrometer_preview(self->spectrometer, receive_preview, self);
        self->is_draft = false;
        double share = is_frequent ? most_frequent_draft_share : most_draft_share;
        outlet->next_draft = now + fmax(tw_draft_seconds(sink), (clock() - began) / share);
    }
}

static void end(tw_output *output, bool has_failed) {
    powers *self = (powers *)output;
    if (has_failed && output->options.integrate == 0)
        twite_spectrometer_preview(self->spectrometer, receive_preview, self);
    empty_filler(self);
}

static twite_status round_tsamp(tw_output *output) {
    const tw_reader *reader = output->run->reader;
    double tsamp = output->options.tsamp;
    if (!reader->recording.origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`tsamp` needs the sample rate; give `rate`");
    if (reader->file.changes_rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its sample rate changes; give `integrate` in place of `tsamp`",
                       reader->name);
    double frame_seconds = (double)tw_block_steps(&output->shape) / reader->recording.rate;
    double frames = fmax(round(tsamp / frame_seconds), 1);
    if (frames > 0x1p62)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`tsamp`: %g s is above the limit of 2^62 frames",
                       tsamp);
    output->options.integrate = (uint64_t)frames;
    if (fabs(frames * frame_seconds - tsamp) > 1e-12 * tsamp)
        tw_note(output->run->notes, "`tsamp` is rounded to %" PRIu64 " whole frame%s: %.12g s",
                output->options.integrate, frames == 1 ? "" : "s", frames * frame_seconds);
    return TWITE_OK;
}

static twite_status check_integration(const tw_output *output) {
    const twite_output_options *options = &output->options;
    if (options->bits % 32 != 0 && options->gain == 0 && options->integrate == 0 &&
        tw_output_is_direct(options->output))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: one spectrum in %zu bits is all in its scales, which only a file keeps; "
            "give `gain`, `bits=32` or `tsamp`",
            options->output, options->bits);
    if (output->index == 0 && options->kurtosis > 0 && options->integrate > 0 &&
        options->integrate < TWITE_KURTOSIS_MIN_FRAMES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`kurtosis` needs %d frames or more in a spectrum; raise %s",
                       TWITE_KURTOSIS_MIN_FRAMES, options->tsamp > 0 ? "`tsamp`" : "`integrate`");
    return TWITE_OK;
}

static twite_status plan(tw_output *output) {
    powers *self = (powers *)output;
    const twite_output_options *given = &output->options;
    const tw_reader *reader = output->run->reader;
    const tw_recording *recording = &output->recording;
    TW_TRY(tw_output_check_oversampling(output));
    TW_TRY(tw_output_check_bands(output));
    if (given->tsamp > 0)
        TW_TRY(round_tsamp(output));
    TW_TRY(check_integration(output));
    for (size_t i = 0; i < output->outlet_count; i++) {
        self->takes_filled = self->takes_filled || output->outlets[i].sink.takes_filled;
    }
    self->adds_streams =
        given->products == TWITE_PRODUCTS_I && recording->streams > 1 &&
        (tw_reader_loses_streams(reader) || output->shape.type == TWITE_SAMPLE_F32);
    twite_spectrometer_options options = {.size = sizeof options,
                                          .channels = given->channels,
                                          .integrate = given->integrate,
                                          .streams = recording->streams,
                                          .coarse_channels = recording->coarse_channels,
                                          .threads = output->run->threads,
                                          .sample_type = output->shape.type,
                                          .complex_samples = !output->shape.real,
                                          .lower_sideband = recording->lower_sideband,
                                          .window = given->window,
                                          .products = self->adds_streams ? TWITE_PRODUCTS_PPQQ
                                                                         : given->products,
                                          .precision = given->arith,
                                          .sink = receive,
                                          .sink_context = self,
                                          .taps = given->taps,
                                          .sample_scale = recording->dtype->scale,
                                          .kurtosis_sigma = given->kurtosis,
                                          .source_channels = reader->file.source_channels,
                                          .blank_dc = given->blank_dc,
                                          .shared_losses = !tw_reader_loses_streams(reader),
                                          .dispersion = tw_output_dispersion(output)};
    twite_device *device = output->run->device;
    TW_TRY(tw_output_blame_input(
        output, device ? twite_device_spectrometer_create(device, &options, &self->spectrometer)
                       : twite_spectrometer_create(&options, &self->spectrometer)));
    output->engine = twite_spectrometer_engine(self->spectrometer);
    return TWITE_OK;
}

static twite_status begin(tw_output *output) {
    powers *self = (powers *)output;
    twite_axes *axes = &output->axes;
    uint64_t integrate = output->options.integrate;
    self->tally = (tally){0};
    self->frame_seconds = axes->time_step;
    axes->expected_spectra =
        integrate ? axes->expected_spectra / integrate : axes->expected_spectra > 0;
    output->flag_axes = *axes;
    output->flag_axes.kind = TWITE_FLAGS;
    output->flag_axes.bits = 8;
    set_frames(self, integrate);
    tw_name_products(axes, output->options.products);
    return start_filler(self);
}

static void note_weak_streams(const powers *self, const char *name) {
    enum { DEAD, SPARSE, LATE, KINDS };
    static const char *const remarks[][2] = {
        [DEAD] = {"has no valid sample", ", and is left out of the sum"},
        [SPARSE] = {"is mostly lost", "; `select` can leave it out"},
        [LATE] = {"starts late", ", so the sum is scaled to keep the level that it had without it; "
                                 "for true powers, `skip` its absence"}};
    const tw_streams *streams = &self->output.run->reader->streams;
    uint64_t most = 0;
    for (size_t i = 0; i < streams->count; i++)
        most = self->tally.valid_frames[i] > most ? self->tally.valid_frames[i] : most;
    for (size_t kind = 0; kind < KINDS; kind++) {
        tw_streams found = {0};
        for (size_t i = 0; i < streams->count; i++) {
            uint64_t frames = self->tally.valid_frames[i];
            const bool is[KINDS] = {frames == 0, frames > 0 && frames < most - most / 2,
                                    self->filler.streams[i] == TW_STREAM_LATE};
            if (is[kind])
                found.ids[found.count++] = streams->ids[i];
        }
        char ids[TW_NAME_BYTES];
        if (found.count > 0)
            tw_note(self->output.run->notes, "%s: %s %s %s%s", name,
                    found.count == 1 ? "stream" : "each of the streams",
                    tw_streams_text(&found, ids), remarks[kind][0],
                    self->adds_streams ? remarks[kind][1] : "");
    }
}

static void note_losses(const powers *self, const char *name) {
    const tw_output *output = &self->output;
    const tw_spectra_format *format = output->file.storage.format;
    bool leaves_one_out = self->adds_streams && self->filler.summed_streams < output->axes.streams;
    char gaps[128] = "";
    if (self->tally.gapped_spectra && !leaves_one_out)
        snprintf(gaps, sizeof gaps, "; %" PRIu64 " of %" PRIu64 " spectra %s where none is left",
                 self->tally.gapped_spectra, output->spectra,
                 format && format->cannot_mark_gaps ? "take each channel's running mean"
                                                    : "are NaN");
    tw_note(output->run->notes,
            "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are left out of the mean%s", name,
            tw_output_loss_cause(output), self->tally.lost_frames,
            output->spectra * output->axes.integrate, gaps);
    if (output->index == 0)
        note_weak_streams(self, name);
}

static uint64_t fewest_frames(const powers *self, const tw_recording *recording) {
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < recording->streams; i++) {
        if (self->tally.valid_frames[i] > 0 && self->tally.valid_frames[i] < fewest)
            fewest = self->tally.valid_frames[i];
    }
    return (fewest - 1) / recording->coarse_channels + 1;
}

static void conclude(tw_output *output, twite_result *result, const char *name) {
    const powers *self = (powers *)output;
    const tw_run_context *run = output->run;
    uint64_t frames = output->axes.integrate;
    result->lost_samples = self->tally.lost_frames * tw_block_steps(&output->shape);
    result->fewest_frames = fewest_frames(self, &output->recording);
    if (output->options.kurtosis > 0)
        result->flagged_share = (double)self->tally.flags_raised / (double)result->spectra /
                                (double)tw_axes_numbers(&output->flag_axes);
    bool one_to_one = run->results == 0 && run->reader->request->path_count == 1;
    const char *subject = one_to_one ? run->reader->name : name;
    uint64_t left_out = tw_output_frames(output, run->steps) - result->spectra * frames;
    if (left_out)
        tw_note(run->notes,
                "%s: the last, incomplete spectrum (%" PRIu64 " of %" PRIu64 " frames) is left out",
                subject, left_out, frames);
    if (self->tally.lost_frames)
        note_losses(self, subject);
    if (output->options.kurtosis > 0 && frames < TWITE_KURTOSIS_MIN_FRAMES)
        tw_note(run->notes, "%s: `kurtosis` flags nothing in spectra of fewer than %d frames", name,
                TWITE_KURTOSIS_MIN_FRAMES);
    if (result->flagged_share >= notable_flagged_share)
        tw_note(run->notes,
                "%s: `kurtosis` left out %.3g%% of the values; a burst or a drift in gain costs a "
                "whole spectrum, so give fewer frames with `integrate`, or more sigmas",
                name, 100 * result->flagged_share);
    if (self->tally.fixed_noise.share > notable_fixed_noise_share)
        tw_note(run->notes,
                "%s: beside so strong a signal, the noise of `arith=q15` is about %.2g%% or more "
                "of the floor; use `arith=f32`",
                name, fmin(100 * self->tally.fixed_noise.share, 99));
    if (output->file.storage.format == &tw_sigproc_format && result->spectra == 1 &&
        output->index == 0)
        tw_note(run->notes,
                "%s: holds one spectrum; for a time series give %s`tsamp` or `integrate`", name,
                output->options.integrate ? "a smaller " : "");
}

static void release(tw_output *output) {
    tw_gap_filler_free(&((powers *)output)->filler);
}

const tw_output_kind tw_powers_kind = {sizeof(powers), plan,   begin, checkpoint, end,
                                       conclude,       release};
