#include "app/radio/spectrum_job.h"

#include <stdio.h>
#include <stdlib.h>

#include "app/cli/device.h"
#include "app/radio/resolution.h"
#include "app/report/canvas.h"
#include "core/error.h"

const char *const tw_products_names[] = {"i", "ppqq", "coherence", "stokes", NULL};

typedef struct job {
    tw_spectrum_request request;
    tw_framing framing;
    tw_resolution resolutions[1 + TW_MOST_ALSO];
    size_t count;
    tw_outputs_state outputs;
} job;

static tw_resolution_request resolution_at(const tw_spectrum_request *request, size_t index) {
    return index > 0 ? request->also[index - 1]
                     : (tw_resolution_request){request->framing.output, request->framing.channels,
                                               request->integrate};
}

/* Before the input is opened, which may wait for a pipe. */
static twite_status check_outputs(const job *self) {
    const tw_spectrum_request *request = &self->request;
    size_t filterbanks = 0;
    size_t streamed = request->mask && tw_output_is_standard(request->mask);
    for (size_t i = 0; i < self->count; i++) {
        const char *output = resolution_at(request, i).output;
        const tw_spectra_format *format = NULL;
        TW_TRY(tw_spectra_format_for(output, i ? NULL : request->framing.output_format, &format));
        filterbanks += format == &tw_sigproc_format;
        streamed += tw_output_is_standard(output);
    }
    if (streamed > 1)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "standard output: is named for two outputs");
    if (request->bits == 8 && filterbanks == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: holds floats, so --bits 8 does not apply; for 8 bits write .fil",
                       request->framing.output);
    if (request->gain > 0 && request->bits != 8)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--gain scales 8-bit output only; give --bits 8");
    if (request->mask && request->kurtosis == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--mask saves the flags of --kurtosis; give that too, as --kurtosis 3");
    if (request->mask && !tw_has_extension(request->mask, "npy") &&
        !tw_output_is_direct(request->mask))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a mask is a numpy array; end the name in .npy",
                       request->mask);
    tw_figure_format format = TW_FIGURE_PNG;
    return request->plot ? tw_figure_format_for(request->plot, &format) : TWITE_OK;
}

static twite_status save_and_report(void *context) {
    job *self = context;
    tw_framing_report(&self->framing);
    for (size_t i = 0; i < self->count; i++)
        TW_TRY(tw_resolution_save(&self->resolutions[i]));
    return TWITE_OK;
}

static twite_status compute(job *self, bool *retuned) {
    twite_spectrometer *spectrometers[1 + TW_MOST_ALSO];
    for (size_t i = 0; i < self->count; i++) {
        TW_TRY(tw_resolution_open(&self->resolutions[i]));
        spectrometers[i] = self->resolutions[i].spectrometer;
    }
    tw_feed feed = {&self->framing.reader, spectrometers, self->count,
                    save_and_report,       self,          .steps = &self->framing.steps};
    tw_feeder feeder = self->request.feeder;
    twite_status status = feeder.run ? feeder.run(feeder.context, &feed) : tw_feed_run(&feed);
    *retuned = feed.retuned;
    if (self->outputs.working == 0)
        return TW_FAIL(self->outputs.status, "%s", self->outputs.message);
    char cause[2 * TW_NOTE_BYTES];
    snprintf(cause, sizeof cause, "%s", twite_error_message());
    for (size_t i = 0; i < self->count; i++)
        (status == TWITE_OK ? tw_resolution_finish : tw_resolution_salvage)(&self->resolutions[i]);
    return status == TWITE_OK ? status : TW_FAIL(status, "%s", cause);
}

/* An output that has nothing costs only a note, as long as some other output or tuning has more. */
static twite_status commit(job *self, bool is_last) {
    const tw_framing *framing = &self->framing;
    bool worthwhile = !is_last || framing->result->file_count > 0;
    for (size_t i = 0; i < self->count; i++)
        worthwhile = worthwhile || self->resolutions[i].any_valid;
    for (size_t i = 0; i < self->count; i++) {
        tw_resolution *resolution = &self->resolutions[i];
        char name[TW_NAME_BYTES];
        tw_clean_text(name, sizeof name,
                      resolution->failed ? resolution->own.output : resolution->writer.file.name);
        twite_status status = tw_resolution_check(resolution);
        if (status == TWITE_OK)
            tw_resolution_commit(resolution);
        else if (worthwhile)
            tw_note(framing->notes, "%s is not written: %s", name, twite_error_message());
        else
            return status;
        if (status != TWITE_OK)
            tw_framing_leave_out(&self->framing, resolution->own.output);
        tw_resolution_close(resolution);
    }
    return TWITE_OK;
}

static twite_status run(job *self, tw_framing_result *result, tw_notes *notes) {
    const tw_spectrum_request *request = &self->request;
    tw_framing *framing = &self->framing;
    TW_TRY(check_outputs(self));
    TW_TRY(tw_framing_open(framing, &request->framing, result, notes));
    if (request->device)
        TW_TRY(tw_open_device(request->device, &framing->device, &result->device));
    for (size_t i = 0; i < self->count; i++) {
        tw_resolution_request own = resolution_at(request, i);
        twite_status status = tw_resolution_plan(&self->resolutions[i], request, framing,
                                                 &self->outputs, own, i == 0);
        if (status == TWITE_ERROR_ARGUMENT && i > 0)
            return TW_FAIL(status, "--also %s: %s", own.output, twite_error_message());
        TW_TRY(status);
    }
    for (bool retuned = true; retuned; tw_framing_retune(framing)) {
        TW_TRY(compute(self, &retuned));
        TW_TRY(commit(self, !retuned));
        tw_framing_note_band(framing);
    }
    if (self->outputs.status != TWITE_OK)
        return TW_FAIL(self->outputs.status, "%s%s", self->outputs.message,
                       self->count > 1 && result->file_count > 0 ? "; the other spectra are whole"
                                                                 : "");
    twite_spectrometer_info info = {.size = sizeof info};
    TW_TRY(twite_spectrometer_describe(self->resolutions[0].spectrometer, &info));
    result->taps = self->resolutions[0].shape.taps;
    result->isa = info.isa;
    result->threads = info.threads;
    return TWITE_OK;
}

twite_status tw_spectrum_run(const tw_spectrum_request *request, tw_framing_result *result,
                             tw_notes *notes) {
    job *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->request = *request;
    self->request.framing.input.reading.must_buffer = request->also_count > 0;
    self->outputs.working = self->count = 1 + request->also_count;
    twite_status status = run(self, result, notes);
    for (size_t i = 0; i < self->count; i++)
        tw_resolution_free(&self->resolutions[i]);
    twite_device_close(self->framing.device);
    tw_reader_close(&self->framing.reader);
    free(self);
    return status;
}
