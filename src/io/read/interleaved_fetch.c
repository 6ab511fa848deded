/* From interleaved samples to planes, a piece at a time: read, convert, separate. */
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/interleaved.h"
#include "unpack/separate.h"
#include "unpack/shape.h"

/* A piece stays in L2. The kernels want 16 steps or more of it, so of steps above WIDE_BYTES it
 * takes only a slice. */
enum { PIECE_BYTES = 128 << 10, WIDE_BYTES = PIECE_BYTES / 16, SLICE_BYTES = PIECE_BYTES / 32 };

typedef struct fetcher {
    const tw_radio_file *file;
    const tw_interleaved_state *state;
    const twite_planes *planes;
    uint64_t first;                    /* Counted in the run. */
    size_t stored_bytes, sample_bytes; /* Of a sample in the file, and in a plane. */
    size_t piece_samples;
    char *rooms[2];
} fetcher;

/* Converted samples, and the steps and channels that they have, counted as in the planes. */
typedef struct tile {
    const char *samples;
    size_t step_bytes;
    size_t step, steps;
    size_t channel, channels;
} tile;

static char *room_besides(const fetcher *self, const char *samples) {
    return self->rooms[samples == self->rooms[0]];
}

static const char *convert(const fetcher *self, const char *samples, size_t count) {
    const tw_dtype *dtype = self->file->recording.dtype;
    const tw_convert_kernels *kernels = tw_convert_kernels_for(self->file->isa);
    tw_convert_fn *stages[] = {kernels->convert[dtype->coding], NULL};
    if (self->state->layout.exchanged)
        stages[1] = kernels->exchange[tw_log2(tw_number_bytes(dtype->type))];
    for (size_t i = 0; i < TW_COUNT(stages); i++) {
        if (!stages[i])
            continue;
        char *room = room_besides(self, samples);
        stages[i](samples, dtype->complex_samples ? 2 * count : count, room);
        samples = room;
    }
    if (!self->state->layout.swaps_steps)
        return samples;
    char *room = room_besides(self, samples);
    kernels->exchange[tw_log2(self->sample_bytes)](samples, count, room);
    return room;
}

static uint64_t offset_of(const fetcher *self, uint64_t step, size_t sample) {
    return self->state->run.offset + step * self->state->step_bytes + sample * self->stored_bytes;
}

static twite_status load(const fetcher *self, uint64_t offset, size_t count, const char **samples) {
    TW_TRY(tw_input_view(&self->file->input, offset, count * self->stored_bytes, self->rooms[0],
                         samples));
    *samples = convert(self, *samples, count);
    return TWITE_OK;
}

static char *plane_at(const fetcher *self, size_t stream, size_t channel, size_t step) {
    const twite_planes *planes = self->planes;
    return planes->samples + stream * planes->stream_pitch + channel * planes->channel_pitch +
           step * self->sample_bytes;
}

/* The place in a step of a channel, counted as in the planes, of one of the file's streams. */
static size_t input_of(const fetcher *self, size_t stream, size_t channel) {
    const tw_recording *recording = &self->file->recording;
    channel += self->planes->first_channel;
    return self->state->layout.order == TWITE_ORDER_TFP
               ? channel * recording->streams + stream
               : stream * recording->coarse_channels + channel;
}

/* The tile's steps hold, from sample `from` on, `streams` streams that go to `stream` and those
 * after it. They lie in the file's order, with nothing between them. */
static void separate(const fetcher *self, tile part, size_t from, size_t stream, size_t streams) {
    const twite_planes *planes = self->planes;
    bool by_channel = self->state->layout.order == TWITE_ORDER_TFP;
    tw_separate_kernels_for(self->file->isa)
        ->separate[tw_log2(self->sample_bytes)](&(tw_separation){
            part.samples + from * self->sample_bytes, part.steps, part.step_bytes,
            streams * part.channels, plane_at(self, stream, part.channel, part.step),
            by_channel ? streams : part.channels,
            by_channel ? planes->stream_pitch : planes->channel_pitch,
            by_channel ? planes->channel_pitch : planes->stream_pitch});
}

/* In the order TFP, the tile has every stream of its channels from sample `from` on. */
static void separate_by_channel(const fetcher *self, tile part, size_t from) {
    const tw_streams *selected = &self->file->selected;
    size_t streams = self->file->recording.streams;
    if (self->state->all_streams) {
        separate(self, part, from, 0, streams);
        return;
    }
    size_t end = part.channel + part.channels;
    for (part.channels = 1; part.channel < end; part.channel++, from += streams) {
        for (size_t i = 0; i < selected->count; i++)
            separate(self, part, from + selected->ids[i], i, 1);
    }
}

/* In the order TPF, the tile has whole steps. Streams that are neighbours go together. */
static void separate_by_stream(const fetcher *self, tile part) {
    const tw_streams *selected = &self->file->selected;
    bool all_channels = part.channels == self->file->recording.coarse_channels;
    for (size_t first = 0, end = 1; first < selected->count; first = end++) {
        while (all_channels && end < selected->count &&
               selected->ids[end] == selected->ids[end - 1] + 1)
            end++;
        separate(self, part, input_of(self, selected->ids[first], 0), first, end - first);
    }
}

static twite_status fetch_steps(const fetcher *self) {
    const twite_planes *planes = self->planes;
    size_t inputs = self->state->step_bytes / self->stored_bytes;
    tile part = {.step_bytes = inputs * self->sample_bytes, .channels = planes->channels};
    for (; part.step < planes->count; part.step += part.steps) {
        part.steps = tw_min(planes->count - part.step, self->piece_samples / inputs);
        TW_TRY(load(self, offset_of(self, self->first + part.step, 0), part.steps * inputs,
                    &part.samples));
        if (self->state->layout.order == TWITE_ORDER_TFP)
            separate_by_channel(self, part, input_of(self, 0, 0));
        else
            separate_by_stream(self, part);
    }
    return TWITE_OK;
}

/* Gives the tile `inputs` samples of each of its steps, from `input` on. */
static twite_status gather(const fetcher *self, tile *part, size_t input, size_t inputs) {
    size_t bytes = inputs * self->stored_bytes;
    for (size_t i = 0; i < part->steps; i++)
        TW_TRY(tw_input_read_at(&self->file->input,
                                offset_of(self, self->first + part->step + i, input), bytes,
                                self->rooms[0] + i * bytes));
    part->samples = convert(self, self->rooms[0], part->steps * inputs);
    part->step_bytes = inputs * self->sample_bytes;
    return TWITE_OK;
}

static twite_status fetch_slice(const fetcher *self, tile part) {
    const tw_streams *selected = &self->file->selected;
    if (self->state->layout.order == TWITE_ORDER_TFP) {
        TW_TRY(gather(self, &part, input_of(self, 0, part.channel),
                      part.channels * self->file->recording.streams));
        separate_by_channel(self, part, 0);
        return TWITE_OK;
    }
    for (size_t i = 0; i < selected->count; i++) {
        TW_TRY(gather(self, &part, input_of(self, selected->ids[i], part.channel), part.channels));
        separate(self, part, 0, i, 1);
    }
    return TWITE_OK;
}

static twite_status fetch_slices(const fetcher *self) {
    const twite_planes *planes = self->planes;
    size_t streams =
        self->state->layout.order == TWITE_ORDER_TFP ? self->file->recording.streams : 1;
    size_t channels = tw_max(SLICE_BYTES / self->stored_bytes / streams, 1);
    size_t steps = self->piece_samples / channels / streams;
    for (size_t channel = 0; channel < planes->channels; channel += channels) {
        for (size_t step = 0; step < planes->count; step += steps)
            TW_TRY(fetch_slice(self,
                               (tile){.step = step,
                                      .steps = tw_min(steps, planes->count - step),
                                      .channel = channel,
                                      .channels = tw_min(channels, planes->channels - channel)}));
    }
    return TWITE_OK;
}

/* The same steps of each of several heaps, counted as in the planes, and some of their channels. */
typedef struct heap_part {
    size_t step, steps, heaps;
    size_t channel, channels;
} heap_part;

/* `samples` is the input's first in the first heap. */
static void copy_input(const fetcher *self, heap_part part, const char *samples, char *plane) {
    const tw_interleaved *layout = &self->state->layout;
    size_t size = self->sample_bytes;
    size_t heap_bytes = layout->heap_steps * self->state->step_bytes / self->stored_bytes * size;
    size_t step_bytes = layout->mingles_streams ? self->file->recording.streams * size : size;
    size_t bytes = part.steps * size;
    tw_separate_fn *const *separators = tw_separate_kernels_for(self->file->isa)->separate;
    samples += (self->first + part.step) % layout->heap_steps * step_bytes;
    /* A heap's few bytes of an input are taken as one wide sample. */
    if (!layout->mingles_streams && bytes <= sizeof(uint64_t) && tw_is_power_of_two(bytes)) {
        separators[tw_log2(bytes)](
            &(tw_separation){samples, part.heaps, heap_bytes, 1, plane, .inner = 1});
        return;
    }
    for (size_t heap = 0; heap < part.heaps; heap++, samples += heap_bytes, plane += bytes) {
        if (layout->mingles_streams)
            separators[tw_log2(size)](
                &(tw_separation){samples, part.steps, step_bytes, 1, plane, .inner = 1});
        else
            memcpy(plane, samples, bytes);
    }
}

/* Where an input's samples start in a heap. */
static size_t place_in_heap(const fetcher *self, size_t stream, size_t channel) {
    size_t heap_steps = self->state->layout.heap_steps;
    return self->state->layout.mingles_streams ? input_of(self, 0, channel) * heap_steps + stream
                                               : input_of(self, stream, channel) * heap_steps;
}

/* Loads `count` samples from `place` in the part's first heap, which hold these selected streams.
 */
static twite_status fetch_heap_part(const fetcher *self, heap_part part, size_t place, size_t count,
                                    size_t stream, size_t streams) {
    uint64_t step = self->first + part.step;
    const char *samples = NULL;
    TW_TRY(load(self, offset_of(self, step - step % self->state->layout.heap_steps, place), count,
                &samples));
    for (size_t own = stream; own < stream + streams; own++) {
        for (size_t channel = part.channel; channel < part.channel + part.channels; channel++)
            copy_input(self, part,
                       samples +
                           (place_in_heap(self, self->file->selected.ids[own], channel) - place) *
                               self->sample_bytes,
                       plane_at(self, own, channel, part.step));
    }
    return TWITE_OK;
}

/* Of one heap that is larger than a piece. */
static twite_status fetch_heap_slices(const fetcher *self, heap_part part) {
    const tw_streams *selected = &self->file->selected;
    bool by_channel = self->state->layout.order == TWITE_ORDER_TFP;
    size_t channel_samples =
        self->state->layout.heap_steps * (by_channel ? self->file->recording.streams : 1);
    size_t streams = by_channel ? selected->count : 1;
    for (size_t stream = 0; stream < selected->count; stream += streams) {
        for (part.channel = 0; part.channel < self->planes->channels;
             part.channel += part.channels) {
            part.channels = tw_min(self->piece_samples / channel_samples,
                                   self->planes->channels - part.channel);
            TW_TRY(fetch_heap_part(
                self, part,
                place_in_heap(self, by_channel ? 0 : selected->ids[stream], part.channel),
                part.channels * channel_samples, stream, streams));
        }
    }
    return TWITE_OK;
}

static twite_status fetch_heaps(const fetcher *self) {
    size_t heap_steps = self->state->layout.heap_steps;
    size_t heap_samples = heap_steps * self->state->step_bytes / self->stored_bytes;
    size_t fitting = self->piece_samples / heap_samples;
    for (heap_part part = {.channels = self->planes->channels}; part.step < self->planes->count;
         part.step += part.heaps * part.steps) {
        size_t left = self->planes->count - part.step;
        part.steps = tw_min(left, heap_steps - (size_t)((self->first + part.step) % heap_steps));
        part.heaps = part.steps == heap_steps ? tw_clamp(fitting, 1, left / heap_steps) : 1;
        TW_TRY(fitting > 0 ? fetch_heap_part(self, part, 0, part.heaps * heap_samples, 0,
                                             self->file->selected.count)
                           : fetch_heap_slices(self, part));
    }
    return TWITE_OK;
}

/* The lowest integer becomes the highest. Unsigned bytes have their zero between two codes. */
static void negate(twite_sample_type type, char *number) {
    int16_t wide = 0;
    if (type == TWITE_SAMPLE_F32) {
        number[sizeof(float) - 1] ^= (char)0x80;
    } else if (type == TWITE_SAMPLE_I16) {
        memcpy(&wide, number, sizeof wide);
        wide = (int16_t)(wide == INT16_MIN ? INT16_MAX : -wide);
        memcpy(number, &wide, sizeof wide);
    } else {
        *number = (char)(~*number + (type == TWITE_SAMPLE_I8 && (int8_t)*number != INT8_MIN));
    }
}

/* Negating every other sample moves the spectrum by half the band. */
static void centre_band(const fetcher *self) {
    const twite_planes *planes = self->planes;
    twite_sample_type type = self->file->recording.dtype->type;
    for (size_t input = 0; input < self->file->selected.count * planes->channels; input++) {
        for (size_t step = (planes->first + 1) % 2; step < planes->count; step += 2) {
            char *sample = plane_at(self, input / planes->channels, input % planes->channels, step);
            negate(type, sample);
            negate(type, sample + self->sample_bytes / 2);
        }
    }
}

static twite_status fetch_planes(const fetcher *self) {
    const tw_interleaved_state *state = self->state;
    const tw_recording *recording = &self->file->recording;
    if (state->step_bytes == self->stored_bytes && recording->dtype->coding == TW_CODING_NATIVE &&
        !state->layout.exchanged && !state->layout.swaps_steps)
        return tw_input_read_at(&self->file->input, offset_of(self, self->first, 0),
                                self->planes->count * self->stored_bytes, self->planes->samples);
    if (state->layout.heap_steps > 1)
        return fetch_heaps(self);
    bool wide = recording->coarse_channels > 1 && state->step_bytes > WIDE_BYTES;
    return wide ? fetch_slices(self) : fetch_steps(self);
}

twite_status tw_interleaved_fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_interleaved_state *state = file->state;
    const tw_dtype *dtype = file->recording.dtype;
    size_t parts = dtype->complex_samples ? 2 : 1;
    _Alignas(TW_CACHE_LINE) char rooms[2][PIECE_BYTES];
    fetcher self = {file,
                    state,
                    planes,
                    planes->first - state->run.first,
                    parts * tw_max(dtype->bits / 8, 1),
                    parts * tw_number_bytes(dtype->type),
                    .rooms = {rooms[0], rooms[1]}};
    self.piece_samples = PIECE_BYTES / tw_max(self.stored_bytes, self.sample_bytes);
    TW_TRY(fetch_planes(&self));
    if (state->layout.is_one_sided)
        centre_band(&self);
    return TWITE_OK;
}
