#include "radio/power/remote.h"

#include <stdio.h>
#include <string.h>

#include "core/fp_mode.h"

tw_ring tw_remote_ring(const tw_remote *self, const tw_remote_batch *batch, size_t unit,
                       const tw_ring *model) {
    tw_ring ring = *model;
    ring.planes = batch->source + unit * self->format.source_bytes + self->format.samples_offset;
    ring.pitch = self->format.plane_bytes;
    ring.capacity = ring.pitch / ring.block_bytes;
    tw_ring_clear(&ring);
    return ring;
}

void tw_remote_put(const tw_remote *self, const tw_remote_batch *batch, size_t unit, size_t input,
                   const tw_ring *ring, size_t first, uint32_t valid) {
    const tw_unit_format *format = &self->format;
    char *source = batch->source + unit * format->source_bytes;
    ((uint32_t *)(void *)source)[input] = ~valid;
    if (!valid)
        return;
    size_t history = format->plane_bytes / ring->block_bytes - format->frames;
    size_t bytes = (tw_log2(valid) + 1 + history) * ring->block_bytes;
    char *plane = source + format->samples_offset + input * format->plane_bytes;
    tw_blocks blocks = tw_ring_blocks(ring, ring->planes + input * ring->pitch, first);
    size_t before_end = tw_min(bytes, (size_t)(blocks.end - blocks.first));
    if (blocks.first != plane)
        memcpy(mempcpy(plane, blocks.first, before_end), blocks.start, bytes - before_end);
}

static bool record(tw_remote *self, twite_status status) {
    if (status != TWITE_OK &&
        atomic_compare_exchange_strong(&self->status, &(twite_status){TWITE_OK}, status))
        snprintf(self->message, sizeof self->message, "%s", twite_error_message());
    return status == TWITE_OK;
}

bool tw_remote_start(tw_remote *self, tw_remote_batch *batch, size_t count) {
    bool started = record(self, self->start(self, batch));
    batch->running = started ? count : 0;
    return started;
}

static void add_sums(const tw_unit_format *format, const float *restrict sums, tw_unit *unit) {
    float *restrict totals = unit->sums;
    const float *squares = sums + format->sums;
    for (size_t i = 0; i < format->sums; i++)
        totals[i] += sums[i];
    for (size_t i = 0; i < format->squares; i++)
        unit->squares[i] += (double)squares[i] * (double)sums[i] * (double)sums[i];
}

bool tw_remote_collect(tw_remote *self, tw_remote_batch *batch) {
    size_t count = batch->running;
    batch->running = 0;
    if (count > 0 && !record(self, self->wait(self, batch)))
        return false;
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t i = 0; i < count; i++)
        add_sums(&self->format, batch->target + i * (self->format.sums + self->format.squares),
                 &batch->units[i]);
    tw_fp_mode_restore(mode);
    return true;
}
