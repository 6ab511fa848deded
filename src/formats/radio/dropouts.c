#include "formats/radio/dropouts.h"

#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "spectrometer/shape.h"

enum { PLACES = 16, WORD = sizeof(uint64_t) };

/* Where a pipe cannot show what lies beyond them, so many zeros are taken for part of a dropout. */
enum { CUT_DROPOUT_BYTES = 64 };

static bool is_zero(const char *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

bool tw_is_like_noise(const tw_dtype *dtype, const char *samples, size_t bytes) {
    size_t size = tw_max(dtype->bits / 8, 1);
    size_t numbers = tw_min(bytes, TW_DROPOUT_BYTES) / size;
    size_t zeros = 0;
    for (size_t i = 0; i < numbers; i++)
        zeros += is_zero(samples + i * size, size);
    return bytes >= TW_DROPOUT_BYTES && 4 * zeros <= numbers;
}

twite_status tw_file_is_like_noise(const tw_radio_file *file, uint64_t offset, bool *is_noise) {
    uint64_t pieces = (file->input.size - offset) / TW_DROPOUT_BYTES;
    size_t noisy = 0;
    for (uint64_t place = 0; place < PLACES && pieces > 0 && noisy < PLACES / 4; place++) {
        char samples[TW_DROPOUT_BYTES];
        TW_TRY(tw_input_read_at(&file->input, offset + pieces * place / PLACES * sizeof samples,
                                sizeof samples, samples));
        if (tw_is_like_noise(file->recording.dtype, samples, sizeof samples))
            noisy += place == 0 ? PLACES : 1;
    }
    *is_noise = noisy >= PLACES / 4;
    return TWITE_OK;
}

bool tw_may_have_dropout(const char *steps, size_t bytes, size_t step_bytes) {
    bool found = bytes > 0 &&
                 (is_zero(steps, step_bytes) || is_zero(steps + bytes - step_bytes, step_bytes));
    for (size_t at = 0; at + WORD <= bytes; at += TW_DROPOUT_BYTES - WORD) {
        uint64_t word = 0;
        memcpy(&word, steps + at, WORD);
        found |= word == 0;
    }
    return found;
}

static size_t sample_bytes_of(const tw_radio_file *file) {
    const tw_dtype *dtype = file->recording.dtype;
    return tw_number_bytes(dtype->type) * (dtype->complex_samples ? 2 : 1);
}

static bool is_zero_step(const tw_radio_file *file, const twite_planes *planes, size_t step) {
    size_t size = sample_bytes_of(file);
    for (size_t stream = 0; stream < file->selected.count; stream++) {
        const char *sample = planes->samples + stream * planes->stream_pitch + step * size;
        for (size_t channel = 0; channel < planes->channels; channel++) {
            if (!is_zero(sample + channel * planes->channel_pitch, size))
                return false;
        }
    }
    return true;
}

/* Counts the zero steps from `step` on, or those before it. */
static size_t count_zeros(const tw_radio_file *file, const twite_planes *planes, size_t step,
                          bool forward) {
    size_t count = 0;
    while (count < (forward ? planes->count - step : step) &&
           is_zero_step(file, planes, forward ? step + count : step - 1 - count))
        count++;
    return count;
}

/* Zero steps that follow each other. */
typedef struct zero_run {
    size_t steps;
    bool is_cut; /* It reaches the end of what can be fetched. */
} zero_run;

/* Adds up to `most` zero steps from just after or just before the planes. */
static twite_status look_beyond(const tw_fetchable *around, const twite_planes *planes,
                                bool forward, size_t most, zero_run *run) {
    char room[TW_DROPOUT_BYTES];
    uint64_t end = planes->first + planes->count;
    twite_planes beyond = *planes;
    beyond.count = tw_at_most(most, forward ? around->end - end : planes->first - around->first);
    beyond.first = forward ? end : planes->first - beyond.count;
    beyond.samples = room;
    beyond.channel_pitch = beyond.count * sample_bytes_of(around->file);
    beyond.stream_pitch = beyond.channels * beyond.channel_pitch;
    if (beyond.count > 0)
        TW_TRY(around->fetch(around->file, &beyond));
    size_t zeros = count_zeros(around->file, &beyond, forward ? 0 : beyond.count, forward);
    run->steps += zeros;
    run->is_cut = run->is_cut || (zeros == beyond.count && zeros < most);
    return TWITE_OK;
}

/* Every dropout has a step that is probed. Looking beyond the planes keeps the result the same
 * however a file is cut into fetches. */
twite_status tw_lose_dropouts(const tw_fetchable *around, const twite_planes *planes) {
    const tw_radio_file *file = around->file;
    size_t step_bytes = file->selected.count * planes->channels * sample_bytes_of(file);
    size_t least = tw_divide_up(TW_DROPOUT_BYTES, step_bytes);
    size_t last = planes->count - 1;
    for (size_t step = 0; step < planes->count;) {
        size_t after = count_zeros(file, planes, step, true);
        size_t first = after > 0 ? step - count_zeros(file, planes, step, false) : step;
        size_t count = step + after - first;
        zero_run run = {count, false};
        if (count > 0 && run.steps < least && first == 0)
            TW_TRY(look_beyond(around, planes, false, least - run.steps, &run));
        if (count > 0 && run.steps < least && first + count == planes->count)
            TW_TRY(look_beyond(around, planes, true, least - run.steps, &run));
        bool is_lost = run.steps >= least || (run.is_cut && !file->input.seekable &&
                                              run.steps * step_bytes >= CUT_DROPOUT_BYTES);
        for (size_t stream = 0; is_lost && stream < file->selected.count; stream++)
            planes->lose(planes, stream, planes->first + first, count);
        step += after;
        step = step >= last ? planes->count : tw_min(step + least, last);
    }
    return TWITE_OK;
}
