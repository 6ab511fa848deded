/* VDIF over UDP: a packet in each datagram, bare or behind VTP's counter. The reader of files takes
 * the first ones as a pipe, so a stream means just what a file of it would. */
#include "core/error.h"
#include "core/integer.h"
#include "io/read/live/survey.h"
#include "io/read/vdif/file.h"

enum { VTP_BYTES = 8 };

/* Long enough to see a second end, which tells the rate. */
static const double counting_seconds = 1.5;

typedef struct packet_pipe {
    const tw_survey *survey;
    size_t prefix;
    tw_cursor cursor;
    tw_datagram rest; /* Of the packet that is being read. */
} packet_pipe;

static bool has_packet_at(tw_datagram datagram, size_t prefix) {
    if (datagram.size < prefix + TW_VDIF_HEADER_BYTES)
        return false;
    tw_vdif_header header = tw_vdif_header_at(datagram.bytes + prefix);
    return tw_vdif_is_plausible(header) && tw_vdif_packet_bytes(header) == datagram.size - prefix;
}

static size_t prefix_of(tw_datagram datagram) {
    return has_packet_at(datagram, 0) ? 0 : VTP_BYTES;
}

/* The word that states the rate, or 0 for a header that has none. */
static uint32_t rate_word_of(const char *packet) {
    uint32_t word = tw_vdif_extension_at(packet).version_and_rate;
    return word >> 24 == 1 || word >> 24 == 3 ? word : 0;
}

/* The fields that tw_vdif_is_like() compares, the prefix and the rate. */
static uint64_t signature(tw_datagram datagram) {
    size_t prefix = prefix_of(datagram);
    if (!has_packet_at(datagram, prefix))
        return 0;
    tw_vdif_header header = tw_vdif_header_at(datagram.bytes + prefix);
    return ((uint64_t)header.words[2] << 32 | header.words[3] >> 26 << 26 |
            tw_vdif_header_bytes(header) | prefix) ^
           (uint64_t)rate_word_of(datagram.bytes + prefix) << 6;
}

static twite_status read_pipe(void *context, char *to, size_t most, size_t *count) {
    packet_pipe *self = context;
    tw_datagram *rest = &self->rest;
    *count = 0;
    if (rest->size == 0) {
        tw_datagram next;
        if (!tw_survey_next(self->survey, &self->cursor, &next))
            return TWITE_OK;
        *rest = (tw_datagram){next.bytes + self->prefix, next.size - self->prefix, .arrival = 0};
    }
    *count = tw_min(most, rest->size);
    memcpy(to, rest->bytes, *count);
    rest->bytes += *count;
    rest->size -= *count;
    return TWITE_OK;
}

static twite_status open_packets(tw_radio_file *file, tw_survey *survey, tw_packet_layout *layout) {
    packet_pipe pipe = {survey, prefix_of(survey->model), survey->first, .rest.size = 0};
    uint32_t rate_word = rate_word_of(survey->model.bytes + pipe.prefix);
    if (!file->recording.origins.rate && rate_word >> 24 != 3)
        survey->seconds = counting_seconds;
    const char *name = file->input.name;
    tw_input_decode(&file->input, (tw_input_decoder){read_pipe, NULL, &pipe}, 0);
    twite_status status = tw_vdif_format.open(file);
    tw_input_close(&file->input);
    file->input = (tw_input_file){name, .descriptor = -1};
    TW_TRY(status);
    tw_vdif *vdif = file->state;
    vdif->prefix_bytes = pipe.prefix;
    vdif->rate_word = rate_word;
    *layout = (tw_packet_layout){vdif->packet_bytes, vdif->threads, 1, 64};
    return vdif->whole_rate || file->unsupported[0] ? TWITE_OK : tw_vdif_refuse_stamp(file, 0);
}

static tw_packet parse(const tw_radio_file *file, tw_datagram datagram) {
    tw_vdif *vdif = file->state;
    if (datagram.size != vdif->prefix_bytes + vdif->packet_bytes)
        return (tw_packet){.kind = TW_PACKET_MALFORMED};
    const char *bytes = datagram.bytes + vdif->prefix_bytes;
    tw_vdif_header header = tw_vdif_header_at(bytes);
    if (tw_vdif_is_flagged(header))
        return (tw_packet){.kind = TW_PACKET_UNWANTED};
    int64_t stamp = tw_vdif_stamp(vdif, header);
    size_t thread = tw_vdif_thread(header);
    if (!tw_vdif_is_like(header, vdif->model) || rate_word_of(bytes) != vdif->rate_word ||
        !tw_vdif_has_slot(vdif, stamp))
        return (tw_packet){.kind = TW_PACKET_MALFORMED};
    if (vdif->places[thread] < 0)
        return (tw_packet){.kind = file->reading->select.count ? TW_PACKET_UNWANTED
                                                               : TW_PACKET_MALFORMED};
    tw_vdif_weigh_stamp(vdif, stamp);
    return (tw_packet){TW_PACKET_WANTED, (uint64_t)tw_vdif_slot(vdif, stamp),
                       (size_t)vdif->places[thread], bytes};
}

static const char *date(const tw_radio_file *file, uint64_t tick, tw_utc *time) {
    return tw_vdif_date(file, (int64_t)tick, time);
}

const tw_packet_format tw_vdif_packets = {"vdif",         signature, open_packets,      parse,
                                          tw_vdif_unpack, date,      tw_vdif_check_rate};
