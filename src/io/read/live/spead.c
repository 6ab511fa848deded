/* SPEAD, as MeerKAT's digitisers send it: each heap is one packet, with real samples of one
 * polarisation. */
#include "io/read/live/spead.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/live/survey.h"

enum { SURVEYED_HEAPS = 512 };

#define ABSENT UINT64_MAX

typedef struct heap {
    tw_packet_kind kind;
    unsigned address_bits;
    bool is_split; /* Over several packets. */
    uint64_t timestamp;
    size_t polarisation;
    const char *samples;
    size_t sample_bytes;
} heap;

typedef struct spead {
    tw_packed packed;
    uint64_t signature;
    int places[TW_MOST_POLS]; /* Of each polarisation among the planes, or -1. */
} spead;

typedef struct item {
    bool is_immediate;
    uint64_t id, value;
} item;

static item item_at(const char *packet, size_t index, unsigned address_bits) {
    uint64_t word = tw_read_big_endian(packet + (1 + index) * TW_SPEAD_WORD_BYTES, sizeof word);
    return (item){word >> 63, word << 1 >> 1 >> address_bits,
                  word & (((uint64_t)1 << address_bits) - 1)};
}

/* An addressed item ends where the next one starts. */
static uint64_t end_of_item(const char *packet, size_t items, unsigned address_bits,
                            uint64_t offset, uint64_t end) {
    for (size_t i = 0; i < items; i++) {
        item other = item_at(packet, i, address_bits);
        end = !other.is_immediate && other.value > offset && other.value < end ? other.value : end;
    }
    return end;
}

static heap read_heap(tw_datagram datagram) {
    const char *bytes = datagram.bytes;
    heap found = {TW_PACKET_MALFORMED, .timestamp = ABSENT};
    if (datagram.size < TW_SPEAD_WORD_BYTES || tw_read_big_endian(bytes, 2) != TW_SPEAD_MAGIC ||
        bytes[2] < 1 || bytes[3] < 1 || bytes[2] + bytes[3] != TW_SPEAD_WORD_BYTES)
        return found;
    found.address_bits = 8 * (unsigned)bytes[3];
    size_t items = (size_t)tw_read_big_endian(bytes + 6, 2);
    size_t header_bytes = (1 + items) * TW_SPEAD_WORD_BYTES;
    if (header_bytes > datagram.size)
        return found;
    uint64_t basics[] = {ABSENT, ABSENT, ABSENT, ABSENT, ABSENT}; /* By id. */
    uint64_t start = ABSENT;
    for (size_t i = 0; i < items; i++) {
        item each = item_at(bytes, i, found.address_bits);
        if (!each.is_immediate)
            start = each.id == TW_SPEAD_SAMPLES ? each.value : start;
        else if (each.id < TW_COUNT(basics))
            basics[each.id] = each.value;
        else if (each.id == TW_SPEAD_TIMESTAMP)
            found.timestamp = each.value;
        else if (each.id == TW_SPEAD_DIGITISER)
            found.polarisation = each.value & 1;
    }
    uint64_t offset = basics[TW_SPEAD_HEAP_OFFSET];
    uint64_t payload = basics[TW_SPEAD_PAYLOAD_BYTES];
    if (basics[TW_SPEAD_HEAP_COUNTER] == ABSENT || offset == ABSENT ||
        payload > datagram.size - header_bytes || offset + payload > basics[TW_SPEAD_HEAP_SIZE])
        return found;
    uint64_t size = basics[TW_SPEAD_HEAP_SIZE] == ABSENT ? payload : basics[TW_SPEAD_HEAP_SIZE];
    if (start == ABSENT)
        return (heap){TW_PACKET_HARMLESS, .timestamp = ABSENT};
    if (found.timestamp == ABSENT || start >= size)
        return found;
    found.kind = TW_PACKET_WANTED;
    found.is_split = offset > 0 || payload < size;
    found.samples = found.is_split ? NULL : bytes + header_bytes + start;
    found.sample_bytes =
        (size_t)(end_of_item(bytes, items, found.address_bits, start, size) - start);
    return found;
}

static uint64_t signature_of(heap own) {
    return own.kind == TW_PACKET_WANTED
               ? (uint64_t)own.sample_bytes << 8 | own.address_bits | own.is_split
               : 0;
}

static uint64_t signature(tw_datagram datagram) {
    return signature_of(read_heap(datagram));
}

/* A timestamp counts samples, so its rise tells how many bits each has. */
static twite_status find_dtype(tw_radio_file *file, size_t bytes, uint64_t rise) {
    tw_recording *recording = &file->recording;
    size_t bits = rise > 0 && 8 * bytes % rise == 0 ? (size_t)(8 * bytes / rise) : 0;
    char name[32];
    snprintf(name, sizeof name, bits == 16 ? "ri%zu_be" : "ri%zu", bits);
    const tw_dtype *implied = bits <= 16 ? tw_any_dtype_named(name) : NULL;
    if (implied && !recording->dtype && rise != TW_SPEAD_HEAP_STEPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its heaps are %" PRIu64 " samples apart, and a digitiser's %d; if they "
                       "go to several multicast groups, join all of them, and otherwise give "
                       "`dtype=%s`",
                       file->input.name, rise, TW_SPEAD_HEAP_STEPS, name);
    TW_OFFER(recording, dtype, implied, implied ? "rise of the timestamps" : NULL);
    const tw_dtype *dtype = recording->dtype;
    if (dtype && (dtype == implied || file->reading->trusts_dtype) &&
        8 * bytes % (dtype->bits << dtype->complex_samples) == 0)
        return TWITE_OK;
    if (implied && dtype)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its heaps of %zu bytes are %" PRIu64
                       " samples apart, so they are %s and not %s, or some go to other multicast "
                       "groups; correct `dtype`, join those, or give `trust_dtype`",
                       file->input.name, bytes, rise, name, dtype->name);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its heaps of %zu bytes are %" PRIu64
                   " samples apart, which fits no sample type; if they go to several multicast "
                   "groups, join all of them, as 239.0.0.0+7",
                   file->input.name, bytes, rise);
}

static twite_status choose_streams(tw_radio_file *file, const size_t heaps[TW_MOST_POLS]) {
    enum { RARITY = 20 };
    spead *self = file->state;
    tw_recording *recording = &file->recording;
    bool wants_both = recording->origins.streams && recording->streams == TW_MOST_POLS;
    for (size_t id = 0; id < TW_MOST_POLS; id++) {
        if (wants_both || RARITY * heaps[id] > heaps[1 - id])
            file->streams.ids[file->streams.count++] = (uint16_t)id;
        self->places[id] = -1;
    }
    if (recording->origins.streams && recording->streams < file->streams.count)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has two polarisations; for one, give `select`",
                       file->input.name);
    TW_OFFER(recording, streams, file->streams.count, "digitiser ids");
    tw_recording_complete(recording);
    TW_TRY(tw_radio_select(file));
    for (size_t i = 0; i < file->selected.count; i++)
        self->places[file->streams.ids[file->selected.ids[i]]] = (int)i;
    file->loses_streams = file->selected.count > 1;
    return TWITE_OK;
}

static twite_status open_packets(tw_radio_file *file, tw_survey *survey, tw_packet_layout *layout) {
    spead *self = file->state = tw_arena_array(&file->arena, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    heap model = read_heap(survey->model);
    if (model.is_split)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: its heaps of %zu bytes are split over several packets; have the sender "
                       "put each in one, as a digitiser does",
                       file->input.name, model.sample_bytes);
    uint64_t ticks[SURVEYED_HEAPS];
    size_t heaps[TW_MOST_POLS] = {0, 0};
    size_t count = 0;
    tw_cursor cursor = survey->first;
    for (tw_datagram each; count < SURVEYED_HEAPS && tw_survey_next(survey, &cursor, &each);) {
        heap own = read_heap(each);
        ticks[count++] = own.timestamp;
        heaps[own.polarisation]++;
    }
    TW_TRY(find_dtype(file, model.sample_bytes, tw_usual_rise(ticks, count)));
    TW_TRY(choose_streams(file, heaps));
    self->signature = survey->signature;
    self->packed = tw_packed_layout(file->isa, file->recording.dtype, (tw_bit_coding){0}, 1);
    file->packet_steps = 8 * model.sample_bytes / self->packed.step_bits;
    *layout = (tw_packet_layout){model.sample_bytes, file->streams.count, file->packet_steps,
                                 model.address_bits};
    return TWITE_OK;
}

static tw_packet parse(const tw_radio_file *file, tw_datagram datagram) {
    const spead *self = file->state;
    heap own = read_heap(datagram);
    if (own.kind != TW_PACKET_WANTED)
        return (tw_packet){.kind = own.kind};
    int place = self->places[own.polarisation];
    if (signature_of(own) != self->signature || (place < 0 && file->streams.count == 1))
        return (tw_packet){.kind = TW_PACKET_MALFORMED};
    return (tw_packet){place < 0 ? TW_PACKET_UNWANTED : TW_PACKET_WANTED, own.timestamp,
                       (size_t)place, own.samples};
}

static void unpack(const tw_radio_file *file, const char *packet, size_t first,
                   const tw_plane_part *part) {
    tw_packed_unpack(&((const spead *)file->state)->packed, packet, first, part);
}

static const char *date(const tw_radio_file *file, uint64_t tick, tw_utc *time) {
    *time = file->reading->live.sync_time;
    return time->day > 0 && tw_utc_add(time, (double)tick / file->recording.rate)
               ? "`sync_time`, timestamp"
               : NULL;
}

const tw_packet_format tw_spead_packets = {"spead", signature, open_packets, parse,
                                           unpack,  date,      .check = NULL};
