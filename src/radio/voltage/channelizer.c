#include "radio/voltage/channelizer.h"

#include <math.h>
#include <string.h>

#include "core/fp_mode.h"
#include "radio/filterbank/window.h"

twite_status tw_channelizer_init(tw_channelizer *self, tw_arena *arena, tw_isa isa,
                                 tw_channelizer_options options) {
    self->options = options;
    tw_fp_mode mode = tw_fp_mode_enter();
    self->scale = options.sample_scale / sqrt(tw_window_energy(&options.shape));
    twite_status status = tw_bins_init(&self->bins, arena, isa, &options.shape);
    tw_fp_mode_restore(mode);
    return status;
}

/* Returns how many parts were clipped. */
static size_t store_row(const tw_channelizer *self, size_t bits, tw_bin_sweep sweep, char *row) {
    const tw_frame_shape *shape = &self->options.shape;
    bool reversed = self->options.lower_sideband;
    tw_store_fn *store =
        self->bins.store_kernels->store[self->bins.fixed != NULL][bits == 8][reversed];
    size_t pair_bytes = 2 * (bits / 8);
    /* The bins of negative frequencies are the transform's last, and the band's first. */
    size_t negative = shape->real ? 0 : shape->channels / 2;
    size_t others = shape->channels - negative;
    sweep.count = others;
    size_t clipped = store(&sweep, row + (reversed ? 0 : negative) * pair_bytes);
    sweep.first = others;
    sweep.count = negative;
    return negative ? clipped + store(&sweep, row + (reversed ? others : 0) * pair_bytes) : clipped;
}

static bool is_valid(const tw_channelizer *self, const tw_ring *ring, size_t stream, size_t channel,
                     size_t frame) {
    const tw_frame_shape *shape = &self->options.shape;
    for (size_t block = frame; block < frame + shape->taps; block++) {
        if (!tw_ring_is_valid(ring, shape, self->bins.convert_kernels, stream, channel, block))
            return false;
    }
    return true;
}

static void store_lost_row(size_t bits, char *row, size_t bytes) {
    if (bits == 8)
        memset(row, 0, bytes);
    for (size_t i = 0; bits == 32 && i < bytes; i += sizeof(float))
        memcpy(row + i, &(float){NAN}, sizeof(float));
}

tw_voltage_counts tw_channelizer_run(const tw_channelizer *self, const tw_ring *ring, size_t frames,
                                     tw_voltage_form form, char *output, char *scratch) {
    size_t inputs = tw_channelizer_inputs(self);
    size_t coarse_channels = self->options.coarse_channels;
    size_t row_bytes = tw_channelizer_output_bytes(self, form.bits) / inputs;
    bool reversed = self->options.lower_sideband;
    tw_voltage_counts counts = {0};
    tw_fp_mode mode = tw_fp_mode_enter();
    float scale = (float)(form.gain * self->scale);
    /* The sign of the imaginary part's scale conjugates a lower sideband. */
    const float scales[2] = {scale, reversed ? -scale : scale};
    for (size_t frame = 0; frame < frames; frame++) {
        size_t valid = 0;
        for (size_t stream = 0; stream < self->options.streams; stream++) {
            for (size_t i = 0; i < coarse_channels; i++, output += row_bytes) {
                size_t channel = reversed ? coarse_channels - 1 - i : i;
                if (!is_valid(self, ring, stream, channel, frame)) {
                    store_lost_row(form.bits, output, row_bytes);
                    continue;
                }
                tw_blocks blocks =
                    tw_ring_blocks(ring, tw_ring_plane(ring, stream, channel), frame);
                counts.clipped +=
                    store_row(self, form.bits,
                              tw_bins_for_sweep(&self->bins, &blocks, scales, scratch), output);
                valid++;
            }
        }
        counts.valid_rows += valid;
        counts.lost_frames += valid < inputs;
    }
    tw_fp_mode_restore(mode);
    return counts;
}
