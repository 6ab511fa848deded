/* The output of a spectrometer. Its spectra pass through a gap filler where a sink cannot mark a
 * value as missing, or where streams that can be lost apart are added up. */
#include <inttypes.h>
#include <math.h>

#include "core/clock.h"
#include "core/error.h"
#include "io/run/output.h"
#include "io/run/power_tally.h"

/* A kill then costs a long integration less than 5 s. */
static const double draft_seconds = 4;

/* Slow drafts, as of millions of lines of CSV, come less often, to take no more of the time. */
static const double most_draft_share = 0.1;

typedef struct powers {
    tw_output output;
    twite_spectrometer *spectrometer;
    bool adds_streams; /* The spectrometer keeps them apart, since each can be lost alone. */
    bool takes_filled, takes_drafts; /* Some sink does. */

    /* Of one tuning. */
    double frame_seconds;
    tw_gap_filler filler; /* All zeros where nothing can be missing. */
    bool is_draft;        /* The spectrum on its way is one. */
    double next_draft;    /* By the clock. */
    tw_power_tally tally;
} powers;

static twite_status deliver(void *context, const float *marked, const float *filled, float weight) {
    powers *self = context;
    tw_output_deliver(
        &self->output, TWITE_POWERS,
        (twite_block){self->output.spectra, 1, marked, filled, &weight, self->is_draft});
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

static void pass_on(powers *self, const twite_spectrum *spectrum) {
    float weight = tw_weight_of(spectrum);
    set_frames(self, spectrum->frames);
    if (self->filler.entries)
        tw_gap_filler_add(&self->filler, spectrum->values, spectrum->flags, weight);
    else
        deliver(self, spectrum->values, NULL, weight);
}

static int receive(void *context, const twite_spectrum *spectrum) {
    powers *self = context;
    tw_power_tally_add(&self->tally, &self->output, spectrum);
    pass_on(self, spectrum);
    if (spectrum->flags)
        tw_output_deliver(&self->output, TWITE_FLAGS,
                          (twite_block){spectrum->index, 1, .values = spectrum->flags});
    return self->output.run->working == 0;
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
    if (tw_weight_of(spectrum) > 0 && start_filler(self) == TWITE_OK) {
        pass_on(self, spectrum);
        empty_filler(self);
    }
    tw_gap_filler_free(&self->filler);
    self->filler = own;
    return 0;
}

static void checkpoint(tw_output *output) {
    powers *self = (powers *)output;
    double now = tw_clock();
    if (output->options.integrate > 0 || !self->takes_drafts || now < self->next_draft)
        return;
    self->is_draft = true;
    twite_spectrometer_preview(self->spectrometer, receive_preview, self);
    self->is_draft = false;
    self->next_draft = now + fmax(draft_seconds, (tw_clock() - now) / most_draft_share);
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

static twite_status check_input(const tw_output *output) {
    const twite_output_options *options = &output->options;
    const tw_reader *reader = output->run->reader;
    size_t streams = reader->recording.streams;
    bool are_bands = reader->file.has_several_bands;
    if (reader->recording.oversampling > 0 && output->shape.channels > 1)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its coarse channels are oversampled (OS_FACTOR), so their fine channels "
            "would overlap; give `channels=1`",
            reader->name);
    if (reader->file.format == &tw_vdif_format && (streams > TW_MOST_POLS || are_bands) &&
        options->products == TWITE_PRODUCTS_I && !options->sums_bands &&
        reader->request->reading.select.count == 0)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: has %zu threads, which are %sdifferent bands; give `select` with those of "
            "one band, `products=ppqq` for each apart, or `products=i` for their sum",
            reader->name, streams, are_bands ? "tuned to " : "usually ");
    return TWITE_OK;
}

static twite_status check_integration(const tw_output *output) {
    const twite_output_options *options = &output->options;
    if (options->bits == 8 && options->gain == 0 && options->integrate == 0 &&
        tw_output_is_direct(options->output))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: one spectrum in 8 bits is all in its scales, which only a file keeps; "
                       "give `gain`, `bits=32` or `tsamp`",
                       options->output);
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
    const tw_recording *recording = &reader->recording;
    TW_TRY(check_input(output));
    if (given->tsamp > 0)
        TW_TRY(round_tsamp(output));
    TW_TRY(check_integration(output));
    for (size_t i = 0; i < output->outlet_count; i++) {
        self->takes_filled = self->takes_filled || output->outlets[i].sink.takes_filled;
        self->takes_drafts = self->takes_drafts || output->outlets[i].sink.takes_drafts;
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
                                          .shared_losses = !tw_reader_loses_streams(reader)};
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
    self->tally = (tw_power_tally){0};
    self->next_draft = tw_clock() + draft_seconds;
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

static void conclude(tw_output *output, twite_result *result, const char *name) {
    powers *self = (powers *)output;
    tw_power_tally_conclude(&self->tally, output, &self->filler, result, name);
}

static void release(tw_output *output) {
    tw_gap_filler_free(&((powers *)output)->filler);
}

const tw_output_kind tw_powers_kind = {sizeof(powers), plan,   begin, checkpoint, end,
                                       conclude,       release};
