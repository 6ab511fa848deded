#include "radio/dedisperse/convolver.h"

#include "core/fp_mode.h"

TW_DEFINE_DISPATCH(tw_dedisperse_kernels)

twite_status tw_convolver_init(tw_convolver *self, tw_arena *arena, tw_isa isa) {
    const tw_overlap *overlap = &self->overlap;
    self->kernels = tw_dedisperse_kernels_for(isa);
    self->convert_kernels = tw_convert_kernels_for(isa);
    self->way =
        tw_is_power_of_two(overlap->channels) && overlap->channels >= TW_FEWEST_LANE_CHANNELS
            ? &tw_convolution_in_lanes
            : &tw_convolution_in_lines;
    self->chirp = tw_arena_array(arena, overlap->coarse_channels * overlap->channels,
                                 2 * overlap->length * sizeof(float));
    tw_fp_mode mode = tw_fp_mode_enter();
    twite_status status = self->chirp ? self->way->plan(self, arena, isa) : TWITE_ERROR_MEMORY;
    tw_fp_mode_restore(mode);
    self->scratch_bytes =
        self->work_bytes + self->joint_streams * (self->spectrum_bytes + self->series_bytes);
    return status;
}

void tw_put_chirp(const tw_convolver *self, size_t channel, size_t bin, float *to,
                  size_t distance) {
    const tw_overlap *overlap = &self->overlap;
    bool is_dc = !overlap->real && channel % overlap->channels * overlap->length + bin ==
                                       overlap->channels * overlap->length / 2;
    tw_complex chirp =
        is_dc && self->blanks_dc ? (tw_complex){0, 0} : tw_overlap_chirp(overlap, channel, bin);
    to[0] = (float)chirp.re;
    to[distance] = (float)chirp.im;
}

static bool is_valid(const tw_convolver *self, const tw_ring *ring, size_t stream, size_t channel,
                     size_t frame) {
    for (size_t i = 0; i < self->joint_streams * TW_TRANSFORM_BLOCKS; i++) {
        if (!tw_ring_is_valid(ring, &self->overlap.geometry.shape, self->convert_kernels,
                              stream + i / TW_TRANSFORM_BLOCKS, channel,
                              frame + i % TW_TRANSFORM_BLOCKS))
            return false;
    }
    return true;
}

/* The scratch has the work space, and then a spectrum and a series for each stream. */
static float *spectrum_in(const tw_convolver *self, char *scratch, size_t stream) {
    return (float *)(void *)(scratch + self->work_bytes +
                             stream * (self->spectrum_bytes + self->series_bytes));
}

static void use_channels(const tw_convolver *self, tw_convolved *made, char *scratch,
                         tw_series_user *use, const void *context) {
    const tw_overlap *overlap = &self->overlap;
    for (made->channel = 0; made->channel < overlap->channels; made->channel += self->width) {
        const float *chirp =
            self->chirp + 2 * overlap->length * (made->coarse * overlap->channels + made->channel);
        for (size_t i = 0; i < self->joint_streams; i++) {
            float *spectrum = spectrum_in(self, scratch, i);
            made->series.streams[i] =
                self->way->backward(self, spectrum, chirp, made->channel,
                                    spectrum + self->spectrum_bytes / sizeof(float), scratch);
        }
        use(context, made);
        made->is_first = false;
    }
}

tw_unit_place tw_convolve(const tw_convolver *self, const tw_frames *frames, char *scratch,
                          tw_series_user *use, const void *context) {
    const tw_ring *ring = frames->ring;
    size_t stride = self->overlap.stride;
    tw_unit_place place = frames->place;
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t frame = 0; frame < frames->count; frame++, tw_unit_advance(&place, 1)) {
        if (place.frame % stride != 0)
            continue;
        tw_convolved made = {{.offsets = self->offsets},
                             place.unit->partial,
                             (frames->first + frame) / stride,
                             place.frame / stride,
                             true,
                             .scratch = scratch + self->scratch_bytes};
        for (size_t input = 0; input < ring->streams / self->joint_streams * ring->channels;
             input++) {
            size_t channel = input % ring->channels;
            made.stream = input / ring->channels;
            made.coarse = ring->first_channel + channel;
            if (!is_valid(self, ring, made.stream, channel, frame))
                continue;
            for (size_t i = 0; i < self->joint_streams; i++)
                self->way->forward(
                    self,
                    tw_ring_blocks(ring, tw_ring_plane(ring, made.stream + i, channel), frame),
                    spectrum_in(self, scratch, i), scratch);
            use_channels(self, &made, scratch, use, context);
        }
    }
    tw_fp_mode_restore(mode);
    return place;
}

tw_segment *tw_cut_evenly(tw_segment *segments, size_t count, uint64_t length, uint64_t position) {
    uint32_t cell = (uint32_t)(position / length);
    for (position %= length; count > 0; segments++) {
        size_t own = tw_at_most(tw_min(count, TW_MOST_SEGMENT_FRAMES), length - position);
        *segments = (tw_segment){(uint32_t)own, cell, (int32_t)(position & INT32_MAX)};
        count -= own;
        position = position + own < length ? position + own : 0;
        cell += position == 0;
    }
    return segments;
}

bool tw_take_transform(const tw_overlap *overlap, tw_transform_count *count, tw_unit_place end,
                       size_t *place) {
    if (count->of_unit < tw_overlap_transforms(overlap, end.frame)) {
        *place = count->of_unit++;
        count->all++;
        return true;
    }
    if (end.frame == end.unit->frames)
        count->of_unit = 0;
    return false;
}

void tw_lose_nothing(const tw_operator *op, tw_unit_place place, size_t frames) {
    (void)op;
    (void)place;
    (void)frames;
}
