/* A KiwiSDR's packets. Their times show those that the network lost. */
#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "formats/radio/wav_chunks.h"

enum { NO_SOLUTION = 255, WEEK_SECONDS = 604800, SEARCHED_BYTES = 1 << 20 };

/* A longer jump is the clock being set. */
enum { LONGEST_GAP_PACKETS = 10000 };

static const char mark[] = "kiwi\x0a\0\0";

typedef struct __attribute__((packed)) header {
    tw_wav_chunk time_chunk;
    uint8_t solution_age, unused;
    uint32_t week_seconds, nanoseconds;
    tw_wav_chunk data_chunk;
} header;

_Static_assert(sizeof(header) == TW_KIWI_HEADER_BYTES, "the header has no padding");

/* NaN if the receiver had no time. */
static double time_of(header packet) {
    bool is_set =
        packet.solution_age != NO_SOLUTION && packet.week_seconds + packet.nanoseconds > 0;
    return is_set ? packet.week_seconds + 1e-9 * packet.nanoseconds : (double)NAN;
}

static double seconds_between(double from, double to) {
    return remainder(to - from, WEEK_SECONDS);
}

/* `*packet` is all zeros if none is there. */
static twite_status read_header(tw_input_file *input, const tw_kiwi_walk *self, uint64_t offset,
                                header *packet, tw_arrival *found) {
    *packet = (header){0};
    TW_TRY(tw_input_reach(input, offset + sizeof *packet, false, found));
    if (*found == TW_HERE)
        TW_TRY(tw_input_read_at(input, offset, sizeof *packet, packet));
    if (memcmp(packet, mark, sizeof mark) != 0 || !tw_wav_chunk_is(packet->data_chunk, "data") ||
        packet->data_chunk.bytes != self->data_bytes)
        *packet = (header){0};
    return TWITE_OK;
}

/* Returns whether the packet has a place, which is then the next slot. `later` is the time of the
 * packet after it. */
static bool place(const tw_radio_file *file, tw_kiwi_walk *self, double time, double later) {
    double nominal = (double)self->data_bytes / (double)tw_recording_step_bytes(&file->recording) /
                     file->recording.rate;
    bool is_confirmed = fabs(seconds_between(time, later) / nominal - 1) < 2e-3;
    double packets = seconds_between(self->anchor_time, time) / self->packet_seconds;
    double ahead = (double)self->anchor_slot + round(packets) - (double)self->next_slot;
    bool keeps_step = fabs(packets - round(packets)) < 2e-3 + 1e-5 * fabs(packets) &&
                      fabs(ahead) < LONGEST_GAP_PACKETS;
    if (keeps_step && ahead == 0)
        self->has_slipped = false;
    /* A repeat, or a time that nothing bears out. */
    if (is_confirmed ? keeps_step && ahead < 0 : self->has_slipped || (keeps_step && ahead != 0))
        return false;
    if (!is_confirmed)
        return true;
    self->next_slot += keeps_step ? (uint64_t)ahead : 0;
    self->has_slipped = self->has_slipped && !keeps_step;
    self->anchor_slot = self->next_slot;
    self->anchor_time = time;
    self->packet_seconds = seconds_between(time, later);
    return !self->has_slipped;
}

/* Moves to the next header after the packet's start. One that keeps step with it shows it whole. */
static twite_status pass_damage(tw_radio_file *file, tw_kiwi_walk *self, bool *is_whole,
                                tw_arrival *found) {
    tw_input_file *input = &file->input;
    uint64_t start = self->next_packet;
    uint64_t end = start + SEARCHED_BYTES;
    uint64_t next = 0;
    TW_TRY(tw_input_reach(input, end, false, found));
    TW_TRY(tw_input_find(input, start + 1, end, mark, sizeof mark, &next));
    if (next == end && *found == TW_AWAITED)
        return TWITE_OK;
    next = next == end && *found == TW_ABSENT ? tw_input_known_end(input) : next;
    *found = TW_HERE;
    if (self->packet_seconds == 0 && next < tw_input_known_end(input))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is damaged after byte %" PRIu64
                       ", before any GNSS time that could place the rest; copy it again",
                       input->name, start);
    tw_note(file->notes, "%s: some of its packets are damaged; they count as lost", input->name);
    *is_whole = (next - start) % (sizeof(header) + self->data_bytes) == 0;
    self->next_packet = next;
    return TWITE_OK;
}

twite_status tw_kiwi_find_run(tw_radio_file *file, tw_interleaved *layout, tw_run *run,
                              tw_arrival *found) {
    tw_kiwi_walk *self = layout->finder_state;
    tw_input_file *input = &file->input;
    uint64_t start = self->next_packet;
    uint64_t end = start + sizeof(header) + self->data_bytes;
    header own;
    header next;
    TW_TRY(read_header(input, self, start, &own, found));
    if (*found != TW_HERE)
        return TWITE_OK;
    TW_TRY(read_header(input, self, end, &next, found));
    if (*found == TW_AWAITED)
        return TWITE_OK;
    bool is_whole = own.data_chunk.bytes > 0;
    bool is_followed = is_whole && (next.data_chunk.bytes > 0 || tw_input_known_end(input) == end);
    if (is_followed) {
        self->next_packet = end;
    } else {
        bool keeps_step = false;
        TW_TRY(pass_damage(file, self, &keeps_step, found));
        if (*found == TW_AWAITED)
            return TWITE_OK;
        is_whole = is_whole && keeps_step;
    }
    *found = TW_HERE;
    uint64_t steps = self->data_bytes / tw_recording_step_bytes(&file->recording);
    bool is_placed = is_whole && place(file, self, time_of(own), time_of(next));
    self->has_slipped = self->has_slipped || !is_followed;
    *run = (tw_run){self->next_slot * steps, is_placed ? steps : 0,
                    is_placed ? start + sizeof own : self->next_packet};
    self->next_slot += is_placed;
    return TWITE_OK;
}
