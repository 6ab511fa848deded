#include "app/radio/resolution.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/radio/fixed_noise.h"
#include "app/radio/spectrum_figure.h"
#include "core/error.h"
#include "radio/power/preview.h"

/* A kill then costs a long integration less than 5 s. */
static const double draft_seconds = 4;

/* Slow drafts, as of millions of lines of CSV, come less often, to take no more of the time. */
static const double most_draft_share = 0.1;

/* Fixed point's noise is estimated for the first spectrum of every so many, and for each that is
 * much the loudest yet. */
enum { SPECTRA_A_NOISE_CHECK = 16 };

static void count_frames(tw_resolution *self, const twite_spectrum *spectrum) {
    const tw_recording *recording = &self->framing->recording;
    const uint64_t *valid = spectrum->valid_frames;
    bool gapped = false;
    for (size_t stream = 0; stream < recording->streams; stream++) {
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

/* Closes an output that has failed, keeping what it can. */
static void give_up(tw_resolution *self, tw_spectra_writer *writer, twite_status status) {
    tw_outputs_state *outputs = self->outputs;
    if (status == TWITE_OK)
        return;
    if (writer)
        tw_spectra_close(writer);
    if (writer == &self->writer && !self->failed) {
        self->failed = true;
        outputs->working--;
    }
    if (outputs->working > 0)
        tw_note(self->framing->notes, "%s; the other outputs go on", twite_error_message());
    if (outputs->status != TWITE_OK)
        return;
    outputs->status = status;
    snprintf(outputs->message, sizeof outputs->message, "%s", twite_error_message());
}

static twite_status write_values(void *context, const float *marked, const float *filled) {
    tw_resolution *self = context;
    if (self->overview.means && !self->has_draft)
        tw_overview_add(&self->overview, marked);
    if (!self->failed)
        give_up(self, &self->writer, tw_spectra_write(&self->writer, marked, filled, self->frames));
    return TWITE_OK;
}

static bool can_lose_values(const tw_resolution *self) {
    const tw_reader *reader = &self->framing->reader;
    return !reader->file.format->gapless || reader->file.loses_packets || reader->dropouts.inputs ||
           reader->request->path_count > 1 || self->shape.type == TWITE_SAMPLE_F32 ||
           self->request->kurtosis > 0;
}

static twite_status start_filler(tw_resolution *self) {
    const tw_spectra_axes *axes = &self->axes;
    bool fills = self->format->cannot_mark_gaps && can_lose_values(self);
    tw_gap_filler_free(&self->filler);
    if (!fills && !self->adds_streams)
        return TWITE_OK;
    return tw_gap_filler_init(
        &self->filler,
        (tw_gap_options){self->adds_streams ? axes->summed_streams : axes->products,
                         axes->signed_products, axes->channels, self->adds_streams, fills,
                         self->own.integrate ? (double)self->own.integrate * axes->frame_seconds
                                             : (double)INFINITY,
                         write_values, self});
}

static void write_spectrum(tw_resolution *self, const twite_spectrum *spectrum, bool is_draft) {
    if (self->has_draft && !self->failed)
        give_up(self, &self->writer, tw_spectra_rewind(&self->writer));
    if (self->has_draft)
        give_up(self, &self->writer, start_filler(self));
    self->has_draft = is_draft;
    self->frames = spectrum->frames;
    if (self->filler.entries && !self->filler.arena.failed)
        tw_gap_filler_add(&self->filler, spectrum->values, spectrum->flags);
    else
        write_values(self, spectrum->values, spectrum->values);
}

static void estimate_fixed_noise(tw_resolution *self, const twite_spectrum *spectrum) {
    size_t powers = spectrum->products - self->axes.signed_products;
    float peak = tw_highest_power(spectrum->values, powers * spectrum->channels);
    if (spectrum->index % SPECTRA_A_NOISE_CHECK != 0 && peak <= 2 * self->checked_peak)
        return;
    self->checked_peak = fmaxf(self->checked_peak, peak);
    self->fixed_noise_share =
        fmax(self->fixed_noise_share,
             tw_fixed_noise_share(&self->shape, spectrum->values,
                                  powers * self->framing->recording.coarse_channels));
}

static int receive_spectrum(void *context, const twite_spectrum *spectrum) {
    tw_resolution *self = context;
    count_frames(self, spectrum);
    for (size_t i = 0; spectrum->flags && i < self->mask_axes.products * spectrum->channels; i++)
        self->flags_raised += spectrum->flags[i];
    if (self->shape.precision == TWITE_Q15)
        estimate_fixed_noise(self, spectrum);
    write_spectrum(self, spectrum, false);
    if (self->mask.format)
        give_up(self, &self->mask,
                tw_spectra_write(&self->mask, spectrum->flags, NULL, spectrum->frames));
    return self->outputs->working == 0;
}

void tw_resolution_finish(tw_resolution *self) {
    if (self->filler.entries && !self->filler.arena.failed)
        tw_gap_filler_finish(&self->filler);
    if (!self->failed)
        give_up(self, &self->writer, tw_spectra_finish(&self->writer));
}

static int receive_draft(void *context, const twite_spectrum *spectrum) {
    tw_resolution *self = context;
    bool any_valid = false;
    for (size_t i = 0; i < spectrum->inputs; i++)
        any_valid = any_valid || spectrum->valid_frames[i] > 0;
    if (any_valid) {
        write_spectrum(self, spectrum, true);
        tw_resolution_finish(self);
    }
    return 0;
}

twite_status tw_resolution_save(tw_resolution *self) {
    double now = tw_clock();
    if (self->own.integrate == 0 && self->writer.file.part_path && now >= self->next_draft) {
        /* With no memory for a draft, the run can still end well. */
        tw_spectrometer_preview(self->spectrometer, receive_draft, self);
        self->next_draft = now + fmax(draft_seconds, (tw_clock() - now) / most_draft_share);
    }
    if (!self->failed)
        give_up(self, &self->writer, tw_spectra_flush(&self->writer));
    if (self->mask.format)
        give_up(self, &self->mask, tw_spectra_flush(&self->mask));
    return self->outputs->working > 0 ? TWITE_OK : self->outputs->status;
}

void tw_resolution_salvage(tw_resolution *self) {
    if (self->own.integrate == 0 && !self->failed)
        tw_spectrometer_preview(self->spectrometer, receive_draft, self);
    tw_resolution_finish(self);
}

static twite_status round_tsamp(tw_resolution *self) {
    const tw_recording *recording = &self->framing->recording;
    double tsamp = self->request->tsamp;
    if (!recording->origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--tsamp needs the sample rate; give --rate");
    if (self->framing->reader.file.changes_rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its sample rate changes; give --integrate in place of --tsamp",
                       self->framing->reader.name);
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
    size_t streams = self->framing->recording.streams;
    const tw_reader *reader = &self->framing->reader;
    bool are_bands = reader->file.has_several_bands;
    if (reader->file.format == &tw_vdif_format && (streams > TW_MOST_POLS || are_bands) &&
        !request->has_products && reader->request->reading.select.count == 0)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: has %zu threads, which are %sdifferent bands; give --select with those of "
            "one band, --products ppqq for each apart, or --products i for their sum",
            reader->name, streams, are_bands ? "tuned to " : "usually ");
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
                                tw_framing *framing, tw_outputs_state *outputs,
                                tw_resolution_request own, bool is_main) {
    *self = (tw_resolution){request, framing, outputs, own, .is_main = is_main};
    TW_TRY(tw_spectra_format_for(own.output, is_main ? request->framing.output_format : NULL,
                                 &self->format));
    TW_TRY(tw_framing_shape(framing, own.channels, &self->shape));
    TW_TRY(check_products(self));
    self->adds_streams =
        request->products == TWITE_PRODUCTS_I && framing->recording.streams > 1 &&
        (tw_reader_loses_streams(&framing->reader) || self->shape.type == TWITE_SAMPLE_F32);
    if (is_main && request->tsamp > 0)
        TW_TRY(round_tsamp(self));
    if (self->format == &tw_sigproc_format && request->bits == 8 && request->gain == 0 &&
        self->own.integrate == 0 && tw_output_is_direct(own.output))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: one spectrum in 8 bits is all in its scales, which only a file keeps; "
                       "give --gain, --bits 32 or --tsamp",
                       own.output);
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
    axes->frames = self->own.integrate;
    self->mask_axes = *axes;
    self->mask_axes.kind = TW_VALUES_FLAGS;
    self->mask_axes.bits = 8;
    twite_products products = self->request->products;
    if (products == TWITE_PRODUCTS_I || products == TWITE_PRODUCTS_STOKES)
        axes->summed_streams = axes->products;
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
        .streams = recording->streams,
        .coarse_channels = recording->coarse_channels,
        .threads = request->framing.threads,
        .sample_type = self->shape.type,
        .complex_samples = !self->shape.real,
        .lower_sideband = recording->lower_sideband,
        .window = self->shape.window,
        .products = self->adds_streams ? TWITE_PRODUCTS_PPQQ : request->products,
        .precision = self->shape.precision,
        .sink = receive_spectrum,
        .sink_context = self,
        .taps = self->shape.taps,
        .sample_scale = recording->dtype->scale,
        .kurtosis_sigma = request->kurtosis,
        .source_channels = self->framing->reader.file.source_channels,
        .blank_dc = request->blank_dc,
        .shared_losses = !tw_reader_loses_streams(&self->framing->reader)};
    if (self->framing->device)
        return twite_device_spectrometer_create(self->framing->device, &options,
                                                &self->spectrometer);
    return twite_spectrometer_create(&options, &self->spectrometer);
}

twite_status tw_resolution_open(tw_resolution *self) {
    self->lost_frames = self->flags_raised = self->gapped_spectra = 0;
    memset(self->valid_frames, 0, sizeof self->valid_frames);
    self->any_valid = self->has_draft = false;
    self->fixed_noise_share = 0;
    self->checked_peak = 0;
    self->next_draft = tw_clock() + draft_seconds;
    lay_out_axes(self);
    if (!self->failed)
        TW_TRY(open_spectra(self, &self->writer, self->format, self->own.output, &self->axes));
    if (self->is_main)
        TW_TRY(open_extras(self));
    TW_TRY(start_filler(self));
    return self->spectrometer ? TWITE_OK : make_spectrometer(self);
}

twite_status tw_resolution_check(tw_resolution *self) {
    TW_TRY(check_long_enough(self, self->framing->steps));
    if (self->any_valid)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    tw_spectra_discard(&self->mask);
    return tw_framing_all_lost(self->framing);
}

static twite_status draw(tw_resolution *self) {
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(self->request->plot, &format));
    tw_framing_clear_earlier(self->framing, &self->plot, NULL);
    twite_status drawn =
        tw_draw_spectrum_figure(&self->plot, format, &self->overview, &self->axes, self->frames);
    return drawn == TWITE_OK || self->failed
               ? drawn
               : TW_FAIL(drawn, "%s; the spectra are whole, in %s", twite_error_message(),
                         self->writer.file.name);
}

/* Of the noisiest stream that has any. */
static uint64_t fewest_frames(const tw_resolution *self) {
    const tw_recording *recording = &self->framing->recording;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < recording->streams; i++) {
        if (self->valid_frames[i] > 0 && self->valid_frames[i] < fewest)
            fewest = self->valid_frames[i];
    }
    return (fewest - 1) / recording->coarse_channels + 1;
}

static twite_status commit_spectra(tw_resolution *self) {
    tw_written *written = NULL;
    TW_TRY(tw_framing_commit(self->framing, &self->writer, &written));
    written->lost_samples = self->lost_frames * tw_block_steps(&self->shape);
    if (self->request->kurtosis > 0)
        written->flagged_share = (double)self->flags_raised / (double)written->spectra /
                                 (double)(self->mask_axes.products * written->channels);
    tw_resolution_note(self, written);
    if (!self->is_main)
        return TWITE_OK;
    self->framing->result->lost_samples += written->lost_samples;
    written->has_tones = self->request->tones > 0;
    if (written->has_tones)
        written->tone_count = tw_find_tones(&self->overview, fewest_frames(self), written->tones,
                                            self->request->tones);
    return TWITE_OK;
}

void tw_resolution_commit(tw_resolution *self) {
    if (!self->failed)
        give_up(self, &self->writer, commit_spectra(self));
    if (self->mask.format) {
        tw_framing_clear_earlier(self->framing, &self->mask.file, self->mask.format->side_suffix);
        give_up(self, &self->mask, tw_spectra_commit(&self->mask));
    }
    if (self->plot.name)
        give_up(self, NULL, draw(self));
}

void tw_resolution_close(tw_resolution *self) {
    tw_gap_filler_free(&self->filler);
    tw_overview_free(&self->overview);
    tw_output_close(&self->plot);
    tw_spectra_close(&self->writer);
    tw_spectra_close(&self->mask);
}

void tw_resolution_free(tw_resolution *self) {
    twite_spectrometer_destroy(self->spectrometer);
    tw_resolution_close(self);
}
