#include <string.h>

#include "core/clock.h"
#include "core/integer.h"
#include "io/capture/radios.h"

size_t tw_cut_blocks(tw_block_cutter *self, const char *samples, size_t bytes, char *room) {
    size_t block_bytes = TW_BLOCK_STEPS * self->sample_bytes;
    size_t used = 0;
    size_t done = tw_min(self->unwanted, bytes);
    self->unwanted -= done;
    while (done < bytes) {
        size_t part = tw_min(bytes - done, block_bytes - self->filled);
        memcpy(self->block + self->filled, samples + done, part);
        done += part;
        self->filled = (self->filled + part) % block_bytes;
        if (self->filled > 0)
            break;
        size_t size = sizeof self->count + block_bytes;
        tw_message *message = tw_message_put(room + used, size, size, tw_clock());
        memcpy(mempcpy(message + 1, &self->count, sizeof self->count), self->block, block_bytes);
        used += message->span;
        self->count++;
    }
    return used;
}

void tw_lose_samples(tw_block_cutter *self, uint64_t samples) {
    uint64_t next = self->count * TW_BLOCK_STEPS + self->filled / self->sample_bytes -
                    self->unwanted / self->sample_bytes + samples;
    self->count = (next + TW_BLOCK_STEPS - 1) / TW_BLOCK_STEPS;
    self->filled = 0;
    self->unwanted = (size_t)(self->count * TW_BLOCK_STEPS - next) * self->sample_bytes;
}
