#include "jobs/resolution.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "plot/spectrum_figure.h"

/* The gain that is chosen keeps noise far below it. */
static const double notable_clipped_share = 1e-4;

/* Beyond this, the test suits the data badly, whatever interference there is. */
static const double notable_flagged_share = 0.5;

static void count_frames(tw_resolution *self, const twite_spectrum *spectrum) {
    const tw_recording *recording = &self->framing->recording;
    const uint64_t *valid = spectrum->valid_frames;
    bool gapped = false;
    for (size_t stream = 0; stream < recording->pols; stream++) {
        uint64_t frames = spectrum->lost_frames ? 0 : spectrum->frames * recording->coarse_channels;
        for (size_t i = 0; spectrum->lost_frames && i < recording->coarse_channels; i++, valid++) {
            frames += *valid;
            gapped = gapped || *valid == 0;
        }
        self->valid_frames[stream] += frames;
        self->any_valid = self->any_valid || frames > 0;
    }
    self->gapped_spectra += gapped;
    self->lost_frames += spectrum->lost_frames;
}

static twite_status write_spectrum(tw_resolution *self, const twite_spectrum *spectrum) {
    count_frames(self, spectrum);
    for (size_t i = 0; spectrum->flags && i < self->mask_axes.products * spectrum->channels; i++)
        self->flags_raised += spectrum->flags[i];
    if (self->overview.means)
        tw_overview_add(&self->overview, spectrum);
    TW_TRY(tw_spectra_write(&self->writer, spectrum->values, spectrum->frames));
    return self->mask.format ? tw_spectra_write(&self->mask, spectrum->flags, spectrum->frames)
                             : TWITE_OK;
}

static int receive_spectrum(void *context, const twite_spectrum *spectrum) {
    tw_resolution *self = context;
    self->write_status = write_spectrum(self, spectrum);
    if (self->write_status != TWITE_OK)
        snprintf(self->write_message, sizeof self->write_message, "%s", twite_error_message());
    return self->write_status != TWITE_OK;
}

static twite_status round_tsamp(tw_resolution *self) {
    const tw_recording *recording = &self->framing->recording;
    double tsamp = self->request->tsamp;
    if (!recording->origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp needs the sample rate; give --rate");
    double frame_seconds = (double)tw_block_steps(&self->shape) / recording->rate;
    double frames = fmax(round(tsamp / frame_seconds), 1);
    if (frames > 0x1p62)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp: %g s is above the limit of 2^62 frames",
                       tsamp);
    self->own.integrate = (uint64_t)frames;
    if (fabs(frames * frame_seconds - tsamp) > 1e-12 * tsamp)
        tw_note(self->framing->notes, "--tsamp is rounded to %" PRIu64 " whole frame%s: %.12g s",
                self->own.integrate, frames == 1 ? "" : "s", frames * frame_seconds);
    return TWITE_OK;
}

static twite_status check_long_enough(const tw_resolution *self, uint64_t steps) {
    const char *const main_flags[] = {"--channels",
                                      self->request->tsamp > 0 ? "--tsamp" : "--integrate"};
    const char *const also_flags[] = {"the channels of --also", "the frames of --also"};
    return tw_framing_check_length(self->framing, &self->shape, steps, self->own.integrate,
                                   self->is_main ? main_flags : also_flags);
}

static twite_status check_products(const tw_resolution *self) {
    const tw_spectrum_request *request = self->request;
    const char *name = tw_products_names[request->products];
    size_t streams = self->framing->recording.pols;
    if (request->products < TWITE_PRODUCTS_COHERENCE)
        return TWITE_OK;
    if (streams != 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: has %zu stream%s, and --products %s takes two polarisations%s",
                       self->framing->reader.name, streams, streams == 1 ? "" : "s", name,
                       streams == 1 ? "; use --products i" : "; pick them with --select");
    if (self->shape.real && self->shape.channels == 1)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--products %s needs the phases of real samples; give --channels 2 or more",
                       name);
    return TWITE_OK;
}

twite_status tw_resolution_plan(tw_resolution *self, const tw_spectrum_request *request,
                                tw_framing *framing, tw_resolution_request own, bool is_main) {
    *self = (tw_resolution){request, framing, own, .is_main = is_main};
    TW_TRY(tw_spectra_format_for(own.output, is_main ? request->framing.output_format : NULL,
                                 &self->format));
    TW_TRY(tw_framing_shape(framing, own.channels, &self->shape));
    TW_TRY(check_products(self));
    if (is_main && request->tsamp > 0)
        TW_TRY(round_tsamp(self));
    if (is_main && request->kurtosis > 0 && self->own.integrate > 0 &&
        self->own.integrate < TWITE_KURTOSIS_MIN_FRAMES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--kurtosis needs %d frames or more in a spectrum; raise %s",
                       TWITE_KURTOSIS_MIN_FRAMES, request->tsamp > 0 ? "--tsamp" : "--integrate");
    uint64_t steps = framing->reader.steps;
    return steps == TW_UNKNOWN_STEPS ? TWITE_OK : check_long_enough(self, steps);
}

static void lay_out_axes(tw_resolution *self) {
    static const struct {
        size_t count, powers; /* 0 for one of each stream. */
        const char *names[4];
    } kinds[] = {[TWITE_PRODUCTS_I] = {1, 1, {"I"}},
                 [TWITE_PRODUCTS_PPQQ] = {0, 0, {NULL}},
                 [TWITE_PRODUCTS_COHERENCE] = {4, 2, {"PP", "QQ", "RE_PQ", "IM_PQ"}},
                 [TWITE_PRODUCTS_STOKES] = {4, 1, {"I", "Q", "U", "V"}}};
    tw_spectra_axes *axes = &self->axes;
    *axes = tw_framing_axes(self->framing, &self->shape);
    uint64_t steps = tw_framing_known_steps(self->framing);
    uint64_t frames = steps == TW_UNKNOWN_STEPS ? 0 : tw_frames_in(&self->shape, steps);
    axes->expected_spectra = self->own.integrate ? frames / self->own.integrate : frames > 0;
    self->mask_axes = *axes;
    self->mask_axes.kind = TW_VALUES_FLAGS;
    self->mask_axes.bits = 8;
    twite_products products = self->request->products;
    if (kinds[products].count) {
        axes->products = kinds[products].count;
        axes->signed_products = kinds[products].count - kinds[products].powers;
        axes->product_names = kinds[products].names;
    }
    if (self->format == &tw_sigproc_format && self->request->bits == 8) {
        axes->bits = 8;
        axes->gain = self->request->gain;
    }
}

static twite_status open_spectra(tw_resolution *self, tw_spectra_writer *writer,
                                 const tw_spectra_format *format, const char *path,
                                 const tw_spectra_axes *axes) {
    char *name = NULL;
    TW_TRY(tw_framing_name(self->framing, path, &name));
    twite_status status =
        tw_spectra_open(writer, format, name, tw_framing_rules(self->framing), axes);
    free(name);
    return status;
}

static twite_status open_extras(tw_resolution *self) {
    const tw_spectrum_request *request = self->request;
    if (request->mask)
        TW_TRY(open_spectra(self, &self->mask, &tw_npy_spectra_format, request->mask,
                            &self->mask_axes));
    if (request->plot) {
        char *name = NULL;
        TW_TRY(tw_framing_name(self->framing, request->plot, &name));
        twite_status status = tw_output_open(&self->plot, name, tw_framing_rules(self->framing));
        free(name);
        TW_TRY(status);
    }
    if (!request->plot && !request->tones)
        return TWITE_OK;
    return tw_overview_init(&self->overview, self->axes.products - self->axes.signed_products,
                            self->axes.channels);
}

static twite_status make_spectrometer(tw_resolution *self) {
    const tw_spectrum_request *request = self->request;
    const tw_recording *recording = &self->framing->recording;
    twite_spectrometer_options options = {
        .size = sizeof options,
        .channels = self->shape.channels,
        .integrate = self->own.integrate,
        .streams = recording->pols,
        .coarse_channels = recording->coarse_channels,
        .threads = request->framing.threads,
        .sample_type = self->shape.type,
        .complex_samples = !self->shape.real,
        .lower_sideband = recording->lower_sideband,
        .window = self->shape.window,
        .products = request->products,
        .precision = self->shape.precision,
        .sink = receive_spectrum,
        .sink_context = self,
        .taps = self->shape.taps,
        .sample_scale = recording->dtype->scale,
        .kurtosis_sigma = request->kurtosis,
        .source_channels = self->framing->reader.file.source_channels,
        .blank_dc = request->blank_dc,
        .shared_losses = !self->framing->reader.file.loses_streams};
    if (self->framing->device)
        return twite_device_spectrometer_create(self->framing->device, &options,
                                                &self->spectrometer);
    return twite_spectrometer_create(&options, &self->spectrometer);
}

twite_status tw_resolution_open(tw_resolution *self) {
    self->lost_frames = self->flags_raised = self->gapped_spectra = 0;
    memset(self->valid_frames, 0, sizeof self->valid_frames);
    self->any_valid = false;
    lay_out_axes(self);
    TW_TRY(open_spectra(self, &self->writer, self->format, self->own.output, &self->axes));
    if (self->is_main)
        TW_TRY(open_extras(self));
    return self->spectrometer ? TWITE_OK : make_spectrometer(self);
}

twite_status tw_resolution_flush(tw_resolution *self) {
    TW_TRY(tw_spectra_flush(&self->writer));
    return self->mask.format ? tw_spectra_flush(&self->mask) : TWITE_OK;
}

twite_status tw_resolution_check(tw_resolution *self) {
    TW_TRY(check_long_enough(self, self->framing->steps));
    if (self->any_valid)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    tw_spectra_discard(&self->mask);
    return tw_framing_all_lost(self->framing);
}

/* A dead polarisation, or a thread id that is only a damaged header, takes the sum with it. */
static void note_sparse_streams(const tw_resolution *self, const char *name) {
    const tw_streams *streams = &self->framing->reader.streams;
    uint64_t most = 0;
    for (size_t i = 0; i < streams->count; i++)
        most = self->valid_frames[i] > most ? self->valid_frames[i] : most;
    tw_streams sparse = {0};
    tw_streams others = {0};
    for (size_t i = 0; i < streams->count; i++) {
        tw_streams *kind = self->valid_frames[i] < most - most / 2 ? &sparse : &others;
        kind->ids[kind->count++] = streams->ids[i];
    }
    char ids[2][TW_NAME_BYTES];
    if (sparse.count > 0)
        tw_note(self->framing->notes,
                "%s: most of stream%s %s is lost; for the rest alone give --select '%s'", name,
                sparse.count == 1 ? "" : "s", tw_streams_text(&sparse, ids[0]),
                tw_streams_text(&others, ids[1]));
}

static void note_losses(const tw_resolution *self, const tw_written *written, const char *name) {
    char gaps[128] = "";
    if (self->gapped_spectra)
        snprintf(gaps, sizeof gaps, "; %" PRIu64 " of %" PRIu64 " spectra %s where none is left",
                 self->gapped_spectra, written->spectra,
                 self->format == &tw_sigproc_format ? "repeat the one before" : "are NaN");
    tw_note(self->framing->notes,
            "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are left out of the mean%s", name,
            tw_framing_loss_cause(self->framing), self->lost_frames,
            written->spectra * written->frames, gaps);
    if (self->is_main)
        note_sparse_streams(self, name);
}

static void add_notes(const tw_resolution *self, const tw_written *written) {
    const tw_framing *framing = self->framing;
    bool one_to_one = framing->result->file_count == 1 && framing->reader.request->path_count == 1;
    const char *name = one_to_one ? framing->reader.name : written->name;
    uint64_t frames = written->spectra * written->frames;
    uint64_t left_out = tw_frames_in(&self->shape, framing->steps) - frames;
    if (left_out)
        tw_note(framing->notes,
                "%s: the last, incomplete spectrum (%" PRIu64 " of %" PRIu64 " frames) is left out",
                name, left_out, written->frames);
    if (self->lost_frames)
        note_losses(self, written, name);
    if (self->request->kurtosis > 0 && written->frames < TWITE_KURTOSIS_MIN_FRAMES)
        tw_note(framing->notes, "%s: --kurtosis flags nothing in spectra of fewer than %d frames",
                written->name, TWITE_KURTOSIS_MIN_FRAMES);
    if (written->flagged_share >= notable_flagged_share)
        tw_note(framing->notes,
                "%s: --kurtosis left out %.3g%% of the values; a burst or a drift in gain costs a "
                "whole spectrum, so give fewer frames with --integrate, or more sigmas",
                written->name, 100 * written->flagged_share);
    if (written->clipped_share >= notable_clipped_share)
        tw_note(framing->notes,
                "%s: %.3g%% of the values were clipped; give a --gain below %.3g, or --bits 32",
                written->name, 100 * written->clipped_share, written->gain);
    if (self->format != &tw_sigproc_format)
        return;
    if (written->spectra == 1 && self->is_main)
        tw_note(framing->notes,
                "%s: holds one spectrum; for a time series give %s--tsamp or --integrate",
                written->name, self->own.integrate ? "a smaller " : "");
    if (!written->has_start && framing->tuning == 0)
        tw_note(framing->notes, "%s: the start time is unknown, so tstart is 0; give --start",
                written->name);
}

static twite_status draw(tw_resolution *self) {
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(self->request->plot, &format));
    twite_status drawn = tw_draw_spectrum_figure(&self->plot, format, &self->overview, &self->axes,
                                                 self->writer.frames);
    return drawn == TWITE_OK ? drawn
                             : TW_FAIL(drawn, "%s; the spectra are whole, in %s",
                                       twite_error_message(), self->writer.file.name);
}

/* Of the noisiest stream that has any. */
static uint64_t fewest_frames(const tw_resolution *self) {
    const tw_recording *recording = &self->framing->recording;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < recording->pols; i++) {
        if (self->valid_frames[i] > 0 && self->valid_frames[i] < fewest)
            fewest = self->valid_frames[i];
    }
    return (fewest - 1) / recording->coarse_channels + 1;
}

twite_status tw_resolution_commit(tw_resolution *self) {
    tw_written *written = NULL;
    TW_TRY(tw_framing_commit(self->framing, &self->writer, &written));
    written->lost_samples = self->lost_frames * tw_block_steps(&self->shape);
    if (self->request->kurtosis > 0)
        written->flagged_share = (double)self->flags_raised / (double)written->spectra /
                                 (double)(self->mask_axes.products * written->channels);
    add_notes(self, written);
    if (!self->is_main)
        return TWITE_OK;
    self->framing->result->lost_samples += written->lost_samples;
    written->has_tones = self->request->tones > 0;
    if (written->has_tones)
        written->tone_count = tw_find_tones(&self->overview, fewest_frames(self), written->tones,
                                            self->request->tones);
    if (self->mask.format)
        TW_TRY(tw_spectra_commit(&self->mask));
    return self->request->plot ? draw(self) : TWITE_OK;
}

void tw_resolution_close(tw_resolution *self) {
    tw_overview_free(&self->overview);
    tw_output_close(&self->plot);
    tw_spectra_close(&self->writer);
    tw_spectra_close(&self->mask);
}

void tw_resolution_free(tw_resolution *self) {
    twite_spectrometer_destroy(self->spectrometer);
    tw_resolution_close(self);
}
