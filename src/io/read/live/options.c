#include "io/read/live/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/text/number.h"
#include "io/text/text.h"

static twite_status parse_ring(const char *text, void *field) {
    double bytes = 0;
    if (!tw_parse_amount(text, "B", &bytes) || bytes < (double)TW_LEAST_RING_BYTES ||
        bytes > fmin(0x1p40, (double)(SIZE_MAX / 2)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "a size from 64Mi to 1024Gi bytes");
    *(size_t *)field = (size_t)bytes;
    return TWITE_OK;
}

static twite_status parse_gain(const char *text, void *field) {
    struct tw_given_gain *gain = field;
    gain->is_given = true;
    if (tw_parse_decimal(text, &gain->decibels) && fabs(gain->decibels) <= 200)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a gain in dB, such as 40.2");
}

static twite_status parse_sync_time(const char *text, void *field) {
    double seconds = 0;
    if (tw_utc_parse(text, field) ||
        (tw_parse_decimal(text, &seconds) && seconds >= 0 && tw_utc_from_unix(seconds, field)))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "an ISO 8601 time, or the seconds since 1970");
}

static twite_status parse_header(const char *text, void *field) {
    return tw_parse_size(text, 2, TW_MOST_MESSAGE_BYTES, field);
}

static twite_status parse_trailer(const char *text, void *field) {
    return tw_parse_size(text, 0, TW_MOST_MESSAGE_BYTES, field);
}

static twite_status parse_step(const char *text, void *field) {
    return tw_parse_in_range(text, 1, UINT32_MAX, field);
}

static twite_status parse_counter(const char *text, void *field) {
    tw_counter_field *counter = field;
    char type[32];
    snprintf(type, sizeof type, "%s", text);
    char *offset = type;
    strsep(&offset, "@");
    char *order = type;
    strsep(&order, "_");
    int width = tw_find_word((const char *const[]){"u16", "u32", "u48", "u64", NULL}, type);
    int endian = order ? tw_find_word((const char *const[]){"le", "be", NULL}, order) : -1;
    *counter = (tw_counter_field){2 * (size_t)(width + 1),
                                  .order = (tw_byte_order)(TW_LOW_BYTE_FIRST + endian)};
    if (width >= 0 && (!order || endian >= 0) &&
        (!offset || tw_parse_size(offset, 0, TW_MOST_MESSAGE_BYTES, &counter->offset) == TWITE_OK))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "u16, u32, u48 or u64, then perhaps _le or _be, and @ with its first byte, as "
                   "u32_be@4");
}

#define FIELD(name) offsetof(tw_live_options, name)

const tw_option tw_live_option_table[] = {
    {"timeout", "SECONDS", tw_parse_long_duration, FIELD(timeout),
     .help = "end once no samples have come for so long"},
    {"ring", "BYTES", parse_ring, FIELD(ring_bytes),
     .help = "the most that waits to be computed (default:\n256Mi, or up to 2 s of fast packets)"},
    {"interface", "NAME", tw_parse_text, FIELD(interface), .help = "for multicast, as eth1"},
    {"rf-gain", "DB", parse_gain, FIELD(gain), .help = "of an SDR, which --freq and --rate tune"},
    {"sync-time", "TIME", parse_sync_time, FIELD(sync_time),
     .help = "spead: when the digitiser's timestamp was 0"},
    {"header-bytes", "N", parse_header, FIELD(header_bytes),
     .help = "counted: before the samples (default: to the\ncounter's end)"},
    {"trailer-bytes", "N", parse_trailer, FIELD(trailer_bytes), .help = "counted: after them"},
    {"counter", "TYPE[@BYTE]", parse_counter, FIELD(counter),
     .help = "counted: as u32_be@4 (default u64 at byte 0, in\nthe byte order that counts)"},
    {"counter-step", "N", parse_step, FIELD(counter_step),
     .help = "counted: its rise from one packet to the next"},
    {0}};
