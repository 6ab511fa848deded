#include "app/radio/reading.h"

#include <ctype.h>
#include <stdlib.h>

#include "app/cli/values.h"
#include "core/error.h"
#include "io/text/number.h"

twite_status tw_parse_order(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"tpf", "tfp", NULL}, &choice));
    *(tw_order *)field = (tw_order)(TW_ORDER_TPF + choice);
    return TWITE_OK;
}

static twite_status parse_wav(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"iq", "qi", "real", NULL}, &choice));
    *(tw_wav_channels *)field = (tw_wav_channels)(TW_WAV_IQ + choice);
    return TWITE_OK;
}

static twite_status parse_bit_order(const char *text, void *field) {
    int choice = 0;
    TW_TRY(tw_parse_choice(text, (const char *const[]){"low", "high", NULL}, &choice));
    *(tw_bit_order *)field = (tw_bit_order)(TW_BITS_LOW + choice);
    return TWITE_OK;
}

static bool take_id(const char **text, size_t *id) {
    char *end = NULL;
    *id = strtoul(*text, &end, 10);
    bool found = end > *text && isdigit((unsigned char)end[-1]) && *id < TW_MOST_STREAMS;
    for (*text = end; **text == ' ';)
        ++*text;
    return found;
}

static bool take_streams(const char *text, tw_streams *streams) {
    for (streams->count = 0;; text++) {
        size_t first = 0;
        if (!take_id(&text, &first))
            return false;
        size_t last = first;
        if (*text == '-' && (text++, !take_id(&text, &last) || last < first))
            return false;
        for (size_t id = first; id <= last; id++) {
            if (tw_streams_find(streams, id) < streams->count)
                return false;
            streams->ids[streams->count++] = (uint16_t)id;
        }
        if (*text != ',')
            return *text == '\0';
    }
}

static twite_status parse_select(const char *text, void *field) {
    if (take_streams(text, field))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "a list of different stream numbers below %d, such as 4,5 or 0-3",
                   TW_MOST_STREAMS);
}

static twite_status parse_skip(const char *text, void *field) {
    double *seconds = field;
    if (tw_parse_seconds(text, seconds) && *seconds >= 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a time of 0 or more, such as 0.5 or 10ms");
}

#define FIELD(name) offsetof(tw_reader_request, name)

const tw_option tw_reading_options[] = {
    {"select", "IDS", parse_select, FIELD(reading.select),
     .help = "only these streams or threads, as 4,5 or 0-3"},
    {"skip", "SECONDS", parse_skip, FIELD(skip), .help = "start this far into the recording"},
    {"duration", "SECONDS", tw_parse_duration, FIELD(duration), .help = "read no more than this"},
    {"order", "tpf|tfp", tw_parse_order, FIELD(reading.order),
     .help =
         "PSRDADA channels: polarisation slower than\nfrequency (baseband), or quicker (dspsr)"},
    {"signed", NULL, tw_parse_switch, FIELD(reading.is_signed),
     .help = "VDIF samples are two's complement"},
    {"bit-order", "low|high", parse_bit_order, FIELD(reading.bit_order),
     .help = "GUPPI RAW: where in a byte its first number is\n(default low for 2 bits, and high "
             "for 4)"},
    {"trust-dtype", NULL, tw_parse_switch, FIELD(reading.trusts_dtype),
     .help = "read samples that do not look like their type"},
    {"wav", "iq|qi|real", parse_wav, FIELD(reading.wav),
     .help = "what WAV channels hold (default iq for two)"},
    {"input-format", "NAME", tw_parse_text, FIELD(reading.format), .help = TW_RADIO_FORMAT_NAMES},
    {0}};
