/* Complex spectra as PSRDADA, in the order time, polarisation, channel, which baseband reads, or
 * time, channel, polarisation, which dspsr does. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/read/dada/header.h"
#include "io/write/writer.h"

static twite_status prepare(tw_spectra_writer *writer, const char *path) {
    (void)path;
    if (writer->axes->products > TW_MOST_POLS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a PSRDADA file holds one or two polarisations, not %zu streams; pick "
                       "them with `select`, or write .npy",
                       writer->file.name, writer->axes->products);
    if (isnan(writer->axes->time_step))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a PSRDADA file needs the sample rate; give `rate`", writer->file.name);
    if (writer->storage.order != TWITE_ORDER_TFP || writer->axes->products == 1)
        return TWITE_OK;
    writer->bytes = malloc(tw_spectra_row_bytes(writer));
    return writer->bytes ? TWITE_OK : TW_OUT_OF_MEMORY();
}

static twite_status write_header(tw_spectra_writer *writer) {
    const twite_axes *axes = writer->axes;
    /* Readers take FREQ to be midway between the centres of the first channel and the last. */
    tw_recording output = {
        .origins.position = isnan(axes->ra_hours) ? NULL : "the axes",
        .dtype = tw_dtype_of(writer->storage.bits == 8 ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_F32, true),
        .streams = axes->products,
        .coarse_channels = axes->channels,
        .rate = 1 / axes->time_step,
        .centre = axes->frequency_start + (double)(axes->channels - 1) / 2 * axes->frequency_step,
        .bandwidth = axes->bandwidth,
        .start = axes->start,
        .right_ascension = axes->ra_hours,
        .declination = axes->dec_degrees};
    snprintf(output.source, sizeof output.source, "%s", axes->source);
    snprintf(output.telescope, sizeof output.telescope, "%s", axes->telescope);
    char more[192];
    int used = snprintf(more, sizeof more, "ORDER        %s\nGAIN         %.17g\n",
                        writer->storage.order == TWITE_ORDER_TFP ? "TFP" : "TPF", axes->gain);
    if (axes->dm > 0)
        used += snprintf(more + used, sizeof more - (size_t)used, "CHAN_DM      %.17g\n", axes->dm);
    if (axes->reference_freq > 0)
        snprintf(more + used, sizeof more - (size_t)used, "REF_FREQ     %.17g\n",
                 axes->reference_freq / 1e6);
    /* dspsr has an unpacker of floats for its own name alone. */
    const char *instrument =
        writer->storage.order == TWITE_ORDER_TFP && writer->storage.bits == 32 ? "dspsr" : "twite";
    uint64_t rows = writer->spectra ? writer->spectra : axes->expected_spectra;
    char header[TW_DADA_USUAL_HEADER_BYTES];
    tw_dada_compose(header, &output, rows * tw_spectra_row_bytes(writer), instrument, more);
    return tw_output_set_header(&writer->file, header, sizeof header);
}

/* From a frame by polarisation and then channel, to the reverse. There are two polarisations. */
static twite_status write_row(tw_spectra_writer *writer, const void *values, const float *filled) {
    (void)filled;
    size_t channels = writer->axes->channels;
    size_t value_bytes = writer->storage.bits / 4;
    for (size_t i = 0; i < 2 * channels; i++) {
        const char *value = (const char *)values + (i % 2 * channels + i / 2) * value_bytes;
        if (value_bytes == 2)
            memcpy(writer->bytes + 2 * i, value, 2);
        else
            memcpy(writer->bytes + 8 * i, value, 8);
    }
    return tw_output_write(&writer->file, writer->bytes, tw_spectra_row_bytes(writer));
}

static void note(const tw_spectra_writer *writer, const twite_result *result, tw_notes *notes) {
    const twite_axes *axes = writer->axes;
    if (writer->storage.order == TWITE_ORDER_DEFAULT && axes->products > 1 && axes->channels > 1)
        tw_note(notes,
                "%s: is in the order that baseband reads; dspsr would scramble it, and needs "
                "`output_order=tfp`",
                result->path);
    if (!axes->has_start)
        tw_note(notes, "%s: the start time is unknown, so it is MJD 0; give `start`", result->path);
}

const tw_spectra_format tw_dada_voltages_format = {.name = "dada",
                                                   .binary = true,
                                                   .prepare = prepare,
                                                   .write_header = write_header,
                                                   .write_row = write_row,
                                                   .note = note,
                                                   .counts_rows = true,
                                                   .may_end_early = true};
