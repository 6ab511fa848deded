#include "io/run/power_tally.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "io/run/fixed_noise.h"

/* Fixed point's noise is estimated for the first spectrum of every so many, and for each that is
 * much the loudest yet. */
enum { SPECTRA_A_NOISE_CHECK = 16 };

/* Beyond this, the test suits the data badly, whatever interference there is. */
static const double notable_flagged_share = 0.5;

static const double notable_fixed_noise_share = 0.01;

float tw_weight_of(const twite_spectrum *spectrum) {
    double valid = 0;
    for (size_t i = 0; spectrum->lost_frames && i < spectrum->inputs; i++)
        valid += (double)spectrum->valid_frames[i];
    return spectrum->lost_frames
               ? (float)(valid / (double)spectrum->inputs / (double)spectrum->frames)
               : 1;
}

static void estimate_fixed_noise(tw_power_tally *self, const tw_output *output,
                                 const twite_spectrum *spectrum) {
    size_t powers = spectrum->products - output->axes.signed_products;
    float peak = tw_highest_power(spectrum->values, powers * spectrum->channels);
    if (spectrum->index % SPECTRA_A_NOISE_CHECK != 0 && peak <= 2 * self->checked_peak)
        return;
    self->checked_peak = fmaxf(self->checked_peak, peak);
    self->fixed_noise_share =
        fmax(self->fixed_noise_share,
             tw_fixed_noise_share(&output->shape, spectrum->values,
                                  powers * output->run->recording.coarse_channels));
}

void tw_power_tally_add(tw_power_tally *self, tw_output *output, const twite_spectrum *spectrum) {
    const tw_recording *recording = &output->run->recording;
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
    uint64_t flags = 0;
    for (size_t i = 0; spectrum->flags && i < recording->streams * spectrum->channels; i++)
        flags += spectrum->flags[i];
    self->flags_raised += flags;
    if (output->shape.precision == TWITE_Q15)
        estimate_fixed_noise(self, output, spectrum);
}

static void note_weak_streams(const tw_power_tally *self, const tw_run_context *run,
                              const tw_gap_filler *filler, const char *name) {
    enum { DEAD, SPARSE, LATE, KINDS };
    static const char *const remarks[][2] = {
        [DEAD] = {"has no valid sample", ", and is left out of the sum"},
        [SPARSE] = {"is mostly lost", "; `select` can leave it out"},
        [LATE] = {"starts late", ", so the sum is scaled to keep the level that it had without it; "
                                 "for true powers, `skip` its absence"}};
    const tw_streams *streams = &run->reader->streams;
    uint64_t most = 0;
    for (size_t i = 0; i < streams->count; i++)
        most = self->valid_frames[i] > most ? self->valid_frames[i] : most;
    for (size_t kind = 0; kind < KINDS; kind++) {
        tw_streams found = {0};
        for (size_t i = 0; i < streams->count; i++) {
            uint64_t frames = self->valid_frames[i];
            const bool is[KINDS] = {frames == 0, frames > 0 && frames < most - most / 2,
                                    filler->streams[i] == TW_STREAM_LATE};
            if (is[kind])
                found.ids[found.count++] = streams->ids[i];
        }
        char ids[TW_NAME_BYTES];
        if (found.count > 0)
            tw_note(run->notes, "%s: %s %s %s%s", name,
                    found.count == 1 ? "stream" : "each of the streams",
                    tw_streams_text(&found, ids), remarks[kind][0],
                    filler->options.summed ? remarks[kind][1] : "");
    }
}

static void note_losses(const tw_power_tally *self, const tw_output *output,
                        const tw_gap_filler *filler, const char *name) {
    const tw_spectra_format *format = output->file.storage.format;
    bool leaves_one_out = filler->options.summed && filler->summed_streams < output->axes.streams;
    char gaps[128] = "";
    if (self->gapped_spectra && !leaves_one_out)
        snprintf(gaps, sizeof gaps, "; %" PRIu64 " of %" PRIu64 " spectra %s where none is left",
                 self->gapped_spectra, output->spectra,
                 format && format->cannot_mark_gaps ? "take each channel's running mean"
                                                    : "are NaN");
    tw_note(output->run->notes,
            "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are left out of the mean%s", name,
            tw_output_loss_cause(output), self->lost_frames,
            output->spectra * output->axes.integrate, gaps);
    if (output->index == 0)
        note_weak_streams(self, output->run, filler, name);
}

static uint64_t fewest_frames(const tw_power_tally *self, const tw_recording *recording) {
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < recording->streams; i++) {
        if (self->valid_frames[i] > 0 && self->valid_frames[i] < fewest)
            fewest = self->valid_frames[i];
    }
    return (fewest - 1) / recording->coarse_channels + 1;
}

void tw_power_tally_conclude(const tw_power_tally *self, const tw_output *output,
                             const tw_gap_filler *filler, twite_result *result, const char *name) {
    const tw_run_context *run = output->run;
    uint64_t frames = output->axes.integrate;
    result->lost_samples = self->lost_frames * tw_block_steps(&output->shape);
    result->fewest_frames = fewest_frames(self, &run->recording);
    if (output->options.kurtosis > 0)
        result->flagged_share = (double)self->flags_raised / (double)result->spectra /
                                (double)tw_axes_numbers(&output->flag_axes);
    bool one_to_one = run->results == 0 && run->reader->request->path_count == 1;
    const char *subject = one_to_one ? run->reader->name : name;
    uint64_t left_out = tw_frames_in(&output->shape, run->steps) - result->spectra * frames;
    if (left_out)
        tw_note(run->notes,
                "%s: the last, incomplete spectrum (%" PRIu64 " of %" PRIu64 " frames) is left out",
                subject, left_out, frames);
    if (self->lost_frames)
        note_losses(self, output, filler, subject);
    if (output->options.kurtosis > 0 && frames < TWITE_KURTOSIS_MIN_FRAMES)
        tw_note(run->notes, "%s: `kurtosis` flags nothing in spectra of fewer than %d frames", name,
                TWITE_KURTOSIS_MIN_FRAMES);
    if (result->flagged_share >= notable_flagged_share)
        tw_note(run->notes,
                "%s: `kurtosis` left out %.3g%% of the values; a burst or a drift in gain costs a "
                "whole spectrum, so give fewer frames with `integrate`, or more sigmas",
                name, 100 * result->flagged_share);
    if (self->fixed_noise_share > notable_fixed_noise_share)
        tw_note(run->notes,
                "%s: beside so strong a signal, the noise of `arith=q15` is about %.2g%% or more "
                "of the floor; use `arith=f32`",
                name, fmin(100 * self->fixed_noise_share, 99));
    if (output->file.storage.format == &tw_sigproc_format && result->spectra == 1 &&
        output->index == 0)
        tw_note(run->notes,
                "%s: holds one spectrum; for a time series give %s`tsamp` or `integrate`", name,
                output->options.integrate ? "a smaller " : "");
}
