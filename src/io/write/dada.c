/* Complex spectra as PSRDADA, in the order time, polarisation, channel, which baseband reads, or
 * time, channel, polarisation, which dspsr does. */
#include <stdio.h>
#include <stdlib.h>

#include "core/error.h"
#include "io/read/dada/header.h"
#include "io/write/writer.h"

static twite_status prepare(tw_spectra_writer *writer, const char *path, tw_output_rules rules) {
    (void)path;
    (void)rules;
    if (writer->axes->products > TW_MOST_POLS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a PSRDADA file holds one or two polarisations, not %zu streams; pick "
                       "them with --select, or write .npy",
                       writer->file.name, writer->axes->products);
    if (!writer->axes->recording->origins.rate)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a PSRDADA file needs the sample rate; give --rate", writer->file.name);
    writer->bytes = malloc(tw_spectra_row_bytes(writer->axes));
    return writer->bytes ? TWITE_OK : TW_OUT_OF_MEMORY();
}

/* `rows` is 0 if it is unknown. */
static void make_header(char header[TW_DADA_USUAL_HEADER_BYTES], const tw_spectra_writer *writer,
                        uint64_t rows) {
    const tw_spectra_axes *axes = writer->axes;
    tw_recording output = *axes->recording;
    output.dtype = tw_dtype_of(axes->bits == 8 ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_F32, true);
    output.coarse_channels = axes->channels;
    output.rate = 1 / axes->frame_seconds;
    /* Readers take FREQ to be midway between the centres of the first channel and the last. */
    output.centre = axes->lowest_frequency + (double)(axes->channels - 1) / 2 * axes->channel_width;
    output.lower_sideband = false;
    output.start = axes->start;
    char more[96];
    snprintf(more, sizeof more, "ORDER        %s\nGAIN         %.17g\n",
             axes->channels_before_pols ? "TFP" : "TPF", writer->gain);
    /* dspsr has an unpacker of floats for its own name alone. */
    const char *instrument = axes->channels_before_pols && axes->bits == 32 ? "dspsr" : "twite";
    tw_dada_compose(header, &output, rows * tw_spectra_row_bytes(axes), instrument, more);
}

static twite_status write_header(tw_spectra_writer *writer) {
    char header[TW_DADA_USUAL_HEADER_BYTES];
    make_header(header, writer, writer->axes->expected_spectra);
    return tw_output_write(&writer->file, header, sizeof header);
}

static twite_status count_rows(tw_spectra_writer *writer) {
    char header[TW_DADA_USUAL_HEADER_BYTES];
    make_header(header, writer, writer->spectra);
    return writer->file.seekable ? tw_output_patch(&writer->file, 0, header, sizeof header)
                                 : TWITE_OK;
}

const tw_spectra_format tw_dada_voltages_format = {.name = "dada",
                                                   .binary = true,
                                                   .prepare = prepare,
                                                   .write_header = write_header,
                                                   .count_rows = count_rows,
                                                   .may_end_early = true};
