/* SIGPROC filterbank files. A value carries no type, so a reader dies on a keyword that it does not
 * know: only those that PRESTO knows are written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/radio/byte_powers.h"
#include "formats/text.h"

/* PRESTO reads a string into 80 bytes, its NUL included. */
enum { STRING_BYTES = 80 };

typedef struct header {
    char bytes[1024];
    size_t used;
} header;

static void put(header *to, const void *data, size_t bytes) {
    memcpy(to->bytes + to->used, data, bytes);
    to->used += bytes;
}

static void put_string(header *to, const char *text) {
    int32_t length = (int32_t)strlen(text);
    put(to, &length, sizeof length);
    put(to, text, (size_t)length);
}

static void put_integer(header *to, const char *key, size_t value) {
    put_string(to, key);
    put(to, &(int32_t){(int32_t)value}, sizeof(int32_t));
}

static void put_double(header *to, const char *key, double value) {
    put_string(to, key);
    put(to, &value, sizeof value);
}

/* Readers decode ASCII alone, and PRESTO cannot read an empty string. */
static void put_name(header *to, const char *key, const char *name) {
    char clean[2 * STRING_BYTES];
    char ascii[STRING_BYTES] = "";
    size_t length = 0;
    for (const char *at = tw_clean_text(clean, sizeof clean, name);
         *at && length + 1 < sizeof ascii; at++) {
        if ((*at & 0xC0) != 0x80)
            ascii[length++] = (char)(*at & 0x80 ? '?' : *at);
    }
    if (length > 0) {
        put_string(to, key);
        put_string(to, ascii);
    }
}

/* PRESTO's numbers. 0 is its "fake". */
static size_t telescope_id(const char *name) {
    static const struct {
        const char *name;
        size_t id;
    } known[] = {{"Arecibo", 1}, {"AO", 1},      {"Ooty", 2},     {"Nancay", 3}, {"Parkes", 4},
                 {"PKS", 4},     {"Jodrell", 5}, {"GBT", 6},      {"GMRT", 7},   {"Effelsberg", 8},
                 {"ATA", 9},     {"SRT", 10},    {"LOFAR", 11},   {"VLA", 12},   {"CHIME", 20},
                 {"FAST", 21},   {"MWA", 30},    {"MeerKAT", 64}, {"KAT-7", 65}};
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        if (strcasecmp(name, known[i].name) == 0)
            return known[i].id;
    }
    return 0;
}

/* 12:34:56.7 as 123456.7. Rounding to microseconds first carries a 59.999999999 upward. */
static double packed_angle(double angle) {
    double seconds = round(fabs(angle) * 3600e6) / 1e6;
    double minutes = floor(seconds / 60);
    return copysign(floor(minutes / 60) * 1e4 + fmod(minutes, 60) * 100 + (seconds - minutes * 60),
                    angle);
}

static twite_status prepare(tw_spectra_writer *writer, const char *path, tw_output_rules rules) {
    (void)path;
    (void)rules;
    const tw_spectra_axes *axes = writer->axes;
    if (!axes->recording->origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a .fil file needs the sample rate; give --rate",
                       writer->file.name);
    writer->row = calloc(axes->products * axes->channels, sizeof(float));
    writer->bytes = axes->bits == 8 ? malloc(tw_spectra_row_bytes(axes)) : NULL;
    return writer->row && (writer->bytes || axes->bits != 8) ? TWITE_OK : TW_OUT_OF_MEMORY();
}

static twite_status write_header(tw_spectra_writer *writer) {
    const tw_spectra_axes *axes = writer->axes;
    const tw_recording *recording = axes->recording;
    double highest = axes->lowest_frequency + (double)(axes->channels - 1) * axes->channel_width;
    bool placed = recording->origins.position;
    header to = {.used = 0};
    put_string(&to, "HEADER_START");
    put_name(&to, "rawdatafile", tw_base_name(axes->input_name));
    put_name(&to, "source_name", recording->source);
    put_integer(&to, "telescope_id", telescope_id(recording->telescope));
    put_integer(&to, "machine_id", 0);
    put_integer(&to, "data_type", 1);
    put_double(&to, "src_raj", placed ? packed_angle(recording->right_ascension) : 0);
    put_double(&to, "src_dej", placed ? packed_angle(recording->declination) : 0);
    put_double(&to, "fch1", highest / 1e6);
    put_double(&to, "foff", -axes->channel_width / 1e6);
    put_integer(&to, "nchans", axes->channels);
    put_integer(&to, "nifs", axes->products);
    put_integer(&to, "nbits", axes->bits);
    put_double(&to, "tstart", recording->origins.start ? tw_utc_mjd(recording->start) : 0);
    put_double(&to, "tsamp", tw_spectra_interval(writer));
    put_string(&to, "HEADER_END");
    return tw_output_write(&writer->file, to.bytes, to.used);
}

/* A NaN would spread through a pulsar search, so a lost value repeats the one before. */
static void reverse_valid(float *restrict row, const float *restrict values, size_t channels) {
    for (size_t i = 0; i < channels; i++) {
        float value = values[channels - 1 - i];
        float before = row[i];
        row[i] = isnan(value) ? before : value;
    }
}

static twite_status write_row(tw_spectra_writer *writer, const void *spectrum) {
    const float *values = spectrum;
    size_t channels = writer->axes->channels;
    size_t count = writer->axes->products * channels;
    for (size_t first = 0; first < count; first += channels)
        reverse_valid(writer->row + first, values + first, channels);
    if (writer->axes->bits == 32)
        return tw_output_write(&writer->file, writer->row, count * sizeof(float));
    TW_TRY(tw_round_powers(writer));
    return tw_output_write(&writer->file, writer->bytes, count);
}

const tw_spectra_format tw_sigproc_format = {.name = "fil",
                                             .binary = true,
                                             .prepare = prepare,
                                             .write_header = write_header,
                                             .write_row = write_row};
