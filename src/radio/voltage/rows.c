#include "radio/voltage/rows.h"

#include <math.h>
#include <string.h>

#include "core/fp_mode.h"

bool tw_row_is_blank(const float *row, size_t channels) {
    for (size_t i = 0; i < 2 * channels; i++) {
        if (row[i] != 0)
            return isnan(row[i]);
    }
    return true;
}

/* Returns how many parts were clipped. */
static size_t store_row(const tw_row_plan *plan, size_t bits, tw_bin_sweep sweep, char *row) {
    const tw_frame_shape *shape = &plan->geometry.shape;
    bool reversed = plan->lower_sideband;
    tw_store_fn *store =
        plan->bins.store_kernels->store[plan->bins.fixed != NULL][bits == 8][reversed];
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

static size_t make_row(const tw_row_plan *plan, tw_bin_sweep sweep, tw_rows rows, size_t row) {
    size_t bytes = tw_row_bytes(plan, rows.bits);
    char *values = rows.values + row * bytes;
    size_t clipped = store_row(plan, rows.bits, sweep, values);
    rows.states[row] = TW_ROW_PLAIN;
    if (rows.bits == 8 && ((clipped > 0 && plan->judges_clipping) ||
                           (values[0] == 0 && memcmp(values, values + 1, bytes - 1) == 0))) {
        float *exact = rows.exact + row * bytes;
        store_row(plan, 32, sweep, (char *)exact);
        rows.states[row] = tw_row_is_blank(exact, bytes / 2) ? TW_ROW_SILENT : TW_ROW_EXACT;
    }
    return clipped;
}

static bool is_valid(const tw_row_plan *plan, const tw_ring *ring, size_t stream, size_t channel,
                     size_t frame) {
    const tw_frame_shape *shape = &plan->geometry.shape;
    for (size_t block = frame; block < frame + shape->taps; block++) {
        if (!tw_ring_is_valid(ring, shape, plan->bins.convert_kernels, stream, channel, block))
            return false;
    }
    return true;
}

void tw_lose_rows(const tw_row_plan *plan, tw_rows rows, size_t first, size_t count) {
    size_t bytes = tw_row_bytes(plan, rows.bits);
    char *values = rows.values + first * bytes;
    memset(rows.states + first, TW_ROW_LOST, count);
    if (rows.bits == 8)
        memset(values, 0, count * bytes);
    for (size_t i = 0; rows.bits == 32 && i < count * bytes; i += sizeof(float))
        memcpy(values + i, &(float){NAN}, sizeof(float));
}

uint64_t tw_make_rows(const tw_row_plan *plan, const tw_ring *ring, size_t first, size_t count,
                      double gain, tw_rows rows, char *scratch) {
    bool reversed = plan->lower_sideband;
    uint64_t clipped = 0;
    tw_fp_mode mode = tw_fp_mode_enter();
    float scale = (float)(gain * plan->scale);
    /* The sign of the imaginary part's scale conjugates a lower sideband. */
    const float scales[2] = {scale, reversed ? -scale : scale};
    for (size_t frame = first, row = 0; frame < first + count; frame++) {
        for (size_t stream = 0; stream < ring->streams; stream++) {
            for (size_t i = 0; i < ring->channels; i++, row++) {
                size_t channel = reversed ? ring->channels - 1 - i : i;
                tw_blocks blocks =
                    tw_ring_blocks(ring, tw_ring_plane(ring, stream, channel), frame);
                bool valid = is_valid(plan, ring, stream, channel, frame);
                if (valid || plan->has_bins)
                    clipped += make_row(
                        plan, tw_bins_for_sweep(&plan->bins, &blocks, scales, scratch), rows, row);
                else
                    tw_lose_rows(plan, rows, row, 1);
                rows.states[row] = valid ? rows.states[row] : TW_ROW_LOST;
            }
        }
    }
    tw_fp_mode_restore(mode);
    return clipped;
}
