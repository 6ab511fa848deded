/* SIGPROC filterbank files. A value carries no type, so a reader dies on a keyword that it does not
 * know: only those that PRESTO knows are written. */
#include "io/write/sigproc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/text/utc.h"
#include "io/write/byte_powers.h"
#include "io/write/telescopes.h"

/* Noise at a scale that suits it stays below these, but for the long tail of a few frames. */
static const double notable_clipped_share = 1e-4;
static const double notable_scaled_clipped_share = 5e-3;
static const double notable_two_bit_clipped_share = 0.15;
static const double notable_underflow_share = 0.01;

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

const char *tw_sigproc_name(char ascii[TW_SIGPROC_NAME_BYTES], const char *name) {
    char clean[2 * TW_SIGPROC_NAME_BYTES];
    size_t length = 0;
    for (const char *at = tw_clean_text(clean, sizeof clean, name);
         *at && length + 1 < TW_SIGPROC_NAME_BYTES; at++) {
        if ((*at & 0xC0) != 0x80)
            ascii[length++] = (char)(*at & 0x80 ? '?' : *at);
    }
    ascii[length] = '\0';
    return ascii;
}

/* PRESTO cannot read an empty string. */
static void put_name(header *to, const char *key, const char *name) {
    char ascii[TW_SIGPROC_NAME_BYTES];
    if (*tw_sigproc_name(ascii, name)) {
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

static twite_status prepare(tw_spectra_writer *writer, const char *path) {
    const twite_axes *axes = writer->axes;
    if (isnan(axes->time_step))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a .fil file needs the sample rate; give `rate`",
                       writer->file.name);
    writer->row = calloc(axes->products * axes->channels, sizeof(float));
    if (!writer->row)
        return TW_OUT_OF_MEMORY();
    if (writer->storage.bits == 32)
        return TWITE_OK;
    if (axes->channels * writer->storage.bits % 8 != 0)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: %zu channels of %zu bits do not fill whole bytes; change `channels` or `bits`",
            writer->file.name, axes->channels, writer->storage.bits);
    writer->marked_row = calloc(axes->products * axes->channels, sizeof(float));
    writer->bytes = calloc(tw_axes_numbers(axes), 2);
    if (!writer->marked_row || !writer->bytes)
        return TW_OUT_OF_MEMORY();
    return writer->storage.gain > 0 ? TWITE_OK : tw_spectra_open_side_file(writer, path);
}

static twite_status write_header(tw_spectra_writer *writer) {
    const twite_axes *axes = writer->axes;
    double highest = axes->frequency_start + (double)(axes->channels - 1) * axes->frequency_step;
    bool placed = !isnan(axes->ra_hours);
    header to = {.used = 0};
    put_string(&to, "HEADER_START");
    put_name(&to, "rawdatafile", tw_base_name(axes->input));
    /* PRESTO leaves the name and these two angles uninitialised if they are not there. */
    put_name(&to, "source_name", *axes->source ? axes->source : "unknown");
    put_double(&to, "az_start", 0);
    put_double(&to, "za_start", 0);
    put_integer(&to, "telescope_id", tw_telescope_id(axes->telescope));
    put_integer(&to, "machine_id", 0);
    put_integer(&to, "data_type", 1);
    put_double(&to, "src_raj", placed ? packed_angle(axes->ra_hours) : 0);
    put_double(&to, "src_dej", placed ? packed_angle(axes->dec_degrees) : 0);
    put_double(&to, "fch1", highest / 1e6);
    put_double(&to, "foff", -axes->frequency_step / 1e6);
    put_integer(&to, "nchans", axes->channels);
    put_integer(&to, "nifs", axes->products);
    put_integer(&to, "nbits", writer->storage.bits);
    put_double(&to, "tstart", axes->has_start ? tw_utc_mjd(axes->start) : 0);
    put_double(&to, "tsamp", writer->axes->time_step);
    if (axes->reference_freq > 0)
        put_double(&to, "refdm", axes->dm);
    put_string(&to, "HEADER_END");
    return tw_output_write(&writer->file, to.bytes, to.used);
}

const float *tw_reverse_channels(const twite_axes *axes, const float *restrict values,
                                 float *restrict row) {
    size_t channels = axes->channels;
    for (size_t first = 0; first < axes->products * channels; first += channels) {
        for (size_t i = 0; i < channels; i++)
            row[first + i] = values[first + channels - 1 - i];
    }
    return row;
}

static twite_status write_row(tw_spectra_writer *writer, const void *values, const float *filled) {
    const twite_axes *axes = writer->axes;
    const float *row = tw_reverse_channels(axes, filled, writer->row);
    if (writer->storage.bits == 32)
        return tw_output_write(&writer->file, row, tw_spectra_row_bytes(writer));
    if (writer->storage.gain > 0)
        return tw_write_at_gain(writer, row);
    return tw_write_scaled(
        writer, values == filled ? row : tw_reverse_channels(axes, values, writer->marked_row),
        row);
}

static void note_bytes(const tw_spectra_writer *writer, const twite_result *result,
                       tw_notes *notes) {
    bool scaled = isnan(result->gain);
    const char *cause = "they are glitches or brief changes of level, which `bits=32` keeps";
    if (result->clipped_share >= (result->bits == 2 ? notable_two_bit_clipped_share
                                  : scaled          ? notable_scaled_clipped_share
                                                    : notable_clipped_share))
        tw_note(notes, "%s: %.3g%% of the values were clipped; %s", result->path,
                100 * result->clipped_share,
                scaled ? cause : "give a lower `gain`, or none, or `bits=32`");
    if (result->underflow_share >= notable_underflow_share)
        tw_note(notes, "%s: %.3g%% of the values underflowed, with noise below half a step; %s",
                result->path, 100 * result->underflow_share,
                scaled ? cause : "give a higher `gain`, or none, or `bits=32`");
    if (scaled && result->spectra == 1 && writer->side_file.name)
        tw_note(notes, "%s: its bytes are flat, and the spectrum is in %s", result->path,
                writer->side_file.name);
    if (scaled && !writer->side_file.name)
        tw_note(notes, "%s: is no file, so the channels' scales are not saved beside it",
                result->path);
}

/* A .fil has no way to say that a value is unknown, or what its products are. */
static void note_header(const twite_axes *axes, const char *name, tw_notes *notes) {
    tw_note_unknown_axes(axes, name, notes);
    if (tw_telescope_id(axes->telescope) == 0)
        tw_note(
            notes,
            "%s: the telescope %s, so PRESTO will take the geocentre, and SIGPROC Arecibo; give "
            "`telescope`, as GBT",
            name, *axes->telescope ? "has no number in this format" : "is unknown");
    if (axes->products > 1)
        tw_note(notes,
                "%s: has %zu products; PRESTO will take each for a time step, and other readers "
                "must be told what they are",
                name, axes->products);
}

static void note(const tw_spectra_writer *writer, const twite_result *result, tw_notes *notes) {
    if (result->bits < 32)
        note_bytes(writer, result, notes);
    if (writer->storage.naming->tuning == 0)
        note_header(writer->axes, result->path, notes);
}

const tw_spectra_format tw_sigproc_format = {.name = "fil",
                                             .binary = true,
                                             .prepare = prepare,
                                             .write_header = write_header,
                                             .write_row = write_row,
                                             .finish_rows = tw_finish_scaled,
                                             .describe = tw_count_scales,
                                             .note = note,
                                             .side_suffix = ".scales.npy",
                                             .cannot_mark_gaps = true,
                                             .power_bits = 2 + 4 + 8 + 16 + 32};
