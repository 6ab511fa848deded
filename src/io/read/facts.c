#include "io/read/facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "io/text/number.h"

/* Each fact goes into JSON and, where `stream` is set, onto a line. */
typedef struct report {
    FILE *stream;
    tw_speller *spell;
    json_object *values, *origins;
} report;

typedef struct fact {
    const char *key, *label;
    const char *origin; /* NULL where the value is unknown. */
    json_object *value;
} fact;

__attribute__((format(printf, 3, 4))) static void add(report *to, fact what, const char *format,
                                                      ...) {
    char text[2 * TW_NAME_BYTES] = "unknown";
    va_list values;
    va_start(values, format);
    if (what.origin)
        vsnprintf(text, sizeof text, format, values);
    va_end(values);
    char clean[sizeof text];
    tw_clean_text(clean, sizeof clean, text);
    tw_spelling origin = what.origin && to->spell ? to->spell(what.origin) : (tw_spelling){""};
    what.origin = *origin.text ? origin.text : what.origin;
    if (to->stream && what.origin)
        fprintf(to->stream, "%-16s %-32s %s\n", what.label, clean, what.origin);
    else if (to->stream)
        fprintf(to->stream, "%-16s %s\n", what.label, clean);
    tw_json_set(to->values, what.key, what.origin ? json_object_get(what.value) : NULL);
    tw_json_set(to->origins, what.key, tw_json_text(what.origin));
    json_object_put(what.value);
}

static void add_quantity(report *to, const char *key, const char *label, const char *origin,
                         double value, const char *unit) {
    add(to, (fact){key, label, isfinite(value) ? origin : NULL, tw_json_number(value)}, "%s",
        tw_with_prefix(value, 12, unit).text);
}

static void add_count(report *to, const char *key, const char *label, const char *origin,
                      uint64_t count) {
    add(to, (fact){key, label, origin, tw_json_count(count)}, "%" PRIu64, count);
}

static void add_text(report *to, const char *key, const char *label, const char *origin,
                     const char *text) {
    add(to, (fact){key, label, origin, tw_json_text(text)}, "%s", text);
}

static const char *or_default(const char *origin) {
    return origin ? origin : "default";
}

static void add_streams(report *to, const tw_reader *reader) {
    const tw_streams *streams = &reader->streams;
    const char *origin = reader->request->reading.select.count ? "`select`"
                         : streams->count ? or_default(reader->recording.origins.streams)
                                          : NULL;
    add_count(to, "pols", "streams", origin, streams->count);
    json_object *ids = tw_json_array();
    for (size_t i = 0; i < streams->count; i++)
        tw_json_append(ids, tw_json_count(streams->ids[i]));
    char text[TW_NAME_BYTES];
    add(to, (fact){"streams", "stream ids", origin, ids}, "%s", tw_streams_text(streams, text));
}

static void add_samples(report *to, const tw_reader *reader) {
    const tw_recording *recording = &reader->recording;
    const tw_origins *origins = &recording->origins;
    const tw_dtype *dtype =
        recording->dtype ? recording->dtype : tw_dtype_of(TWITE_SAMPLE_I8, false);
    add_text(to, "format", "format", reader->file.format_origin, reader->file.format->name);
    const char *typed = recording->dtype ? or_default(origins->dtype) : NULL;
    add(to, (fact){"dtype", "sample type", typed, tw_json_string(dtype->name)}, "%s (%s)",
        dtype->name, dtype->complex_samples ? "complex" : "real");
    add_count(to, "bits", "bits", typed, dtype->bits);
    add_streams(to, reader);
    add_count(to, "coarse_channels", "coarse channels",
              recording->coarse_channels ? or_default(origins->coarse_channels) : NULL,
              recording->coarse_channels);
    add_quantity(to, "rate_hz", "sample rate", origins->rate, recording->rate, "S/s");
    const char *length = reader->steps != TWITE_UNKNOWN_STEPS ? "file length" : NULL;
    add_count(to, "samples", "samples", length, reader->steps);
    add_quantity(to, "duration_s", "duration", reader->file.changes_rate ? NULL : length,
                 (double)reader->steps / recording->rate, "s");
    add_count(to, "retunes", "retunes", reader->retunes ? "captures" : "default", reader->retunes);
}

/* An origin such as "RA, DEC" names a field for each angle. */
static void add_position(report *to, const tw_recording *recording) {
    const char *origin = recording->origins.position;
    const char *comma = origin ? strstr(origin, ", ") : NULL;
    char first[TW_NAME_BYTES];
    if (comma)
        snprintf(first, sizeof first, "%.*s", (int)(comma - origin), origin);
    double degrees = 15 * recording->right_ascension;
    add(to, (fact){"ra_deg", "right ascension", comma ? first : origin, tw_json_number(degrees)},
        "%.6f deg", degrees);
    add(to,
        (fact){"dec_deg", "declination", comma ? comma + strlen(", ") : origin,
               tw_json_number(recording->declination)},
        "%.6f deg", recording->declination);
}

static void add_sky(report *to, const tw_recording *recording) {
    const tw_origins *origins = &recording->origins;
    const tw_utc *start = tw_recording_start(recording);
    const char *sideband = recording->lower_sideband ? "lower" : "upper";
    char text[TW_UTC_TEXT_BYTES];
    add(to, (fact){"start_utc", "start", origins->start, tw_json_utc(start)}, "%s",
        start ? tw_utc_format(*start, 9, text) : "");
    add(to, (fact){"start_mjd", "start (MJD)", origins->start, tw_json_mjd(start)}, "%.11f",
        tw_utc_mjd(recording->start));
    add_quantity(to, "centre_hz", "band centre", origins->centre, recording->centre, "Hz");
    const char *sampled = recording->dtype ? origins->rate : NULL;
    add_quantity(to, "bandwidth_hz", "bandwidth", origins->bandwidth ? origins->bandwidth : sampled,
                 recording->bandwidth, "Hz");
    add_text(to, "sideband", "sideband", or_default(origins->sideband), sideband);
    add_text(to, "source", "source", origins->source, recording->source);
    add_text(to, "telescope", "telescope", origins->telescope, recording->telescope);
    add_position(to, recording);
}

json_object *tw_reader_facts(const tw_reader *reader, FILE *table, tw_speller *spell) {
    report to = {table, spell, tw_json_object(NULL, 0), tw_json_object(NULL, 0)};
    if (table)
        fprintf(table, "%-16s %-32s %s\n", "", "value", "from");
    add_samples(&to, reader);
    add_sky(&to, &reader->recording);
    tw_json_set(to.values, "supported", tw_json_boolean(!reader->file.unsupported[0]));
    tw_json_set(to.values, "from", to.origins);
    return to.values;
}
