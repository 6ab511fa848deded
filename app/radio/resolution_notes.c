/* What the user should know of a file of spectra. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "app/radio/resolution.h"
#include "io/write/telescopes.h"

/* Noise at a scale that suits it stays below these, but for the long tail of a few frames. */
static const double notable_clipped_share = 1e-4;
static const double notable_scaled_clipped_share = 5e-3;
static const double notable_underflow_share = 0.01;

/* Beyond this, the test suits the data badly, whatever interference there is. */
static const double notable_flagged_share = 0.5;

static const double notable_fixed_noise_share = 0.01;

static void note_weak_streams(const tw_resolution *self, const char *name) {
    enum { DEAD, SPARSE, LATE, KINDS };
    static const char *const remarks[][2] = {
        [DEAD] = {"has no valid sample", ", and is left out of the sum"},
        [SPARSE] = {"is mostly lost", "; --select can leave it out"},
        [LATE] = {"starts late", ", so the sum is scaled to keep the level that it had without it; "
                                 "for true powers, --skip its absence"}};
    const tw_streams *streams = &self->framing->reader.streams;
    uint64_t most = 0;
    for (size_t i = 0; i < streams->count; i++)
        most = self->valid_frames[i] > most ? self->valid_frames[i] : most;
    for (size_t kind = 0; kind < KINDS; kind++) {
        tw_streams found = {0};
        for (size_t i = 0; i < streams->count; i++) {
            uint64_t frames = self->valid_frames[i];
            const bool is[KINDS] = {frames == 0, frames > 0 && frames < most - most / 2,
                                    self->filler.streams[i] == TW_STREAM_LATE};
            if (is[kind])
                found.ids[found.count++] = streams->ids[i];
        }
        char ids[TW_NAME_BYTES];
        if (found.count > 0)
            tw_note(self->framing->notes, "%s: %s %s %s%s", name,
                    found.count == 1 ? "stream" : "each of the streams",
                    tw_streams_text(&found, ids), remarks[kind][0],
                    self->adds_streams ? remarks[kind][1] : "");
    }
}

static void note_losses(const tw_resolution *self, const tw_written *written, const char *name) {
    size_t streams = self->framing->recording.streams;
    bool leaves_one_out = self->adds_streams && self->filler.summed_streams < streams;
    char gaps[128] = "";
    if (self->gapped_spectra && !leaves_one_out)
        snprintf(gaps, sizeof gaps, "; %" PRIu64 " of %" PRIu64 " spectra %s where none is left",
                 self->gapped_spectra, written->spectra,
                 self->format->cannot_mark_gaps ? "take each channel's running mean" : "are NaN");
    tw_note(self->framing->notes,
            "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are left out of the mean%s", name,
            tw_framing_loss_cause(self->framing), self->lost_frames,
            written->spectra * written->frames, gaps);
    if (self->is_main)
        note_weak_streams(self, name);
}

static void note_bytes(const tw_resolution *self, const tw_written *written) {
    tw_notes *notes = self->framing->notes;
    bool scaled = isnan(written->gain);
    const char *cause = "they are glitches or brief changes of level, which --bits 32 keeps";
    if (written->clipped_share >= (scaled ? notable_scaled_clipped_share : notable_clipped_share))
        tw_note(notes, "%s: %.3g%% of the values were clipped; %s", written->name,
                100 * written->clipped_share,
                scaled ? cause : "give a lower --gain, or none, or --bits 32");
    if (written->underflow_share >= notable_underflow_share)
        tw_note(notes, "%s: %.3g%% of the values underflowed, with noise below half a step; %s",
                written->name, 100 * written->underflow_share,
                scaled ? cause : "give a higher --gain, or none, or --bits 32");
    if (scaled && written->spectra == 1 && self->writer.side_file.name)
        tw_note(notes, "%s: its bytes are flat, and the spectrum is in %s", written->name,
                self->writer.side_file.name);
    if (scaled && !self->writer.side_file.name)
        tw_note(notes, "%s: is no file, so the channels' scales are not saved beside it",
                written->name);
}

/* A .fil has no way to say that a value is unknown, or what its products are. */
static void note_header(const tw_resolution *self, const tw_written *written) {
    tw_notes *notes = self->framing->notes;
    const tw_recording *recording = &self->framing->recording;
    const char *name = written->name;
    if (!written->has_start)
        tw_note(notes, "%s: the start time is unknown, so tstart is 0; give --start", name);
    if (!recording->origins.centre)
        tw_note(
            notes,
            "%s: the frequency is unknown, so readers will dedisperse and barycentre for a band "
            "at 0 Hz; give --freq",
            name);
    if (tw_telescope_id(recording->telescope) == 0)
        tw_note(
            notes,
            "%s: the telescope %s, so PRESTO will take the geocentre, and SIGPROC Arecibo; give "
            "--telescope, as GBT",
            name, *recording->telescope ? "has no number in this format" : "is unknown");
    if (!recording->origins.position)
        tw_note(notes,
                "%s: the position is unknown, so readers will barycentre for 0h, 0 degrees; give "
                "--ra and --dec",
                name);
    if (written->products > 1)
        tw_note(notes,
                "%s: has %zu products; PRESTO will take each for a time step, and other readers "
                "must be told what they are",
                name, written->products);
}

void tw_resolution_note(const tw_resolution *self, const tw_written *written) {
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
    if (self->fixed_noise_share > notable_fixed_noise_share)
        tw_note(framing->notes,
                "%s: beside so strong a signal, the noise of --arith q15 is about %.2g%% or more "
                "of the "
                "floor; use --arith f32",
                written->name, fmin(100 * self->fixed_noise_share, 99));
    if (self->format != &tw_sigproc_format)
        return;
    if (written->bits == 8)
        note_bytes(self, written);
    if (written->spectra == 1 && self->is_main)
        tw_note(framing->notes,
                "%s: holds one spectrum; for a time series give %s--tsamp or --integrate",
                written->name, self->own.integrate ? "a smaller " : "");
    if (framing->tuning == 0)
        note_header(self, written);
}
