#include "jobs/framing.h"

#include <inttypes.h>

#include "core/error.h"
#include "fft/q15/transform.h"
#include "formats/interrupt.h"

const char *const tw_window_names[] = {"rect", "hann", "hamming", "blackman-harris", NULL};
const char *const tw_arithmetic_names[] = {"f32", "q15", NULL};

static void lay_out_axes(tw_framing *self) {
    static const char *const pol_names[TW_MOST_POLS] = {"PP", "QQ"};
    const tw_framing_request *request = self->request;
    const tw_recording *recording = &self->reader.recording;
    double width = recording->bandwidth / (double)request->channels;
    /* The first bin is centred on an edge of the band: the top one, in a lower sideband. But an odd
     * number of complex bins lie evenly around the centre. */
    bool centred = recording->dtype->complex_samples && request->channels % 2;
    double inset = centred ? 0.5 : recording->lower_sideband ? 1 : 0;
    self->frame_steps = request->channels * (recording->dtype->complex_samples ? 1 : 2);
    self->axes = (tw_spectra_axes){.recording = recording,
                                   .input_name = self->reader.file.name,
                                   .window = tw_window_names[request->window],
                                   .products = recording->pols,
                                   .product_names = pol_names,
                                   .channels = request->channels,
                                   .lowest_frequency =
                                       recording->centre - recording->bandwidth / 2 + inset * width,
                                   .channel_width = width,
                                   .frame_seconds = (double)self->frame_steps / recording->rate};
}

static twite_status check_arithmetic(const tw_framing *self) {
    const tw_dtype *dtype = self->reader.recording.dtype;
    if (self->request->arithmetic != TWITE_ARITHMETIC_Q15)
        return TWITE_OK;
    if (dtype->type == TWITE_SAMPLE_F32)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: has float samples (%s), and --arith q15 takes integers; use --arith f32",
            self->reader.file.name, dtype->name);
    if (tw_q15_takes((size_t)self->frame_steps))
        return TWITE_OK;
    size_t steps_per_channel = dtype->complex_samples ? 1 : 2;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "--channels %zu: for %s samples, --arith q15 takes a power of two from %zu to "
                   "%zu; use --arith f32",
                   self->request->channels, dtype->complex_samples ? "complex" : "real",
                   TWITE_FFT_MIN_FIXED_LENGTH / steps_per_channel,
                   TWITE_FFT_MAX_FIXED_LENGTH / steps_per_channel);
}

twite_status tw_framing_open(tw_framing *self, const tw_framing_request *request, tw_notes *notes) {
    *self = (tw_framing){.request = request, .notes = notes, .started = tw_clock()};
    tw_reader *reader = &self->reader;
    TW_TRY(tw_reader_open(reader, request->input, request->input_format, &request->given, notes));
    if (reader->unsupported[0])
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "%s: %s", reader->file.name, reader->unsupported);
    lay_out_axes(self);
    return check_arithmetic(self);
}

twite_status tw_framing_check_length(const tw_framing *self, uint64_t steps, uint64_t frames,
                                     const char *flag) {
    const char *name = self->reader.file.name;
    if (steps >= self->frame_steps && steps / self->frame_steps >= frames)
        return TWITE_OK;
    if (tw_interrupted())
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before the first spectrum was whole",
                       name);
    if (tw_reader_is_short(&self->reader))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is cut short of its FILE_SIZE, and its %" PRIu64
                       " samples make less than one %s",
                       name, steps,
                       steps < self->frame_steps ? "frame; lower --channels"
                                                 : "spectrum; lower --integrate or --tsamp");
    if (steps == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no samples", name);
    if (steps < self->frame_steps)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is shorter than one frame: it has %" PRIu64
                       " samples, and %zu channels take %" PRIu64 "; lower --channels",
                       name, steps, self->request->channels, self->frame_steps);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is shorter than one spectrum: it has %" PRIu64 " of the %" PRIu64
                   " frames; lower %s",
                   name, steps / self->frame_steps, frames, flag);
}

twite_status tw_framing_all_lost(const tw_framing *self) {
    return TW_FAIL(
        TWITE_ERROR_DATA,
        "%s: every frame has a NaN or a huge value; are the samples really %s? Check --dtype",
        self->reader.file.name, self->reader.recording.dtype->name);
}

void tw_framing_report(const tw_framing *self, uint64_t steps) {
    const tw_reader *reader = &self->reader;
    tw_progress progress = {steps, reader->file.seekable ? tw_reader_steps(reader) : 0,
                            tw_clock() - self->started, reader->recording.rate};
    self->request->observer.report(self->request->observer.context, &progress);
}

void tw_framing_note_band(const tw_framing *self) {
    const tw_recording *recording = &self->reader.recording;
    if (recording->origins.centre && !recording->origins.rate)
        tw_note(self->notes, "--freq has no effect without the sample rate; give --rate");
    if (!recording->dtype->complex_samples &&
        recording->centre < recording->bandwidth / 2 * (1 - 1e-6))
        tw_note(self->notes,
                "%s: the band reaches below 0 Hz; --freq gives its centre, not its edge",
                self->reader.file.name);
}

tw_framing_result tw_framing_summarise(const tw_framing *self, const tw_spectra_writer *writer,
                                       uint64_t steps, uint64_t lost_frames) {
    const tw_recording *recording = &self->reader.recording;
    return (tw_framing_result){.recording = *recording,
                               .samples = steps,
                               .lost_samples = lost_frames * self->frame_steps,
                               .spectra = writer->spectra,
                               .products = self->axes.products,
                               .channels = self->axes.channels,
                               .time_step = (double)writer->frames * (double)self->frame_steps /
                                            recording->rate,
                               .lowest_frequency = self->axes.lowest_frequency,
                               .channel_width = self->axes.channel_width,
                               .seconds = tw_clock() - self->started};
}
