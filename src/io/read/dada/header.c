#include "io/read/dada/header.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/integer.h"
#include "io/text/text.h"

typedef struct span {
    const char *start, *end;
} span;

static size_t length_of(span text) {
    return (size_t)(text.end - text.start);
}

/* The length of the blank at `at`, or 0. Editors leave byte-order marks and no-break spaces. */
static size_t blank_length(const char *at, const char *end) {
    static const char *const blanks[] = {" ", "\t", "\f", "\v", "\x1a", "\xc2\xa0", "\xef\xbb\xbf"};
    for (size_t i = 0; i < TW_COUNT(blanks); i++) {
        size_t length = strlen(blanks[i]);
        if (length <= (size_t)(end - at) && memcmp(at, blanks[i], length) == 0)
            return length;
    }
    return 0;
}

static span trim(span text) {
    while (blank_length(text.start, text.end))
        text.start += blank_length(text.start, text.end);
    const char *end = text.start;
    for (const char *at = text.start; at < text.end;) {
        size_t blank = blank_length(at, text.end);
        at += tw_max(blank, 1);
        end = blank ? end : at;
    }
    return (span){text.start, end};
}

static bool value_in_line(span line, const char *key, char value[TW_NAME_BYTES]) {
    while (blank_length(line.start, line.end))
        line.start += blank_length(line.start, line.end);
    size_t key_length = strlen(key);
    if (length_of(line) <= key_length || strncasecmp(line.start, key, key_length) != 0)
        return false;
    line.start += key_length;
    if (!blank_length(line.start, line.end) && *line.start != '=')
        return false;
    const char *comment = memchr(line.start, '#', length_of(line));
    line = trim((span){line.start, comment ? comment : line.end});
    if (length_of(line) > 0 && *line.start == '=')
        line = trim((span){line.start + 1, line.end});
    if (length_of(line) >= 2 && strchr("\"'", *line.start) && line.end[-1] == *line.start)
        line = trim((span){line.start + 1, line.end - 1});
    snprintf(value, TW_NAME_BYTES, "%.*s", (int)length_of(line), line.start);
    return tw_find_word((const char *const[]){"", "unset", "None", NULL}, value) < 0;
}

bool tw_dada_find(tw_dada_text header, const char *key, tw_dada_value *value) {
    const char *end = header.start + strnlen(header.start, header.bytes);
    bool found = false;
    value->disputed = false;
    for (span line = {header.start, header.start}; line.end < end; line.start = line.end) {
        line.start += *line.start == '\n' || *line.start == '\r';
        line.end = line.start;
        while (line.end < end && *line.end != '\n' && *line.end != '\r')
            line.end++;
        char later[TW_NAME_BYTES];
        if (!found)
            found = value_in_line(line, key, value->text);
        else if (value_in_line(line, key, later) && strcmp(later, value->text) != 0)
            value->disputed = true;
    }
    return found;
}

/* baseband decodes ASCII alone. */
static const char *ascii_name(const char *name, char ascii[TW_NAME_BYTES]) {
    size_t length = 0;
    for (; *name; name++) {
        if ((*name & 0xC0) != 0x80)
            ascii[length++] = (char)(*name & 0x80 ? '?' : *name);
    }
    ascii[length] = '\0';
    return length ? ascii : "unset";
}

enum { LINE_BYTES = 64 };

/* Empty without a position. Rounding to microseconds first carries a 59.999999999 upward. */
static const char *angle_line(const tw_recording *recording, const char *key, double angle,
                              char line[LINE_BYTES]) {
    double seconds = round(fabs(angle) * 3600e6) / 1e6;
    double minutes = floor(seconds / 60);
    snprintf(line, LINE_BYTES, "%-12s %s%02d:%02d:%09.6f\n", key, angle < 0 ? "-" : "",
             (int)minutes / 60, (int)minutes % 60, seconds - minutes * 60);
    return recording->origins.position ? line : "";
}

void tw_dada_compose(char header[TW_DADA_USUAL_HEADER_BYTES], const tw_recording *recording,
                     uint64_t data_bytes, const char *instrument, const char *more) {
    char size[LINE_BYTES] = "";
    if (data_bytes)
        snprintf(size, sizeof size, "FILE_SIZE    %" PRIu64 "\n", data_bytes);
    char names[2][TW_NAME_BYTES];
    char angles[2][LINE_BYTES];
    /* dspsr reads UTC_START to the second and adds PICOSECONDS; baseband reads MJD_START. */
    char start[TW_UTC_TEXT_BYTES];
    tw_utc_format(recording->start, 9, start);
    const char *clock = start + strlen("YYYY-MM-DDT");
    const char *nanoseconds = clock + strlen("hh:mm:ss.");
    char day_fraction[32];
    snprintf(day_fraction, sizeof day_fraction, "%.17f", recording->start.fraction);
    const tw_dtype *dtype = recording->dtype;
    memset(header, 0, TW_DADA_USUAL_HEADER_BYTES);
    snprintf(header, TW_DADA_USUAL_HEADER_BYTES,
             "HEADER       DADA\n"
             "HDR_VERSION  1.0\n"
             "HDR_SIZE     %d\n"
             "DADA_VERSION 1.0\n"
             "%s"
             "UTC_START    %.10s-%.8s\n"
             "PICOSECONDS  %.9s000\n"
             "MJD_START    %.0f%s\n"
             "OBS_OFFSET   0\n"
             "SOURCE       %s\n"
             "TELESCOPE    %s\n"
             "%s%s"
             "INSTRUMENT   %s\n"
             "FREQ         %.17g\n"
             "BW           %.17g\n"
             "TSAMP        %.17g\n"
             "NBIT         %zu\n"
             "NDIM         %d\n"
             "NPOL         %zu\n"
             "NCHAN        %zu\n"
             "%s%s",
             TW_DADA_USUAL_HEADER_BYTES, size, start, clock, nanoseconds, recording->start.day,
             day_fraction + 1, ascii_name(recording->source, names[0]),
             ascii_name(recording->telescope, names[1]),
             angle_line(recording, "RA", recording->right_ascension, angles[0]),
             angle_line(recording, "DEC", recording->declination, angles[1]), instrument,
             recording->centre / 1e6,
             (recording->lower_sideband ? -recording->bandwidth : recording->bandwidth) / 1e6,
             1e6 / recording->rate, dtype->bits, dtype->complex_samples ? 2 : 1, recording->streams,
             recording->coarse_channels,
             dtype->type == TWITE_SAMPLE_U8 ? "ENCODING     OFFSETBINARY\n" : "", more);
}
