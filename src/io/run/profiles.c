/* The output of a folder. It aligns the channels of each subintegration, and keeps their sum. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/polyco.h"
#include "io/run/output.h"
#include "io/run/pulse.h"

/* The defaults. A short recording is cut into several subintegrations all the same. */
enum { USUAL_CHANNELS = 512, USUAL_BINS = 1024, FEWEST_SUBINTS = 16 };
static const double usual_subint_seconds = 10;

typedef struct profiles {
    tw_output output;
    tw_polyco polyco; /* All zeros for a constant period. */
    size_t bins;
    uint64_t subint_frames; /* As asked for. The folder rounds them to transforms. */
    tw_rotator rotator;
    tw_arena arena;
    float *aligned, *unaligned, *weights;
    double *sum;        /* The profile of the tuning so far, and then room for as many bins. */
    tw_utc first_start; /* Where a constant period has phase 0. */

    /* Of one tuning. */
    double seconds_before, summed_frames;
    uint64_t frames, lost_frames;
    double flagged_frames;
} profiles;

static twite_rotation rotation_at(void *context, double seconds) {
    const profiles *self = context;
    double period = self->output.options.period;
    return self->polyco.count
               ? tw_polyco_rotation(&self->polyco, seconds)
               : (twite_rotation){(self->seconds_before + seconds) / period, 1 / period};
}

static double frame_seconds(const tw_output *output) {
    return (double)tw_block_steps(&output->shape) / output->dispersion.rate;
}

static twite_status check_span(const profiles *self, double seconds) {
    return self->polyco.count
               ? tw_polyco_check_span(&self->polyco, self->output.run->recording.start, seconds)
               : TWITE_OK;
}

/* Newton's method. At the very end of a polyco's span, the first step has to do. */
static void find_epoch(profiles *self, double start, twite_subint *subint) {
    subint->epoch = subint->seconds / 2;
    if (isnan(rotation_at(self, start + subint->epoch).phase))
        subint->epoch = 0;
    for (int round = 0; round < 3; round++) {
        twite_rotation rotation = rotation_at(self, start + subint->epoch);
        if (isnan(rotation.phase))
            break;
        subint->period = 1 / rotation.frequency;
        subint->epoch -= (rotation.phase - rint(rotation.phase)) * subint->period;
    }
}

static void align_channels(profiles *self, const twite_profiles *folded, double period) {
    const twite_axes *axes = &self->output.axes;
    for (size_t i = 0; i < axes->products * axes->channels; i++) {
        double hertz = axes->frequency_start + (double)(i % axes->channels) * axes->frequency_step;
        double late = axes->dm > 0 ? TWITE_DISPERSION_CONSTANT * axes->dm * 1e12 *
                                         (pow(hertz, -2) - pow(axes->reference_freq, -2))
                                   : 0;
        tw_advance_profile(&self->rotator, folded->values + i * self->bins, late / period,
                           self->unaligned + i * self->bins, self->aligned + i * self->bins);
    }
}

/* Whatever stands in for a run of empty bins makes a step, which looks like a part of the pulse. */
static bool lacks_part_of_turn(const float *profile, size_t bins) {
    size_t longest = tw_max(bins / 64, 2);
    size_t run = 0;
    for (size_t i = 0; i < 2 * bins && run <= longest; i++)
        run = isnan(profile[i < bins ? i : i - bins]) ? run + 1 : 0;
    return run > longest;
}

static void deliver(profiles *self, const twite_profiles *folded, double start,
                    twite_subint subint) {
    tw_output *output = &self->output;
    find_epoch(self, start, &subint);
    align_channels(self, folded, subint.period);
    twite_block block = {folded->index, 1, self->aligned, .subint = &subint};
    for (size_t channel = 0; channel < folded->channels; channel++) {
        double hits = tw_mean_of_profile(folded->hits + channel * self->bins, self->bins) *
                      (double)self->bins;
        /* The first subintegration may be all that there is. */
        bool misleads = folded->index > 0 &&
                        lacks_part_of_turn(folded->values + channel * self->bins, self->bins);
        self->weights[channel] = misleads ? 0 : (float)fmin(hits / (double)folded->frames, 1);
        output->any_valid |= hits > 0 || folded->flagged_share > 0;
        self->summed_frames += tw_add_relative_profile(&output->axes, &block, channel, self->sum);
    }
    self->frames += folded->frames;
    self->lost_frames += folded->lost_frames;
    self->flagged_frames += folded->flagged_share * (double)folded->frames;
    tw_output_count_loss(output, folded->index, folded->lost_frames);
    tw_output_deliver(output, TWITE_PROFILES, block);
}

/* A subintegration that outlasts the polyco is kept, with what was folded of it. */
static int receive(void *context, const twite_profiles *folded) {
    profiles *self = context;
    tw_output *output = &self->output;
    double step = frame_seconds(output);
    double start = ((double)(output->timing.lead_frames + folded->first_frame) - 0.5) * step;
    twite_subint subint = {(double)folded->frames * step, .weights = self->weights,
                           .unaligned = self->unaligned};
    if (!isnan(rotation_at(self, start).phase))
        deliver(self, folded, start, subint);
    twite_status status = check_span(self, start + subint.seconds);
    if (status != TWITE_OK)
        tw_output_fail(output, status);
    return output->run->working == 0;
}

/* For the reader's tuning. A file is checked to its end before any work. */
static twite_status refer_polyco(profiles *self) {
    const tw_reader *reader = self->output.run->reader;
    const tw_recording *recording = &reader->recording;
    if (self->polyco.count == 0)
        return TWITE_OK;
    if (!recording->origins.start)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: `polyco` needs the start time; give `start`",
                       reader->name);
    tw_polyco_refer(&self->polyco, recording->start,
                    recording->origins.centre ? recording->centre : 0);
    bool is_measured = reader->steps != TWITE_UNKNOWN_STEPS && reader->retunes == 0;
    return tw_polyco_check_span(&self->polyco, recording->start,
                                is_measured ? (double)reader->steps / recording->rate : 0);
}

static twite_status read_polyco(profiles *self) {
    tw_run_context *run = self->output.run;
    const char *path = self->output.options.polyco;
    if (!path || self->polyco.count > 0)
        return TWITE_OK;
    TW_TRY(tw_polyco_read(&self->polyco, path, run->reader->recording.source, run->arena));
    if (self->polyco.is_for_another)
        tw_note(run->notes, "%s: is for %s, but the recording is of %s; are they the same pulsar?",
                path, self->polyco.pulsar, run->reader->recording.source);
    if (self->polyco.is_barycentric)
        tw_note(run->notes,
                "%s: is for the barycentre, so it suits only a recording that is barycentred",
                path);
    return TWITE_OK;
}

static size_t power_of_two_below(double value, size_t most) {
    return value < 2 ? 1 : (size_t)1 << tw_log2((size_t)fmin(value, (double)most));
}

static twite_status choose_sizes(profiles *self, double period) {
    tw_output *output = &self->output;
    const twite_output_options *given = &output->options;
    const tw_reader *reader = output->run->reader;
    const tw_recording *recording = &reader->recording;
    /* The frames in a turn, with one channel. */
    double samples = period * recording->rate / (output->shape.real ? 2 : 1);
    if (given->channels == 0)
        output->shape.channels = power_of_two_below(
            fmin(samples / (double)(given->bins ? given->bins : USUAL_BINS),
                 recording->oversampling > 0 ? 1
                                             : USUAL_CHANNELS / (double)recording->coarse_channels),
            USUAL_CHANNELS);
    double frames = samples / (double)output->shape.channels;
    self->bins = given->bins ? given->bins : power_of_two_below(frames, USUAL_BINS);
    if (frames < 2 || (double)self->bins > frames * (1 + 1e-9))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "with `channels=%zu`, a period of %.6g s has %.4g samples, too few for its "
                       "bins; lower `bins` or `channels`",
                       output->shape.channels, period, frames);
    if (given->subint > 0 && given->subint < period * (1 - 1e-3))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "`subint` is shorter than a period of %.6g s, so each would lack some bins; raise it",
            period);
    double rotate = output->run->rotate;
    double seconds = rotate > 0 ? fmin(rotate, usual_subint_seconds) : usual_subint_seconds;
    if (reader->steps != TWITE_UNKNOWN_STEPS)
        seconds = fmin(seconds, (double)reader->steps / recording->rate / FEWEST_SUBINTS);
    seconds = given->subint > 0 ? given->subint : ceil(seconds / period) * period;
    self->subint_frames = (uint64_t)fmin(ceil(seconds / frame_seconds(output)), 0x1p60);
    return TWITE_OK;
}

static twite_status make_room(profiles *self) {
    const tw_output *output = &self->output;
    const tw_recording *recording = &output->run->reader->recording;
    size_t channels = recording->coarse_channels * output->shape.channels;
    size_t values = recording->streams * recording->streams * channels * self->bins;
    tw_arena_free(&self->arena);
    tw_rotator_free(&self->rotator);
    self->aligned = tw_arena_array(&self->arena, values, sizeof(float));
    self->unaligned = tw_arena_array(&self->arena, values, sizeof(float));
    self->weights = tw_arena_array(&self->arena, channels, sizeof(float));
    self->sum = tw_arena_array(&self->arena, 2 * self->bins, sizeof(double));
    return self->arena.failed ? TWITE_ERROR_MEMORY : tw_rotator_init(&self->rotator, self->bins);
}

static twite_status plan(tw_output *output) {
    profiles *self = (profiles *)output;
    const twite_output_options *given = &output->options;
    const tw_reader *reader = output->run->reader;
    const tw_recording *recording = &reader->recording;
    if (given->taps > 1 || given->window > TWITE_WINDOW_RECT || given->arith != TWITE_F32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "folding takes no `taps`, `window` or `arith=q15`");
    TW_TRY(tw_output_check_bands(output));
    TW_TRY(read_polyco(self));
    TW_TRY(
        tw_output_disperse(output, given->has_dm || given->dm > 0 ? given->dm : self->polyco.dm));
    TW_TRY(refer_polyco(self));
    TW_TRY(choose_sizes(self, 1 / rotation_at(self, 0).frequency));
    TW_TRY(tw_output_check_oversampling(output));
    twite_folder_options options = {.size = sizeof options,
                                    .channels = output->shape.channels,
                                    .streams = recording->streams,
                                    .coarse_channels = recording->coarse_channels,
                                    .threads = output->run->threads,
                                    .sample_type = output->shape.type,
                                    .complex_samples = !output->shape.real,
                                    .lower_sideband = recording->lower_sideband,
                                    .products = given->products,
                                    .sample_scale = recording->dtype->scale,
                                    .source_channels = reader->file.source_channels,
                                    .dispersion = &output->dispersion,
                                    .bins = self->bins,
                                    .ephemeris = rotation_at,
                                    .sink = receive,
                                    .context = self,
                                    .integrate = self->subint_frames,
                                    .kurtosis_sigma = given->kurtosis};
    TW_TRY(tw_output_blame_input(output, twite_folder_create(&options, &output->engine)));
    return make_room(self);
}

static twite_status begin(tw_output *output) {
    profiles *self = (profiles *)output;
    twite_axes *axes = &output->axes;
    const tw_run_context *run = output->run;
    TW_TRY(refer_polyco(self));
    if (run->naming.steps_before == 0)
        self->first_start = run->recording.start;
    self->seconds_before = axes->has_start
                               ? tw_utc_seconds_between(self->first_start, run->recording.start)
                               : (double)run->naming.steps_before / run->recording.rate;
    uint64_t transform = output->timing.transform_frames;
    axes->integrate = (self->subint_frames + transform - 1) / transform * transform;
    axes->time_step *= (double)axes->integrate;
    axes->expected_spectra = (axes->expected_spectra + axes->integrate - 1) / axes->integrate;
    axes->bins = self->bins;
    axes->period = 1 / rotation_at(self, 0).frequency;
    axes->reference_freq = axes->dm > 0 ? output->dispersion.freq : 0;
    axes->source = !*axes->source && self->polyco.count ? self->polyco.pulsar : axes->source;
    tw_name_products(axes, output->options.products);
    memset(self->sum, 0, self->bins * sizeof(double));
    self->frames = self->lost_frames = 0;
    self->flagged_frames = self->summed_frames = 0;
    return TWITE_OK;
}

static void checkpoint(tw_output *output) {
    (void)output;
}

/* The open subintegration is still right after a failed read. */
static void end(tw_output *output, bool has_failed) {
    if (has_failed)
        twite_engine_finish(output->engine);
}

static void conclude(tw_output *output, twite_result *result, const char *name) {
    const profiles *self = (profiles *)output;
    tw_notes *notes = output->run->notes;
    result->lost_samples = self->lost_frames * tw_block_steps(&output->shape);
    tw_find_pulse(self->sum, self->bins, self->summed_frames / (double)output->axes.streams,
                  self->sum + self->bins, result);
    if (output->options.kurtosis > 0)
        result->flagged_share = self->flagged_frames / (double)self->frames;
    if (self->lost_frames)
        tw_note(notes, "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are not folded",
                output->run->reader->name, tw_output_loss_cause(output), self->lost_frames,
                self->frames);
    if ((double)self->frames * frame_seconds(output) < output->axes.period)
        tw_note(notes, "%s: is shorter than one period, so some bins are empty", name);
}

static void release(tw_output *output) {
    profiles *self = (profiles *)output;
    tw_rotator_free(&self->rotator);
    tw_arena_free(&self->arena);
}

const tw_output_kind tw_profiles_kind = {sizeof(profiles), plan,   begin, checkpoint, end,
                                         conclude,         release};
