/* SIGPROC filterbank files. A value carries no type, so a reader dies on a keyword that it does not
 * know: only those that PRESTO knows are written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/text/text.h"
#include "io/write/byte_powers.h"
#include "io/write/telescopes.h"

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

/* 12:34:56.7 as 123456.7. Rounding to microseconds first carries a 59.999999999 upward. */
static double packed_angle(double angle) {
    double seconds = round(fabs(angle) * 3600e6) / 1e6;
    double minutes = floor(seconds / 60);
    return copysign(floor(minutes / 60) * 1e4 + fmod(minutes, 60) * 100 + (seconds - minutes * 60),
                    angle);
}

static twite_status prepare(tw_spectra_writer *writer, const char *path, tw_output_rules rules) {
    const tw_spectra_axes *axes = writer->axes;
    if (!axes->recording->origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a .fil file needs the sample rate; give --rate",
                       writer->file.name);
    writer->row = calloc(axes->products * axes->channels, sizeof(float));
    if (!writer->row)
        return TW_OUT_OF_MEMORY();
    if (axes->bits == 32)
        return TWITE_OK;
    writer->marked_row = calloc(axes->products * axes->channels, sizeof(float));
    writer->bytes = malloc(tw_spectra_row_bytes(axes));
    if (!writer->marked_row || !writer->bytes)
        return TW_OUT_OF_MEMORY();
    return axes->gain > 0 ? TWITE_OK : tw_spectra_open_side_file(writer, path, rules);
}

static twite_status write_header(tw_spectra_writer *writer) {
    const tw_spectra_axes *axes = writer->axes;
    const tw_recording *recording = axes->recording;
    double highest = axes->lowest_frequency + (double)(axes->channels - 1) * axes->channel_width;
    bool placed = recording->origins.position;
    header to = {.used = 0};
    put_string(&to, "HEADER_START");
    put_name(&to, "rawdatafile", tw_base_name(axes->input_name));
    /* PRESTO leaves the name and these two angles uninitialised if they are not there. */
    put_name(&to, "source_name", *recording->source ? recording->source : "unknown");
    put_double(&to, "az_start", 0);
    put_double(&to, "za_start", 0);
    put_integer(&to, "telescope_id", tw_telescope_id(recording->telescope));
    put_integer(&to, "machine_id", 0);
    put_integer(&to, "data_type", 1);
    put_double(&to, "src_raj", placed ? packed_angle(recording->right_ascension) : 0);
    put_double(&to, "src_dej", placed ? packed_angle(recording->declination) : 0);
    put_double(&to, "fch1", highest / 1e6);
    put_double(&to, "foff", -axes->channel_width / 1e6);
    put_integer(&to, "nchans", axes->channels);
    put_integer(&to, "nifs", axes->products);
    put_integer(&to, "nbits", axes->bits);
    put_double(&to, "tstart", axes->has_start ? tw_utc_mjd(axes->start) : 0);
    put_double(&to, "tsamp", tw_spectra_interval(writer));
    put_string(&to, "HEADER_END");
    return tw_output_write(&writer->file, to.bytes, to.used);
}

static const float *reversed(const tw_spectra_axes *axes, const float *restrict values,
                             float *restrict row) {
    size_t channels = axes->channels;
    for (size_t first = 0; first < axes->products * channels; first += channels) {
        for (size_t i = 0; i < channels; i++)
            row[first + i] = values[first + channels - 1 - i];
    }
    return row;
}

static twite_status write_row(tw_spectra_writer *writer, const void *values, const float *filled) {
    const tw_spectra_axes *axes = writer->axes;
    const float *row = reversed(axes, filled, writer->row);
    if (axes->bits == 32)
        return tw_output_write(&writer->file, row, tw_spectra_row_bytes(axes));
    if (axes->gain > 0)
        return tw_write_at_gain(writer, row);
    return tw_write_scaled(
        writer, values == filled ? row : reversed(axes, values, writer->marked_row), row);
}

const tw_spectra_format tw_sigproc_format = {.name = "fil",
                                             .binary = true,
                                             .prepare = prepare,
                                             .write_header = write_header,
                                             .write_row = write_row,
                                             .finish_rows = tw_finish_scaled,
                                             .describe = tw_count_scales,
                                             .side_suffix = ".scales.npy",
                                             .cannot_mark_gaps = true};
