/* The output of a channelizer. Where 8 bits were not asked for, they are a trial, and give way to
 * floats if they spoil a channel. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "io/file/scope.h"
#include "io/run/output.h"
#include "twite/channelizer.h"

/* Noise at the automatic gain stays far below it. */
static const double notable_clipped_share = 1e-4;

typedef struct voltages {
    tw_output output;
    twite_channelizer *channelizer;
    bool is_trial;
    twite_channelizer_totals totals;
} voltages;

static int receive(void *context, const twite_voltages *frames) {
    tw_output *output = context;
    output->axes.gain = frames->gain;
    for (size_t i = 0; output->run->rotate > 0 && i < frames->frames; i++)
        tw_output_count_loss(output, frames->index + i, frames->lost[i]);
    size_t pair_bytes = output->axes.bits / 4;
    size_t count = output->is_cut ? 1 : frames->frames;
    int must_stop = 0;
    for (size_t i = 0; i < frames->frames && !must_stop; i += count) {
        const char *values =
            (const char *)frames->values + i * frames->streams * frames->channels * pair_bytes;
        must_stop =
            tw_output_deliver(output, TWITE_VOLTAGES,
                              (twite_block){frames->index + i, count,
                                            .values = tw_cut_band(output, values, frames->streams,
                                                                  pair_bytes, output->cut_room)});
    }
    return must_stop;
}

/* A trial that fails is done again, which a pipe at either end does not allow. */
static bool can_try_bytes(const tw_output *output) {
    const char *path = output->options.output;
    if (output->file.storage.format != &tw_dada_voltages_format || output->outlet_count > 1 ||
        output->run->outputs > 1)
        return false;
    if (tw_reader_can_repeat(output->run->reader) &&
        (!tw_output_is_direct(path) || strcmp(path, "/dev/null") == 0))
        return true;
    tw_note(output->run->notes,
            "%s: holds floats, since with a pipe it cannot be known beforehand whether 8 bits keep "
            "every channel; give `bits=8` if they do",
            strcmp(path, "-") == 0 ? "standard output" : path);
    return false;
}

static twite_status plan(tw_output *output) {
    voltages *self = (voltages *)output;
    const twite_output_options *given = &output->options;
    const tw_recording *recording = &output->recording;
    if (recording->oversampling > 0)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its coarse channels are oversampled (OS_FACTOR), which channelize does not take",
            output->run->reader->name);
    self->is_trial = given->bits == 0 && given->gain == 0 && can_try_bytes(output);
    output->gives_way = false;
    output->file.storage.bits = given->bits                          ? given->bits
                                : self->is_trial || given->gain != 0 ? 8
                                                                     : 32;
    twite_channelizer_options options = {.size = sizeof options,
                                         .channels = given->channels,
                                         .taps = given->taps,
                                         .streams = recording->streams,
                                         .coarse_channels = recording->coarse_channels,
                                         .threads = output->run->threads,
                                         .sample_type = output->shape.type,
                                         .complex_samples = !output->shape.real,
                                         .lower_sideband = recording->lower_sideband,
                                         .window = given->window,
                                         .precision = given->arith,
                                         .sample_scale = recording->dtype->scale,
                                         .sink = receive,
                                         .sink_context = output,
                                         .bits = output->file.storage.bits,
                                         .gain = given->gain,
                                         .judges_clipping = self->is_trial,
                                         .dispersion = tw_output_dispersion(output)};
    TW_TRY(tw_output_blame_input(output, twite_channelizer_create(&options, &self->channelizer)));
    output->engine = twite_channelizer_engine(self->channelizer);
    return TWITE_OK;
}

static twite_status begin(tw_output *output) {
    output->axes.bits = output->file.storage.bits;
    return TWITE_OK;
}

/* After a cancellation there is no time to start again, so what has been written is kept. */
static void judge_trial(tw_output *output) {
    voltages *self = (voltages *)output;
    self->totals.size = sizeof self->totals;
    twite_channelizer_count(self->channelizer, &self->totals);
    if (!self->is_trial || !self->totals.spoiled || tw_cancelled())
        return;
    output->gives_way = true;
    output->options.bits = 32;
    tw_note(output->run->notes,
            "%s: holds floats, since in 8 bits some channel's error would be within 20 dB of its "
            "power; `bits=8` insists",
            output->options.output);
}

static void end(tw_output *output, bool has_failed) {
    if (has_failed)
        return;
    judge_trial(output);
    output->any_valid = ((voltages *)output)->totals.valid_rows > 0;
}

static void conclude(tw_output *output, twite_result *result, const char *name) {
    const twite_channelizer_totals *totals = &((voltages *)output)->totals;
    tw_notes *notes = output->run->notes;
    result->lost_samples = totals->lost_frames * tw_block_steps(&output->shape);
    result->clipped_share =
        (double)totals->clipped / (2 * (double)totals->valid_rows * (double)output->shape.channels);
    result->underflow_share = totals->underflow_share;
    if (totals->lost_frames)
        tw_note(notes, "%s: %s in %" PRIu64 " of %" PRIu64 " frames, which are written as %s",
                output->run->reader->name, tw_output_loss_cause(output), totals->lost_frames,
                result->spectra, result->bits == 8 ? "zeros" : "NaN");
    if (result->clipped_share >= notable_clipped_share)
        tw_note(notes,
                "%s: %.3g%% of the values were clipped; give a `gain` below %.3g, or `bits=32`",
                name, 100 * result->clipped_share, result->gain);
    if (result->underflow_share > 0)
        tw_note(notes,
                "%s: %.3g%% of the values underflowed, with an error within 20 dB of their "
                "channel's power; give a `gain` above %.3g, or `bits=32`",
                name, 100 * result->underflow_share, result->gain);
}

const tw_output_kind tw_voltages_kind = {sizeof(voltages), plan, begin,
                                         judge_trial,      end,  .conclude = conclude};
