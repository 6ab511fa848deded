#include "app/radio/send/player.h"

#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "io/file/scope.h"

/* A batch stays in the cache, and is played within a moment. */
enum { BATCH_BYTES = 224 << 10 };
static const double batch_seconds = 0.02;

static void mark_lost(const tw_player *self, size_t stream, size_t first, size_t count) {
    size_t steps = self->packer->steps;
    for (size_t slot = first / steps; slot * steps < first + count; slot++)
        self->is_lost[slot * self->packer->recording.streams + stream] = true;
}

static void lose(const twite_planes *planes, size_t stream, uint64_t first, size_t count) {
    const tw_player *self = planes->owner;
    mark_lost(self, stream, self->filled + (size_t)(first - planes->first), count);
}

static void lose_channel(const twite_planes *planes, size_t stream, size_t channel, uint64_t first,
                         size_t count) {
    (void)channel;
    lose(planes, stream, first, count);
}

/* Fills the batch up to `steps`, unless the samples end first. */
static twite_status fill(tw_player *self, size_t steps) {
    tw_reader *reader = self->reader;
    for (self->filled = 0; self->filled < steps && !tw_cancelled();) {
        tw_stretch stretch;
        TW_TRY(tw_reader_next(reader, steps - self->filled, &stretch));
        if (stretch.retuned)
            return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                           "%s: is retuned, which packets cannot say; send one tuning, with --skip "
                           "and --duration",
                           reader->name);
        if (stretch.ended && !(self->loops && reader->position > reader->first))
            break;
        if (stretch.ended)
            TW_TRY(tw_reader_rewind(reader));
        twite_planes part = self->planes;
        part.first = stretch.first;
        part.count = (size_t)stretch.count;
        part.samples += self->filled * self->packer->sample_bytes;
        for (size_t i = 0; stretch.lost && i < reader->recording.streams; i++)
            mark_lost(self, i, self->filled, part.count);
        /* A reader may have to be asked for a few coarse channels at a time. */
        size_t most = reader->file.source_channels ? reader->file.source_channels : part.channels;
        for (; !stretch.lost && part.count > 0 && part.first_channel < self->planes.channels;
             part.first_channel += most, part.samples += most * part.channel_pitch) {
            part.channels = tw_min(most, self->planes.channels - part.first_channel);
            TW_TRY(tw_reader_fetch(reader, &part));
        }
        self->filled += part.count;
    }
    return TWITE_OK;
}

/* Returns how many packets it has listed. */
static size_t pack_batch(tw_player *self, size_t slots, char *room, struct iovec *packets) {
    tw_packer *packer = self->packer;
    size_t streams = packer->recording.streams;
    size_t count = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        const bool *is_lost = self->is_lost + slot * streams;
        for (size_t i = 0; i < packer->slot_packets; i++) {
            if (memchr(is_lost + i, true, streams / packer->slot_packets))
                continue;
            packets[count] = (struct iovec){room + count * packer->bytes, packer->bytes};
            tw_pack(packer, self->slots + slot, i, &self->planes, slot * packer->steps,
                    packets[count++].iov_base);
        }
    }
    memset(self->is_lost, 0, slots * streams);
    return count;
}

twite_status tw_play(tw_player *self) {
    const tw_packer *packer = self->packer;
    const tw_recording *recording = &packer->recording;
    double slot_seconds = (double)packer->steps / recording->rate / self->speed;
    double cached = (double)BATCH_BYTES / (double)(packer->bytes * packer->slot_packets);
    size_t slots = tw_round_up((size_t)fmax(fmin(cached, batch_seconds / slot_seconds), 1),
                               tw_max(tw_divide_up(self->wire->reorder, packer->slot_packets), 1));
    size_t pitch = slots * packer->steps * packer->sample_bytes;
    size_t channels = recording->coarse_channels;
    self->planes =
        (twite_planes){.channels = channels,
                       tw_arena_array(&self->arena, recording->streams * channels, pitch),
                       channels * pitch,
                       pitch,
                       lose,
                       self,
                       lose_channel};
    self->is_lost = tw_arena_array(&self->arena, slots, recording->streams);
    char *room = tw_arena_array(&self->arena, slots * packer->slot_packets, packer->bytes);
    struct iovec *packets =
        tw_arena_array(&self->arena, 2 * slots * packer->slot_packets, sizeof *packets);
    if (self->arena.failed)
        return TWITE_ERROR_MEMORY;
    tw_reader_pass(self->reader, packer->unsent_steps);
    uint64_t total = tw_lesser(self->most_steps, self->loops ? UINT64_MAX : self->reader->steps);
    double started = tw_clock();
    for (double reported = 0; !tw_cancelled();) {
        TW_TRY(fill(self, tw_at_most(slots * packer->steps,
                                     self->most_steps - self->slots * packer->steps)));
        size_t whole = self->filled / packer->steps;
        self->unsent_steps += self->filled % packer->steps;
        if (whole == 0)
            break;
        double from = started + (double)self->slots * slot_seconds;
        TW_TRY(tw_wire_send(self->wire, packets, pack_batch(self, whole, room, packets), from,
                            from + (double)whole * slot_seconds));
        self->slots += whole;
        self->seconds = tw_clock() - started;
        tw_report_if_due(self->observer, &reported,
                         (tw_progress){self->slots * packer->steps, total == UINT64_MAX ? 0 : total,
                                       self->seconds, .rate = recording->rate});
    }
    return TWITE_OK;
}
