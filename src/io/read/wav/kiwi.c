/* A KiwiSDR's packets. Their times show those that the network lost. */
#include <inttypes.h>
#include <math.h>
#include <zlib.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/wav/chunks.h"

enum { NO_SOLUTION = 255, WEEK_SECONDS = 604800, SEARCHED_BYTES = 1 << 20 };

enum { MOST_UNCONFIRMED_PACKETS = 8, COMPARED_BYTES = 64 };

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

/* `*packet` is all zeros if none is there. The last may be short. */
static twite_status read_header(tw_input_file *input, const tw_kiwi_walk *self, uint64_t offset,
                                header *packet, tw_arrival *found) {
    *packet = (header){0};
    TW_TRY(tw_input_reach(input, offset + sizeof *packet, false, found));
    if (*found == TW_HERE)
        TW_TRY(tw_input_read_at(input, offset, sizeof *packet, packet));
    uint32_t bytes = packet->data_chunk.bytes;
    uint64_t end = offset + sizeof *packet + bytes;
    tw_arrival more = TW_HERE;
    if (*found == TW_HERE && bytes < self->data_bytes)
        TW_TRY(tw_input_reach(input, end + 1, true, &more));
    bool is_last = more == TW_ABSENT && end == tw_input_known_end(input);
    if (memcmp(packet, mark, sizeof mark) != 0 || !tw_wav_chunk_is(packet->data_chunk, "data") ||
        (bytes != self->data_bytes && !is_last))
        *packet = (header){0};
    return TWITE_OK;
}

/* Whether the file ends here, or has one of the chunks that editors append. */
static twite_status ends_at(const tw_input_file *input, uint64_t offset, bool *ends) {
    tw_wav_chunk chunk = {0};
    if (offset + sizeof chunk <= tw_input_known_end(input))
        TW_TRY(tw_input_read_at(input, offset, sizeof chunk, &chunk));
    *ends = offset == tw_input_known_end(input) || tw_wav_chunk_is(chunk, "LIST") ||
            tw_wav_chunk_is(chunk, "id3 ") || tw_wav_chunk_is(chunk, "JUNK");
    return TWITE_OK;
}

/* Whether one of the latest packets had the same time and the same first samples. */
static twite_status find_repeat(const tw_radio_file *file, tw_kiwi_walk *self, uint64_t offset,
                                header packet, bool *is_repeat) {
    Bytef bytes[sizeof packet + COMPARED_BYTES];
    size_t count = tw_min(sizeof bytes, sizeof packet + packet.data_chunk.bytes);
    TW_TRY(tw_input_read_at(&file->input, offset, count, bytes));
    uint32_t checksum = (uint32_t)crc32(0, bytes, (uInt)count);
    *is_repeat = false;
    for (size_t i = 0; i < tw_at_most(TW_COUNT(self->checksums), self->placed); i++)
        *is_repeat = *is_repeat || (self->checksums[i] == checksum && !isnan(time_of(packet)));
    if (*is_repeat)
        tw_radio_note(file, "some of its packets are repeats; they are left out");
    else
        self->checksums[self->placed % TW_COUNT(self->checksums)] = checksum;
    return TWITE_OK;
}

static bool is_whole_number(double packets) {
    return fabs(packets - round(packets)) < 0.02 + 1e-5 * fabs(packets);
}

/* Says whether the packet has a place, which is then the next step. `later` is the time of the
 * packet after it. */
static twite_status place(const tw_radio_file *file, tw_kiwi_walk *self, double time, double later,
                          bool *is_placed) {
    double steps = (double)self->data_bytes / (double)tw_recording_step_bytes(&file->recording);
    double to_next = seconds_between(time, later) / self->packet_seconds;
    bool is_confirmed = fabs(to_next - 1) < 2e-3;
    double ahead = self->has_anchor
                       ? seconds_between(self->anchor_time, time) / self->packet_seconds -
                             (double)(self->next_step - self->anchor_step) / steps
                       : (double)NAN;
    /* Damage hardly ever moves a time by just a few whole packets. */
    bool is_believed = is_confirmed || (is_whole_number(ahead) && ahead > -0.5 &&
                                        ahead < MOST_UNCONFIRMED_PACKETS && !(to_next < 0.5));
    *is_placed = is_believed || !self->has_slipped;
    if (!is_believed)
        return TWITE_OK;
    /* Less than half a packet is a correction of the clock. */
    double gap =
        fabs(ahead) >= 0.5 ? round((is_whole_number(ahead) ? round(ahead) : ahead) * steps) : 0;
    double held = (double)self->placed * steps;
    double known = (double)tw_input_known_end(&file->input) / self->data_bytes * steps;
    if (gap < 0) {
        tw_radio_note(file, "its GNSS time goes back; the samples are taken to follow on");
    } else {
        TW_TRY(tw_radio_check_gap(file, gap, (double)self->next_step + gap - held, known));
        self->next_step += (uint64_t)gap;
    }
    self->has_slipped = false;
    self->has_anchor = true;
    self->anchor_step = self->next_step;
    self->anchor_time = time;
    self->packet_seconds *= is_confirmed ? to_next : 1;
    return TWITE_OK;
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
    if (!self->has_anchor && next < tw_input_known_end(input))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is damaged after byte %" PRIu64
                       ", before any GNSS time that could place the rest; copy it again",
                       input->name, start);
    tw_radio_note(file, "some of its packets are damaged; they count as lost");
    *is_whole = (next - start) % (sizeof(header) + self->data_bytes) == 0;
    self->next_packet = next;
    return TWITE_OK;
}

twite_status tw_kiwi_find_run(tw_radio_file *file, tw_interleaved *layout, tw_step_run *run,
                              tw_arrival *found) {
    tw_kiwi_walk *self = layout->finder_state;
    tw_input_file *input = &file->input;
    uint64_t start = self->next_packet;
    header own;
    header next;
    bool is_last = false;
    TW_TRY(read_header(input, self, start, &own, found));
    if (*found == TW_HERE && own.data_chunk.bytes == 0)
        TW_TRY(ends_at(input, start, &is_last));
    *found = is_last ? TW_ABSENT : *found;
    if (*found != TW_HERE)
        return TWITE_OK;
    bool is_whole = own.data_chunk.bytes > 0;
    uint64_t end = start + sizeof own + (is_whole ? own.data_chunk.bytes : self->data_bytes);
    TW_TRY(read_header(input, self, end, &next, found));
    if (*found == TW_AWAITED)
        return TWITE_OK;
    TW_TRY(ends_at(input, end, &is_last));
    bool is_followed = is_whole && (next.data_chunk.bytes > 0 || is_last);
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
    bool is_repeat = false;
    if (is_whole)
        TW_TRY(find_repeat(file, self, start, own, &is_repeat));
    size_t step_bytes = tw_recording_step_bytes(&file->recording);
    bool is_placed = false;
    if (is_whole && !is_repeat)
        TW_TRY(place(file, self, time_of(own), time_of(next), &is_placed));
    self->has_slipped = self->has_slipped || !is_followed;
    *run = (tw_step_run){self->next_step, is_placed ? own.data_chunk.bytes / step_bytes : 0,
                         is_placed ? start + sizeof own : self->next_packet};
    self->next_step += run->steps;
    self->placed += is_placed;
    return TWITE_OK;
}
