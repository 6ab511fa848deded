#include "jobs/channelize.h"

#include <inttypes.h>

#include "core/error.h"
#include "jobs/voltage_feed.h"

/* Noise at the automatic gain stays far below it. */
static const double notable_clipped_share = 1e-4;

typedef struct job {
    const tw_channelize_request *request;
    const tw_spectra_format *format;
    size_t bits;
    tw_framing framing;
    tw_isa isa;
    tw_arena arena;
    tw_channelizer channelizer;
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
    self->bits = npy || request->bits == 32 ? 32 : 8;
    return TWITE_OK;
}

static twite_status open_input(job *self, tw_notes *notes) {
    tw_framing *framing = &self->framing;
    TW_TRY(tw_framing_open(framing, &self->request->framing, notes));
    framing->axes.voltage_bits = self->bits;
    framing->axes.gain = self->bits == 8 ? self->request->gain : 1;
    if (!framing->reader.file.seekable)
        return TWITE_OK;
    uint64_t steps = tw_reader_steps(&framing->reader);
    framing->axes.expected_spectra = steps / framing->frame_steps;
    return tw_framing_check_length(framing, steps, 1, NULL);
}

static twite_status compute(job *self) {
    const tw_framing_request *request = &self->request->framing;
    const tw_recording *recording = &self->framing.reader.recording;
    tw_channelizer_options options = {.channels = request->channels,
                                      .inputs = recording->pols,
                                      .sample_type = recording->dtype->type,
                                      .complex_samples = recording->dtype->complex_samples,
                                      .lower_sideband = recording->lower_sideband,
                                      .window = request->window,
                                      .arithmetic = request->arithmetic};
    TW_TRY(tw_isa_select(&self->isa));
    TW_TRY(tw_channelizer_init(&self->channelizer, &self->arena, self->isa, options));
    TW_TRY(tw_voltage_feed_run(&self->framing, &self->channelizer, &self->writer, &self->totals));
    TW_TRY(tw_framing_check_length(&self->framing, self->totals.steps, 1, NULL));
    if (self->totals.counts.valid_rows > 0)
        return TWITE_OK;
    tw_spectra_discard(&self->writer);
    return tw_framing_all_lost(&self->framing);
}

static void add_notes(const job *self, const tw_channelize_result *result) {
    const tw_framing *framing = &self->framing;
    const char *output = self->writer.file.name;
    if (self->totals.counts.lost_frames)
        tw_note(framing->notes,
                "%s: NaN or huge values in %" PRIu64 " of %" PRIu64
                " frames, which are written as %s",
                framing->reader.file.name, self->totals.counts.lost_frames, self->writer.spectra,
                self->bits == 8 ? "zeros" : "NaN");
    if (result->clipped_share >= notable_clipped_share)
        tw_note(framing->notes,
                "%s: %.3g%% of the values were clipped; give a --gain below %.3g, or --bits 32",
                output, 100 * result->clipped_share, result->gain);
    tw_framing_note_band(framing);
    if (self->format == &tw_dada_voltages_format && !framing->reader.recording.origins.start)
        tw_note(framing->notes, "%s: the start time is unknown, so it is MJD 0; give --start",
                output);
}

static twite_status run(job *self, tw_channelize_result *result, tw_notes *notes) {
    const tw_framing_request *request = &self->request->framing;
    tw_framing *framing = &self->framing;
    TW_TRY(choose_form(self));
    TW_TRY(open_input(self, notes));
    tw_output_rules rules = {.force = request->force, .input = &framing->reader.file};
    TW_TRY(tw_spectra_open(&self->writer, self->format, request->output, rules, &framing->axes));
    TW_TRY(compute(self));
    TW_TRY(tw_spectra_commit(&self->writer));
    const tw_voltage_counts *counts = &self->totals.counts;
    *result = (tw_channelize_result){
        tw_framing_summarise(framing, &self->writer, self->totals.steps, counts->lost_frames),
        self->format->name, self->bits, framing->axes.gain,
        (double)counts->clipped / (2 * (double)counts->valid_rows * (double)request->channels)};
    result->framing.isa = tw_isa_name(self->isa);
    result->framing.threads = self->totals.threads;
    add_notes(self, result);
    return TWITE_OK;
}

twite_status tw_channelize_run(const tw_channelize_request *request, tw_channelize_result *result,
                               tw_notes *notes) {
    job self = {.request = request};
    twite_status status = run(&self, result, notes);
    tw_arena_free(&self.arena);
    tw_spectra_close(&self.writer);
    tw_reader_close(&self.framing.reader);
    return status;
}
