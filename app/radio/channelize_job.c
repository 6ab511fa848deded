#include "app/radio/channelize_job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "app/radio/voltage_feed.h"
#include "core/error.h"

/* Noise at the automatic gain stays far below it. */
static const double notable_clipped_share = 1e-4;

typedef struct job {
    const tw_channelize_request *request;
    const tw_spectra_format *format;
    size_t bits;
    bool is_trial; /* 8 bits were not asked for, and give way to floats if they spoil a channel. */
    tw_framing framing;
    tw_isa isa;
    tw_arena arena;
    tw_channelizer channelizer;
    tw_spectra_axes axes;
    tw_spectra_writer writer;
    tw_voltage_totals totals;
} job;

static twite_status choose_form(job *self) {
    const tw_channelize_request *request = self->request;
    const char *output = request->framing.output;
    TW_TRY(tw_voltage_format_for(output, request->framing.output_format, &self->format));
    bool npy = self->format == &tw_npy_spectra_format;
    if (npy && (request->bits == 8 || request->gain > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a .npy holds complex64, so %s does not apply; for 8 bits write .dada",
                       output, request->bits == 8 ? "--bits 8" : "--gain");
    if (request->bits == 32 && request->gain > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--gain scales 8-bit output only; leave out --gain or --bits 32");
    if (npy && request->order == TW_ORDER_TFP)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: a .npy is by time, polarisation and channel, so --output-order tfp does "
            "not apply; write .dada",
            output);
    self->is_trial = !npy && request->bits == 0 && request->gain == 0;
    self->bits = npy || request->bits == 32 ? 32 : 8;
    return TWITE_OK;
}

static twite_status check_long_enough(const job *self, uint64_t steps) {
    return tw_framing_check_length(&self->framing, &self->channelizer.options.shape, steps, 1,
                                   (const char *const[]){"--channels", NULL});
}

static twite_status plan(job *self) {
    const tw_framing *framing = &self->framing;
    const tw_recording *recording = &framing->recording;
    tw_channelizer_options *options = &self->channelizer.options;
    *options = (tw_channelizer_options){.streams = recording->streams,
                                        .coarse_channels = recording->coarse_channels,
                                        .lower_sideband = recording->lower_sideband,
                                        .sample_scale = recording->dtype->scale};
    TW_TRY(tw_framing_shape(framing, framing->request->channels, &options->shape));
    if (recording->oversampling > 0)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its coarse channels are oversampled (OS_FACTOR), which channelize does not take",
            framing->reader.name);
    if (options->shape.real && options->shape.channels == 1)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has real samples, which only a transform makes complex; give "
                       "--channels 2 or more",
                       framing->reader.name);
    if (framing->reader.steps != TW_UNKNOWN_STEPS)
        TW_TRY(check_long_enough(self, framing->reader.steps));
    TW_TRY(tw_isa_select(&self->isa));
    return tw_channelizer_init(&self->channelizer, &self->arena, self->isa, *options);
}

/* A trial that fails is done again, which a pipe at either end does not allow. */
static void check_trial_can_repeat(job *self) {
    const tw_framing *framing = &self->framing;
    const char *output = framing->request->output;
    bool rereads = framing->reader.steps != TW_UNKNOWN_STEPS &&
                   strcmp(framing->request->input.paths[0], "-") != 0;
    if (!self->is_trial ||
        (rereads && (!tw_output_is_direct(output) || strcmp(output, "/dev/null") == 0)))
        return;
    self->is_trial = false;
    self->bits = 32;
    tw_note(framing->notes,
            "%s: holds floats, since with a pipe it cannot be known beforehand whether 8 bits keep "
            "every channel; give --bits 8 if they do",
            strcmp(output, "-") == 0 ? "standard output" : output);
}

static twite_status open_output(job *self) {
    tw_framing *framing = &self->framing;
    const tw_frame_shape *shape = &self->channelizer.options.shape;
    uint64_t steps = tw_framing_known_steps(framing);
    self->axes = tw_framing_axes(framing, shape);
    self->axes.kind = TW_VALUES_VOLTAGES;
    self->axes.bits = self->bits;
    self->axes.frames = 1;
    self->axes.channels_before_pols = self->request->order == TW_ORDER_TFP;
    self->axes.gain = self->bits == 8 ? self->request->gain : 1;
    self->axes.expected_spectra = steps == TW_UNKNOWN_STEPS ? 0 : tw_frames_in(shape, steps);
    char *name = NULL;
    TW_TRY(tw_framing_name(framing, framing->request->output, &name));
    twite_status status =
        tw_spectra_open(&self->writer, self->format, name, tw_framing_rules(framing), &self->axes);
    free(name);
    return status;
}

static twite_status check_output(job *self) {
    TW_TRY(check_long_enough(self, self->framing.steps));
    if (self->totals.counts.valid_rows > 0)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    return tw_framing_all_lost(&self->framing);
}

static void add_notes(const job *self, const tw_written *written) {
    const tw_framing *framing = &self->framing;
    if (self->totals.counts.lost_frames)
        tw_note(
            framing->notes, "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are written as %s",
            framing->reader.name, tw_framing_loss_cause(framing), self->totals.counts.lost_frames,
            written->spectra, self->bits == 8 ? "zeros" : "NaN");
    if (written->clipped_share >= notable_clipped_share)
        tw_note(framing->notes,
                "%s: %.3g%% of the values were clipped; give a --gain below %.3g, or --bits 32",
                written->name, 100 * written->clipped_share, written->gain);
    if (written->underflow_share > 0)
        tw_note(framing->notes,
                "%s: %.3g%% of the values underflowed, with an error within 20 dB of their "
                "channel's power; give a --gain above %.3g, or --bits 32",
                written->name, 100 * written->underflow_share, written->gain);
    if (self->format == &tw_dada_voltages_format && self->request->order == TW_ORDER_UNSAID &&
        written->products > 1 && written->channels > 1)
        tw_note(framing->notes,
                "%s: is in the order that baseband reads; dspsr would scramble it, and needs "
                "--output-order tfp",
                written->name);
    tw_framing_note_band(framing);
    if (self->format == &tw_dada_voltages_format && !written->has_start)
        tw_note(framing->notes, "%s: the start time is unknown, so it is MJD 0; give --start",
                written->name);
}

/* A tuning that has nothing costs only a note, as long as another has more. */
static twite_status commit(job *self) {
    tw_framing *framing = &self->framing;
    const tw_frame_shape *shape = &self->channelizer.options.shape;
    const tw_voltage_counts *counts = &self->totals.counts;
    char name[TW_NAME_BYTES];
    tw_clean_text(name, sizeof name, self->writer.file.name);
    twite_status status = check_output(self);
    if (status != TWITE_OK) {
        tw_note(framing->notes, "%s is not written: %s", name, twite_error_message());
        if (!self->totals.retuned && framing->result->file_count == 0)
            return status;
        tw_framing_leave_out(framing, framing->request->output);
        return TWITE_OK;
    }
    tw_written *written = NULL;
    TW_TRY(tw_framing_commit(framing, &self->writer, &written));
    written->lost_samples = counts->lost_frames * tw_block_steps(shape);
    written->clipped_share =
        (double)counts->clipped / (2 * (double)counts->valid_rows * (double)shape->channels);
    written->underflow_share = self->totals.underflow_share;
    framing->result->lost_samples += written->lost_samples;
    add_notes(self, written);
    return TWITE_OK;
}

static twite_status run(job *self, tw_channelize_result *result, tw_notes *notes) {
    tw_framing *framing = &self->framing;
    TW_TRY(choose_form(self));
    TW_TRY(tw_framing_open(framing, &self->request->framing, &result->framing, notes));
    TW_TRY(plan(self));
    check_trial_can_repeat(self);
    do {
        TW_TRY(open_output(self));
        TW_TRY(tw_voltage_feed_run(framing, &self->channelizer, &self->writer, self->is_trial,
                                   &self->totals));
        if (self->totals.spoiled) {
            tw_spectra_discard(&self->writer);
            return TWITE_OK;
        }
        TW_TRY(commit(self));
        tw_spectra_close(&self->writer);
        tw_framing_retune(framing);
    } while (self->totals.retuned);
    result->format = self->format->name;
    result->framing.taps = self->channelizer.options.shape.taps;
    result->framing.isa = tw_isa_name(self->isa);
    result->framing.threads = self->totals.threads;
    return TWITE_OK;
}

static twite_status run_once(const tw_channelize_request *request, tw_channelize_result *result,
                             tw_notes *notes, bool *spoiled) {
    job self = {.request = request};
    twite_status status = run(&self, result, notes);
    *spoiled = self.totals.spoiled;
    tw_arena_free(&self.arena);
    tw_spectra_close(&self.writer);
    tw_reader_close(&self.framing.reader);
    return status;
}

twite_status tw_channelize_run(const tw_channelize_request *request, tw_channelize_result *result,
                               tw_notes *notes) {
    double started = tw_clock();
    bool spoiled = false;
    TW_TRY(run_once(request, result, notes, &spoiled));
    if (!spoiled)
        return TWITE_OK;
    tw_channelize_request in_floats = *request;
    in_floats.bits = 32;
    /* The tunings that the trial finished are replaced too. */
    in_floats.framing.force |= result->framing.file_count > 0;
    tw_framing_free(&result->framing);
    tw_note(notes,
            "%s: holds floats, since in 8 bits some channel's error would be within 20 dB of its "
            "power; --bits 8 insists",
            request->framing.output);
    twite_status status = run_once(&in_floats, result, notes, &spoiled);
    result->framing.seconds = tw_clock() - started;
    return status;
}
