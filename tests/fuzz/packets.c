/* Gives the input to a live source of the format PACKETS, as datagrams. The first byte has the
 * flags. Each datagram then has a byte for its delay and the drops before it, and a byte for its
 * size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/integer.h"
#include "fetching.h"
#include "fuzzing.h"
#include "io/read/live/live.h"
#include "io/read/live/packet_format.h"

enum { DROPPED = 100, MOST_HORIZON_SLOTS = 4096 };

typedef struct script {
    const uint8_t *next, *end;
    double start, seconds;
    uint64_t datagrams, drops;
} script;

static twite_status receive(void *context, char *room, size_t room_bytes, size_t *used) {
    static const double delays[] = {0, 1e-3, 0.6, 30};
    script *self = context;
    for (*used = 0; self->end - self->next >= 2 && room_bytes - *used >= TW_MESSAGE_ROOM;) {
        unsigned flags = *self->next++;
        size_t bytes = *self->next++;
        bytes = tw_min(bytes, (size_t)(self->end - self->next));
        self->seconds += delays[flags & 3];
        tw_message *message =
            tw_message_put(room + *used, bytes, bytes, self->start + self->seconds);
        memcpy(message + 1, self->next, bytes);
        self->drops += message->drops.by_kernel = flags & 4 ? DROPPED : 0;
        self->datagrams++;
        self->next += bytes;
        *used += message->span;
    }
    return *used > 0 ? TWITE_OK : TWITE_ERROR_STOPPED;
}

static void close_script(void *context) {
    (void)context;
}

/* However the times are forged, each time axis is at most a few seconds ahead of the clock, beside
 * what its packets and drops allow. */
static void read_all(tw_reader *reader, const script *played, uint64_t most) {
    const tw_recording *recording = &reader->recording;
    if (recording->coarse_channels > TWITE_SPECTROMETER_MAX_INPUTS / recording->streams)
        return;
    double steps = 0;
    double axes = 1;
    for (tw_stretch stretch = {0}; !stretch.ended;) {
        REQUIRE(tw_reader_next(reader, stretch.lost ? UINT64_MAX : most, &stretch) == TWITE_OK);
        if (stretch.count > 0 && !stretch.lost)
            REQUIRE(fetch_end(reader, &stretch) == TWITE_OK);
        steps += (double)stretch.count;
        axes += stretch.retuned;
    }
    double slot_rate = recording->rate / (double)reader->file.packet_steps;
    REQUIRE(steps / (double)reader->file.packet_steps <=
            axes * (2 * fmax(2 * slot_rate, MOST_HORIZON_SLOTS) + 1) +
                1.01 * played->seconds * slot_rate +
                (double)(8 * played->datagrams + played->drops));
    twite_packet_counts counts = tw_live_counts(reader->file.live);
    REQUIRE(counts.received + counts.late + counts.repeated + counts.malformed <=
            played->datagrams);
}

/* The sanitizer cannot tell where a datagram ends in the ring, so each is also parsed alone. */
static void parse_alone(const tw_radio_file *opened, script played) {
    static _Alignas(tw_message) char room[TW_MESSAGE_ROOM];
    for (size_t used = 0; receive(&played, room, sizeof room, &used) == TWITE_OK;) {
        size_t size = ((tw_message *)room)->bytes;
        char *copy = malloc(tw_max(size, 1));
        REQUIRE(copy);
        tw_datagram datagram = {memcpy(copy, room + sizeof(tw_message), size), size, .arrival = 0};
        PACKETS.signature(datagram);
        tw_packet packet =
            opened ? PACKETS.parse(opened, datagram) : (tw_packet){.kind = TW_PACKET_MALFORMED};
        if (packet.kind == TW_PACKET_WANTED) {
            const tw_recording *recording = &opened->recording;
            uint64_t bits =
                opened->packet_steps * recording->coarse_channels * recording->dtype->bits;
            REQUIRE(packet.stream < opened->selected.count && packet.bytes >= copy &&
                    (size_t)(packet.bytes - copy) + bits / 8 <= size);
        }
        free(copy);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const dtypes[] = {"ri8", "ri10", "ci4", "ci16_be"};
    static tw_notes notes;
    static tw_reader reader;
    if (size < 1)
        return 0;
    unsigned flags = data[0];
    script played = {data + 1, data + size, tw_clock() + 1, .seconds = 0};
    tw_reader_request request = {
        (const char *const[]){"udp://fuzzer:1"}, 1,
        .reading = {
            PACKETS.name, .trusts_dtype = flags & 1, .select = {flags >> 1 & 1, {1}},
            .live = {.ring_bytes = TW_LEAST_RING_BYTES,
                     .counter.bytes = flags & 4 ? 2 : 8,
                     .transport = &(tw_transport){receive, close_script, .context = &played}}}};
    tw_recording *given = &request.reading.given;
    bool is_vdif = strcmp(PACKETS.name, "vdif") == 0;
    if (!is_vdif || flags & 8)
        TW_OFFER(given, rate, 1024000, "--rate");
    if (!is_vdif && (flags & 8 || strcmp(PACKETS.name, "counted") == 0))
        TW_OFFER(given, dtype, tw_any_dtype_named(dtypes[flags >> 4 & 3]), "--dtype");
    if (!is_vdif && flags & 64)
        TW_OFFER(given, streams, 2, "--pols");
    notes.count = 0;
    script again = played;
    bool is_open = tw_reader_open(&reader, &request, &notes) == TWITE_OK &&
                   tw_reader_check_supported(&reader) == TWITE_OK;
    if (is_open)
        read_all(&reader, &played, flags & 128 ? 1001 : 1 << 20);
    parse_alone(is_open ? &reader.file : NULL, again);
    tw_reader_close(&reader);
    return 0;
}
