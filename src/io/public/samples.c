/* A recording's samples, as floats in the order of time. */
#include <math.h>
#include <stdlib.h>

#include "core/integer.h"
#include "io/file/scope.h"
#include "io/public/recording.h"

/* Samples are fetched in pieces that stay in the cache. */
enum { PIECE_BYTES = 256 << 10 };

/* A piece of the caller's array, and the room for its planes. */
typedef struct piece {
    const tw_reader *reader;
    float *values;
    size_t parts, step_floats;
    size_t most_steps;
    char *planes;
    float *plane; /* One of them, as floats. */
    bool *lost;   /* By input, then step. */
} piece;

static void lose_channel(const twite_planes *planes, size_t stream, size_t channel, uint64_t first,
                         size_t count) {
    const piece *self = planes->owner;
    if (stream >= self->reader->recording.streams || channel >= planes->channels ||
        first < planes->first)
        return;
    bool *lost = self->lost + (stream * planes->channels + channel) * planes->count;
    for (uint64_t step = first - planes->first; count > 0 && step < planes->count; step++, count--)
        lost[step] = true;
}

static void lose(const twite_planes *planes, size_t stream, uint64_t first, size_t count) {
    for (size_t channel = 0; channel < planes->channels; channel++)
        lose_channel(planes, stream, channel, first, count);
}

static twite_status fetch_piece(piece *self, uint64_t first, size_t count) {
    const tw_recording *recording = &self->reader->recording;
    size_t channels = recording->coarse_channels;
    size_t pitch = count * self->parts * tw_number_bytes(recording->dtype->type);
    TW_TRY(tw_reader_fetch(self->reader,
                           &(twite_planes){first, count, 0, channels, self->planes,
                                           channels * pitch, pitch, lose, self, lose_channel}));
    const tw_convert_kernels *kernels = tw_convert_kernels_for(self->reader->file.isa);
    float scale = (float)recording->dtype->scale;
    for (size_t input = 0; input < recording->streams * channels; input++) {
        kernels->to_floats[recording->dtype->type](self->planes + input * pitch,
                                                   count * self->parts, self->plane);
        for (size_t step = 0; step < count; step++) {
            bool *lost = &self->lost[input * count + step];
            float *sample = self->values + step * self->step_floats + input * self->parts;
            for (size_t part = 0; part < self->parts; part++)
                sample[part] = *lost ? NAN : scale * self->plane[step * self->parts + part];
            *lost = false;
        }
    }
    return TWITE_OK;
}

static twite_status take_stretch(piece *self, const tw_stretch *stretch) {
    for (size_t done = 0, count = 0; done < stretch->count; done += count) {
        count = tw_at_most(self->most_steps, stretch->count - done);
        for (size_t i = 0; stretch->lost && i < count * self->step_floats; i++)
            self->values[i] = NAN;
        if (!stretch->lost)
            TW_TRY(fetch_piece(self, stretch->first + done, count));
        self->values += count * self->step_floats;
    }
    return TWITE_OK;
}

/* Makes the description that of the next step. */
static twite_status take_next_tuning(tw_reader *reader) {
    return reader->retunes > 0 ? tw_reader_next(reader, 0, &(tw_stretch){0}) : TWITE_OK;
}

static twite_status read_steps(tw_reader *reader, tw_arena *arena, float *values, size_t count,
                               size_t *read) {
    const tw_recording *recording = &reader->recording;
    size_t parts = recording->dtype->complex_samples ? 2 : 1;
    size_t inputs = recording->streams * recording->coarse_channels;
    size_t step_bytes = inputs * parts * tw_number_bytes(recording->dtype->type);
    size_t steps = tw_clamp(PIECE_BYTES / step_bytes, 1, tw_max(count, 1));
    piece room = {reader,
                  values,
                  parts,
                  inputs * parts,
                  steps,
                  tw_arena_array(arena, steps, step_bytes),
                  tw_arena_array(arena, steps * parts, sizeof(float)),
                  tw_arena_array(arena, steps, inputs)};
    while (*read < count && !arena->failed && !tw_cancelled()) {
        tw_stretch stretch;
        /* Stretches are short, so that a cancellation is seen soon. */
        TW_TRY(tw_reader_next(reader, tw_min(count - *read, 64 * steps), &stretch));
        if (stretch.ended || (stretch.retuned && *read > 0))
            break;
        TW_TRY(take_stretch(&room, &stretch));
        *read += (size_t)stretch.count;
    }
    return arena->failed ? TWITE_ERROR_MEMORY : take_next_tuning(reader);
}

twite_status twite_recording_read(twite_recording *recording, float *values, size_t count,
                                  size_t *read) {
    if (!read || (!values && count > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", read ? "values" : "read");
    *read = 0;
    TW_TRY(tw_recording_check_free(recording));
    tw_arena arena = {0};
    tw_scope before = tw_scope_enter(&recording->watch);
    twite_status status = read_steps(&recording->reader, &arena, values, count, read);
    tw_scope_leave(before);
    tw_arena_free(&arena);
    return status;
}

static twite_status seek(tw_reader *reader, uint64_t step) {
    if (step < reader->position - reader->first)
        TW_TRY(tw_reader_rewind(reader));
    /* A pipe has no known end, and sums of steps and their bytes must not wrap. */
    uint64_t length = reader->end - reader->first;
    if (step > TWITE_ENGINE_MAX_SKIP && reader->steps == TWITE_UNKNOWN_STEPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "step is above the limit of 2^40 for a pipe");
    tw_reader_pass(reader, reader->first + (step < length ? step : length) - reader->position);
    return take_next_tuning(reader);
}

twite_status twite_recording_seek(twite_recording *recording, uint64_t step) {
    TW_TRY(tw_recording_check_free(recording));
    tw_scope before = tw_scope_enter(&recording->watch);
    twite_status status = seek(&recording->reader, step);
    tw_scope_leave(before);
    return status;
}
