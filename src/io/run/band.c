/* The part of a recording's band that an output keeps. Its engine takes only the coarse channels
 * that the part touches, and the rest is cut from each spectrum. */
#include <string.h>

#include "io/run/output.h"

static void set_whole_band(const tw_output *self, const tw_recording *recording, twite_axes *axes) {
    const tw_frame_shape *shape = &self->shape;
    axes->channels = recording->coarse_channels * shape->channels;
    axes->fine_channels = shape->channels;
    axes->bandwidth = recording->bandwidth;
    axes->frequency_step = recording->bandwidth / (double)axes->channels;
    /* The first bin is centred on an edge of the band: the top one, in a lower sideband. But an odd
     * number of complex bins lie evenly around the centre, and so do a band that is not cut and the
     * channels of a convolving filter bank. */
    bool centred = shape->channels == 1 || (!shape->real && shape->channels % 2) ||
                   self->options.dm > 0 || self->options.kind == TWITE_PROFILES;
    double inset = centred ? 0.5 : recording->lower_sideband ? 1 : 0;
    axes->frequency_start =
        recording->centre - recording->bandwidth / 2 + inset * axes->frequency_step;
}

twite_status tw_check_band(const tw_output *self) {
    twite_axes axes = {0};
    set_whole_band(self, &self->run->reader->recording, &axes);
    return tw_find_band(&axes, self->options.band, self->run->reader->name, &(tw_channel_range){0});
}

twite_status tw_choose_band(tw_output *self) {
    const tw_reader *reader = self->run->reader;
    tw_recording *recording = &self->recording;
    size_t all = reader->recording.coarse_channels;
    size_t fine = self->shape.channels;
    twite_axes axes = {0};
    *recording = reader->recording;
    set_whole_band(self, recording, &axes);
    TW_TRY(tw_find_band(&axes, self->options.band, reader->name, &self->kept));
    size_t lowest = self->kept.first / fine;
    size_t count = (self->kept.first + self->kept.count - 1) / fine + 1 - lowest;
    self->coarse =
        (tw_coarse_cut){count < all, recording->lower_sideband ? all - lowest - count : lowest};
    self->is_cut = self->kept.count < count * fine;
    if (count == all)
        return TWITE_OK;
    double width = recording->bandwidth / (double)all;
    recording->coarse_channels = count;
    recording->centre += ((double)lowest + ((double)count - (double)all) / 2) * width;
    recording->bandwidth = (double)count * width;
    return TWITE_OK;
}

void tw_set_frequencies(const tw_output *self, twite_axes *axes) {
    set_whole_band(self, &self->run->reader->recording, axes);
    if (tw_has_band(self->options.band))
        tw_narrow_axes(axes, self->kept);
}

const void *tw_cut_band(const tw_output *self, const void *values, size_t rows, size_t value_bytes,
                        void *room) {
    if (!self->is_cut)
        return values;
    size_t bytes = self->kept.count * value_bytes;
    const char *from = (const char *)values + self->kept.first % self->shape.channels * value_bytes;
    size_t pitch = self->recording.coarse_channels * self->shape.channels * value_bytes;
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)room + row * bytes, from + row * pitch, bytes);
    return room;
}
