#include "io/read/dropouts.h"

#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "unpack/shape.h"

enum { PROBED_STEPS = 8 };

/* An input is noisy if it is so at the start, or at a quarter of the places. One burst among zeros
 * is more likely a test signal. */
enum { PLACES = 16, CONVINCING_PLACES = 4, JUDGED_STEPS = 128, ROOM_BYTES = 1 << 20 };

/* Among more inputs, single zeros at the planes' ends are too common to follow up. */
enum { FEW_INPUTS = 4, SUSPECT_NUMBERS = 8 };

typedef struct tw_noise_evidence {
    uint8_t steps, zeros, changes; /* Of the samples that are being judged. */
    uint8_t places;                /* Where it was noise. */
} tw_noise_evidence;

static inline bool is_zero(const char *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

static bool is_noisy(const tw_dropouts *self, size_t stream, size_t channel) {
    return self->inputs[stream * self->channels + channel].places >= CONVINCING_PLACES;
}

twite_status tw_dropouts_init(tw_dropouts *self, tw_arena *arena, const tw_radio_file *file) {
    const tw_recording *recording = &file->recording;
    size_t inputs = file->selected.count * recording->coarse_channels;
    *self = (tw_dropouts){0};
    if (!file->format->fills_with_zeros || file->unsupported[0] ||
        inputs > TWITE_SPECTROMETER_MAX_INPUTS)
        return TWITE_OK;
    size_t numbers = recording->dtype->complex_samples ? 2 : 1;
    size_t sample_bytes = numbers * tw_number_bytes(recording->dtype->type);
    size_t step_bytes = sample_bytes * recording->streams * recording->coarse_channels;
    *self =
        (tw_dropouts){file->selected.count,
                      recording->coarse_channels,
                      sample_bytes,
                      numbers,
                      tw_max(TW_DROPOUT_NUMBERS / numbers, TW_DROPOUT_BYTES / step_bytes),
                      tw_arena_array(arena, inputs, sizeof(tw_noise_evidence)),
                      tw_arena_array(arena, file->selected.count, sizeof(size_t)),
                      .room = tw_arena_array(arena, tw_max(ROOM_BYTES, inputs * sample_bytes), 1)};
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* Fetches into `room` the steps and channels that `planes` names. These formats lose none there. */
static twite_status fetch_into(const tw_dropouts *self, const tw_radio_file *file,
                               twite_planes *planes, char *room) {
    planes->samples = room;
    planes->channel_pitch = planes->count * self->sample_bytes;
    planes->stream_pitch = planes->channels * planes->channel_pitch;
    return planes->count > 0 ? file->format->fetch(file, planes) : TWITE_OK;
}

/* Noise has few zeros, and changes from one sample to the next, which a slow tone does not. */
static void add_evidence(tw_dropouts *self, size_t input, const char *samples, size_t count,
                         uint8_t weight) {
    tw_noise_evidence *own = &self->inputs[input];
    size_t size = self->sample_bytes;
    for (size_t i = 0; i < count && own->places < CONVINCING_PLACES; i++, samples += size) {
        own->zeros = (uint8_t)(own->zeros + is_zero(samples, size / self->sample_numbers));
        own->changes =
            (uint8_t)(own->changes + (i == 0 || memcmp(samples - size, samples, size) != 0));
        if (++own->steps < JUDGED_STEPS)
            continue;
        bool is_noise = 5 * own->zeros <= 3 * JUDGED_STEPS && 2 * own->changes >= JUDGED_STEPS;
        *own = (tw_noise_evidence){.places = (uint8_t)(own->places + (is_noise ? weight : 0))};
        self->noisy_channels[input / self->channels] += own->places >= CONVINCING_PLACES;
        self->noisy_inputs += own->places >= CONVINCING_PLACES;
    }
}

static twite_status look_at(tw_dropouts *self, const tw_radio_file *file, uint64_t first,
                            size_t count, uint8_t weight) {
    size_t inputs = self->streams * self->channels;
    size_t most = tw_max(ROOM_BYTES / (inputs * self->sample_bytes), 1);
    for (twite_planes planes = {first, .channels = self->channels}; count > 0;
         planes.first += planes.count, count -= planes.count) {
        planes.count = tw_min(count, most);
        TW_TRY(fetch_into(self, file, &planes, self->room));
        for (size_t input = 0; input < inputs; input++)
            add_evidence(self, input, self->room + input * planes.channel_pitch, planes.count,
                         weight);
        size_t silent = 0;
        for (size_t stream = 0; stream < self->streams; stream++)
            silent += self->noisy_channels[stream] > 0 &&
                      planes.stream_pitch >= TW_DROPOUT_NUMBERS &&
                      is_zero(self->room + stream * planes.stream_pitch, planes.stream_pitch);
        self->parts_streams = self->parts_streams || (silent > 0 && silent < self->streams);
    }
    return TWITE_OK;
}

twite_status tw_dropouts_survey(tw_dropouts *self, tw_radio_file *file) {
    uint64_t pieces = file->steps / JUDGED_STEPS;
    uint64_t places = pieces < PLACES ? pieces : PLACES;
    for (uint64_t place = 0; self->inputs && place < places; place++) {
        bool are_all_noisy = self->noisy_inputs == self->streams * self->channels;
        if (are_all_noisy && (self->streams == 1 || self->channels > FEW_INPUTS) &&
            place + 1 < places)
            continue;
        uint64_t piece = place + 1 == places ? pieces - 1 : pieces / places * place;
        tw_stretch stretch = {.first = piece * JUDGED_STEPS};
        for (uint64_t end = stretch.first + JUDGED_STEPS, first = stretch.first;
             first < end && !stretch.ended; first += stretch.count) {
            TW_TRY(file->format->next(file, first, end - first, &stretch));
            if (!stretch.lost)
                TW_TRY(look_at(self, file, first, (size_t)stretch.count,
                               place == 0 ? CONVINCING_PLACES : 1));
        }
    }
    return TWITE_OK;
}

twite_status tw_dropouts_watch(tw_dropouts *self, const tw_radio_file *file,
                               const tw_stretch *stretch) {
    /* A dead input is never noisy, and must not keep a wide recording under watch. */
    bool is_settled = self->noisy_inputs == self->streams * self->channels ||
                      (self->channels > FEW_INPUTS && self->noisy_inputs > 0 &&
                       stretch->first > (uint64_t)PLACES * JUDGED_STEPS);
    if (is_settled || stretch->lost)
        return TWITE_OK;
    size_t count = tw_at_most(JUDGED_STEPS, stretch->count);
    size_t rest = tw_at_most(JUDGED_STEPS, stretch->count - count);
    TW_TRY(look_at(self, file, stretch->first, count, CONVINCING_PLACES));
    return look_at(self, file, stretch->first + stretch->count - rest, rest, CONVINCING_PLACES);
}

/* Whether these steps of a stream are zeros. With no branch, the loads from memory overlap. */
static inline bool probes_zero(const char *first, size_t size, size_t step_bytes) {
    uint64_t bits = 0;
    if (size == step_bytes) {
        memcpy(&bits, first + PROBED_STEPS * size - sizeof bits, sizeof bits);
        return bits == 0;
    }
    for (size_t i = 0; i < PROBED_STEPS; i++)
        bits |= (uint8_t)(first[i * step_bytes] | first[i * step_bytes + size - 1]);
    return bits == 0;
}

bool tw_dropouts_may_be_in(const tw_dropouts *self, const char *steps, size_t count) {
    size_t size = self->sample_bytes;
    size_t step_bytes = self->streams * size;
    if (self->noisy_inputs == 0 || count == 0)
        return false;
    if (self->channels > 1 || self->streams > FEW_INPUTS)
        return true;
    for (size_t stream = 0; stream < self->streams; stream++, steps += size) {
        if (!is_noisy(self, stream, 0))
            continue;
        if (is_zero(steps, size) || is_zero(steps + (count - 1) * step_bytes, size))
            return true;
        for (size_t at = 0; at + PROBED_STEPS <= count; at += self->least_steps - PROBED_STEPS) {
            if (probes_zero(steps + at * step_bytes, size, step_bytes))
                return true;
        }
    }
    return false;
}

/* Inputs that drop out together: one, or all of a stream. */
typedef struct lane {
    const tw_dropouts *dropouts;
    const tw_radio_file *file;
    const tw_stretch *stretch;
    size_t stream, first_channel, channels;
    size_t least_steps;
    size_t step_numbers; /* Of its noisy inputs. */
} lane;

static const char *plane_of(const lane *own, const twite_planes *planes) {
    return planes->samples + own->stream * planes->stream_pitch +
           (own->first_channel - planes->first_channel) * planes->channel_pitch;
}

static inline bool is_zero_step(const lane *own, const twite_planes *planes, size_t step) {
    size_t size = own->dropouts->sample_bytes;
    const char *sample = plane_of(own, planes) + step * size;
    size_t zeros = 0;
    while (zeros < own->channels && is_zero(sample + zeros * planes->channel_pitch, size))
        zeros++;
    return zeros == own->channels;
}

/* Counts the zero steps from `step` on, or those before it. */
static size_t count_zeros(const lane *own, const twite_planes *planes, size_t step, bool forward) {
    size_t count = 0;
    while (count < (forward ? planes->count - step : step) &&
           is_zero_step(own, planes, forward ? step + count : step - 1 - count))
        count++;
    return count;
}

/* Adds to `*steps` the zeros just after or just before the planes, as many as a dropout needs.
 * Where nothing more can be fetched, those that noise could not give are enough. */
static twite_status look_beyond(const lane *own, const twite_planes *planes, bool forward,
                                size_t *steps) {
    char room[16 << 10];
    const tw_dropouts *self = own->dropouts;
    uint64_t end = planes->first + planes->count;
    size_t wanted = own->least_steps - *steps;
    size_t most =
        tw_min(wanted, sizeof room / (self->streams * own->channels * self->sample_bytes));
    twite_planes beyond = {.first_channel = own->first_channel, .channels = own->channels};
    const tw_stretch *stretch = own->stretch;
    beyond.count =
        tw_at_most(most, forward ? stretch->first + stretch->count + stretch->steps_after - end
                                 : planes->first - stretch->first + stretch->steps_before);
    beyond.first = forward ? end : planes->first - beyond.count;
    TW_TRY(fetch_into(self, own->file, &beyond, room));
    size_t zeros = count_zeros(own, &beyond, forward ? 0 : beyond.count, forward);
    *steps += zeros;
    if (zeros == beyond.count && *steps * own->step_numbers >= TW_DROPOUT_NUMBERS)
        *steps = own->least_steps;
    return TWITE_OK;
}

/* Judges the zeros around `*step`, and moves that to their end. Looking beyond the planes keeps the
 * result the same however a file is cut into fetches. */
static twite_status judge_zeros(const lane *own, const twite_planes *planes, size_t *step) {
    size_t first = *step - count_zeros(own, planes, *step, false);
    *step += count_zeros(own, planes, *step, true);
    size_t steps = *step - first;
    bool is_suspect =
        own->dropouts->channels <= FEW_INPUTS || steps * own->step_numbers >= SUSPECT_NUMBERS;
    if (is_suspect && steps < own->least_steps && first == 0)
        TW_TRY(look_beyond(own, planes, false, &steps));
    if (is_suspect && steps < own->least_steps && *step == planes->count)
        TW_TRY(look_beyond(own, planes, true, &steps));
    if (steps >= own->least_steps && own->file->format->check_dropout)
        TW_TRY(own->file->format->check_dropout(own->file, planes->first + first));
    if (steps >= own->least_steps && own->channels == planes->channels)
        planes->lose(planes, own->stream, planes->first + first, *step - first);
    else if (steps >= own->least_steps)
        planes->lose_channel(planes, own->stream, own->first_channel, planes->first + first,
                             *step - first);
    return TWITE_OK;
}

/* Every dropout, and every part of one at an end of the planes, has a step that is probed. */
static inline twite_status scan(const lane *own, const twite_planes *planes) {
    const char *plane = plane_of(own, planes);
    size_t size = own->dropouts->sample_bytes;
    size_t least = own->least_steps;
    size_t last = planes->count - 1;
    for (size_t step = 0; step < planes->count;
         step = tw_max(tw_min(step + least, last), step + 1)) {
        while (step + least <= last && (plane[step * size] | plane[step * size + size - 1]) != 0)
            step += least;
        if (is_zero_step(own, planes, step))
            TW_TRY(judge_zeros(own, planes, &step));
    }
    return TWITE_OK;
}

twite_status tw_dropouts_report(const tw_dropouts *self, const tw_radio_file *file,
                                const tw_stretch *stretch, const twite_planes *planes) {
    size_t numbers = self->sample_numbers;
    for (size_t stream = 0; self->noisy_inputs > 0 && stream < self->streams; stream++) {
        lane own = {self,   file, stretch, stream, planes->first_channel, 1, self->least_steps,
                    numbers};
        size_t noisy = 0;
        for (; own.first_channel < planes->first_channel + planes->channels; own.first_channel++) {
            if (!is_noisy(self, stream, own.first_channel))
                continue;
            noisy += numbers;
            TW_TRY(scan(&own, planes));
        }
        /* A format that is fetched by channel loses its packets by channel too. */
        if (planes->channels > 1 && file->source_channels == 0 && noisy > 0)
            TW_TRY(scan(&(lane){self, file, stretch, stream, planes->first_channel,
                                planes->channels, tw_divide_up(TW_DROPOUT_NUMBERS, noisy), noisy},
                        planes));
    }
    return TWITE_OK;
}
