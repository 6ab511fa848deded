/* Packets of a counter and samples, as CASPER boards and GNU Radio send them. There is no standard,
 * so flags give the layout. Polarisations are interleaved sample by sample. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/capture/radios.h"
#include "io/read/live/survey.h"
#include "io/read/packet_times.h"
#include "io/read/sample_check.h"

enum { SURVEYED_PACKETS = 256 };

typedef struct counted {
    tw_packed packed;
    tw_counter_field counter;
    size_t datagram_bytes, header_bytes;
} counted;

static uint64_t signature(tw_datagram datagram) {
    return datagram.size;
}

static uint64_t read_counter(tw_counter_field field, const char *datagram) {
    uint64_t value = tw_read_big_endian(datagram + field.offset, field.bytes);
    return field.order == TW_HIGH_BYTE_FIRST ? value
                                             : __builtin_bswap64(value) >> (64 - 8 * field.bytes);
}

static twite_status lay_out(tw_radio_file *file, counted own, size_t trailer_bytes,
                            tw_packet_layout *layout) {
    tw_recording *recording = &file->recording;
    tw_recording_complete(recording);
    TW_TRY(tw_radio_select(file));
    own.packed =
        tw_packed_layout(file->isa, recording->dtype, (tw_bit_coding){0}, recording->streams);
    size_t bytes =
        own.datagram_bytes - tw_min(own.header_bytes + trailer_bytes, own.datagram_bytes);
    if (bytes == 0 || 8 * bytes % own.packed.step_bits != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: its datagrams of %zu bytes leave %zu for samples, which is no whole "
                       "number of them; check `header_bytes`, `trailer_bytes`, `dtype` and `pols`",
                       file->input.name, own.datagram_bytes, bytes);
    file->packet_steps = 8 * bytes / own.packed.step_bits;
    *layout = (tw_packet_layout){bytes, 1, 1, 8 * (unsigned)own.counter.bytes};
    counted *self = file->state = tw_arena_array(&file->arena, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    *self = own;
    return TWITE_OK;
}

twite_status tw_open_radio_blocks(tw_radio_file *file, tw_packet_layout *layout) {
    size_t block_bytes = 2 * TW_BLOCK_STEPS * file->recording.dtype->bits / 8;
    return lay_out(file,
                   (counted){.counter = {sizeof(uint64_t), 0, TW_LOW_BYTE_FIRST},
                             sizeof(uint64_t) + block_bytes,
                             sizeof(uint64_t)},
                   0, layout);
}

/* Counters count packets, samples or bytes. Any other rise may be packets that go elsewhere. */
static bool is_step(const tw_radio_file *file, const tw_packet_layout *layout, uint64_t rise) {
    uint64_t given = file->reading->live.counter_step;
    return given ? rise >= given && rise % given == 0 && rise / given <= SURVEYED_PACKETS / 4
                 : rise == 1 || rise == file->packet_steps || rise == layout->bytes;
}

typedef struct counting {
    tw_counter_field field;
    uint64_t rise;
    int64_t leap; /* The usual distance from one packet's count to that of the next to come. */
} counting;

static counting try_counter(tw_counter_field field, const char *const *packets, size_t count) {
    uint64_t ticks[SURVEYED_PACKETS];
    int64_t leaps[SURVEYED_PACKETS];
    for (size_t i = 0; i < count; i++) {
        ticks[i] = read_counter(field, packets[i]);
        uint64_t before = ticks[i - (i > 0)];
        leaps[i] = (int64_t)tw_lesser(tw_lesser(ticks[i] - before, before - ticks[i]), INT64_MAX);
    }
    return (counting){field, tw_usual_rise(ticks, count),
                      count > 1 ? tw_median_time(leaps + 1, count - 1) : 0};
}

/* The right byte order has a rise that makes sense. If both or neither do, it leaps less. */
static twite_status find_counting(const tw_radio_file *file, const char *const *packets,
                                  size_t count, tw_packet_layout *layout) {
    counted *self = file->state;
    size_t bytes = self->counter.bytes;
    size_t offset = self->counter.offset;
    counting low =
        try_counter((tw_counter_field){bytes, offset, TW_LOW_BYTE_FIRST}, packets, count);
    counting high =
        try_counter((tw_counter_field){bytes, offset, TW_HIGH_BYTE_FIRST}, packets, count);
    bool low_steps = is_step(file, layout, low.rise);
    bool is_low = self->counter.order != TW_ORDER_UNSAID ? self->counter.order == TW_LOW_BYTE_FIRST
                  : low_steps != is_step(file, layout, high.rise) ? low_steps
                                                                  : low.leap < high.leap;
    self->counter = (is_low ? low : high).field;
    uint64_t rise = (is_low ? low : high).rise;
    size_t alike = 0;
    for (size_t i = 1; i < count; i++)
        alike += memcmp(packets[i] + offset, packets[i - 1] + offset, bytes) == 0 &&
                 memcmp(packets[i], packets[i - 1], self->datagram_bytes) != 0;
    if (rise == 0 || 4 * alike > count)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: different packets share a count; check `counter`, or send each antenna "
                       "or band to a port of its own",
                       file->input.name);
    if (!is_step(file, layout, rise))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: its counter rises by %" PRIu64
            " from packet to packet; check `counter`, and give `counter_step` if that is "
            "right",
            file->input.name, rise);
    layout->slot_ticks = file->reading->live.counter_step ? file->reading->live.counter_step : rise;
    return TWITE_OK;
}

static twite_status check_samples(tw_radio_file *file, const char *const *packets, size_t count,
                                  size_t payload_bytes) {
    const counted *self = file->state;
    char *samples = tw_arena_array(&file->arena, TW_CHECKED_BYTES, 1);
    if (!samples)
        return TWITE_ERROR_MEMORY;
    size_t bytes = 0;
    for (size_t i = 0; i < count && bytes + payload_bytes <= TW_CHECKED_BYTES; i++) {
        memcpy(samples + bytes, packets[i] + self->header_bytes, payload_bytes);
        bytes += payload_bytes;
    }
    if (!file->recording.dtype->is_packed)
        tw_check_dtype(file, samples, bytes);
    return TWITE_OK;
}

static twite_status open_packets(tw_radio_file *file, tw_survey *survey, tw_packet_layout *layout) {
    const tw_live_options *options = &file->reading->live;
    tw_counter_field counter = options->counter;
    counter.bytes = counter.bytes ? counter.bytes : sizeof(uint64_t);
    size_t counter_end = counter.offset + counter.bytes;
    counted own = {.counter = counter,
                   survey->model.size,
                   options->header_bytes ? options->header_bytes : counter_end};
    if (own.header_bytes < counter_end)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "the `counter` ends at byte %zu, past `header_bytes`",
                       counter_end);
    TW_TRY(lay_out(file, own, options->trailer_bytes, layout));
    const char *packets[SURVEYED_PACKETS];
    size_t count = 0;
    tw_cursor cursor = survey->first;
    for (tw_datagram each; count < SURVEYED_PACKETS && tw_survey_next(survey, &cursor, &each);)
        packets[count++] = each.bytes;
    TW_TRY(find_counting(file, packets, count, layout));
    return check_samples(file, packets, count, layout->bytes);
}

/* GNU Radio ends its stream with empty datagrams. */
static tw_packet parse(const tw_radio_file *file, tw_datagram datagram) {
    const counted *self = file->state;
    if (datagram.size != self->datagram_bytes)
        return (tw_packet){.kind = datagram.size ? TW_PACKET_MALFORMED : TW_PACKET_HARMLESS};
    return (tw_packet){TW_PACKET_WANTED, read_counter(self->counter, datagram.bytes), 0,
                       datagram.bytes + self->header_bytes};
}

static void unpack(const tw_radio_file *file, const char *packet, size_t first,
                   const tw_plane_part *part) {
    for (tw_plane_part own = *part; own.stream < file->selected.count; own.stream++) {
        own.first_input = file->selected.ids[own.stream];
        tw_packed_unpack(&((const counted *)file->state)->packed, packet, first, &own);
    }
}

const tw_packet_format tw_counted_packets = {"counted", signature, open_packets, parse,
                                             unpack,    NULL,      .check = NULL};
