#include "spectrometer/remote.h"

#include <stdio.h>
#include <string.h>

const tw_remote_batch *tw_remote_claim(tw_remote *self, const tw_remote_batch **own) {
    if (!*own)
        *own = &self->batches[self->claimed++];
    return *own;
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
    memcpy(mempcpy(plane, blocks.first, before_end), blocks.start, bytes - before_end);
}

void tw_remote_add(tw_remote *self, const tw_remote_batch *batch, tw_unit *units, size_t count) {
    twite_status status = self->run(self, batch);
    if (status != TWITE_OK) {
        if (atomic_compare_exchange_strong(&self->status, &(twite_status){TWITE_OK}, status))
            snprintf(self->message, sizeof self->message, "%s", twite_error_message());
        return;
    }
    const float *sums = batch->target;
    for (tw_unit *unit = units; unit < units + count; unit++) {
        const float *squares = sums + self->format.sums;
        for (size_t i = 0; i < self->format.sums; i++)
            unit->sums[i] += sums[i];
        for (size_t i = 0; i < self->format.squares; i++)
            unit->squares[i] += (double)squares[i] * (double)sums[i] * (double)sums[i];
        sums = squares + self->format.squares;
    }
}
