#include "io/write/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/text/text.h"

tw_product_name tw_spectra_product_name(const tw_spectra_axes *axes, size_t product) {
    tw_product_name name;
    if (axes->product_names)
        snprintf(name.text, sizeof name.text, "%s", axes->product_names[product]);
    else if (axes->products <= TW_MOST_POLS)
        snprintf(name.text, sizeof name.text, "%s", product == 0 ? "PP" : "QQ");
    else
        snprintf(name.text, sizeof name.text, "S%u", axes->streams->ids[product]);
    return name;
}

/* The first of `formats`, which end with NULL, is that of streams. */
static twite_status find_format(const tw_spectra_format *const *formats, const char *names,
                                const char *extensions, const char *path, const char *name,
                                const tw_spectra_format **format) {
    for (size_t i = 0; formats[i]; i++) {
        *format = formats[i];
        if (name ? strcasecmp(name, formats[i]->name) == 0
                 : tw_has_extension(path, formats[i]->name))
            return TWITE_OK;
    }
    if (name)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--output-format: '%s' is not %s", name, names);
    *format = formats[0];
    if (tw_output_is_direct(path))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "%s: unknown output format; end the name in %s, or give --output-format", path,
                   extensions);
}

twite_status tw_spectra_format_for(const char *path, const char *name,
                                   const tw_spectra_format **format) {
    static const tw_spectra_format *const formats[] = {&tw_sigproc_format, &tw_npy_spectra_format,
                                                       &tw_csv_spectra_format, NULL};
    return find_format(formats, "fil, npy or csv", ".fil, .npy or .csv", path, name, format);
}

twite_status tw_voltage_format_for(const char *path, const char *name,
                                   const tw_spectra_format **format) {
    static const tw_spectra_format *const formats[] = {&tw_dada_voltages_format,
                                                       &tw_npy_spectra_format, NULL};
    return find_format(formats, "dada or npy", ".dada or .npy", path, name, format);
}

twite_status tw_spectra_open(tw_spectra_writer *writer, const tw_spectra_format *format,
                             const char *path, tw_output_rules rules, const tw_spectra_axes *axes) {
    *writer = (tw_spectra_writer){
        .format = format, .axes = axes, .gain = axes->gain, .frames = axes->frames};
    TW_TRY(tw_output_open(&writer->file, path, rules));
    if (format->binary)
        TW_TRY(tw_output_refuse_terminal(&writer->file));
    return format->prepare ? format->prepare(writer, path, rules) : TWITE_OK;
}

static twite_status describe(tw_spectra_writer *writer) {
    writer->described = writer->spectra;
    TW_TRY(writer->format->describe(writer));
    return tw_output_flush(&writer->side_file);
}

twite_status tw_spectra_open_side_file(tw_spectra_writer *writer, const char *path,
                                       tw_output_rules rules) {
    if (!writer->file.part_path)
        return TWITE_OK;
    char *side_path = NULL;
    if (asprintf(&side_path, "%s%s", path, writer->format->side_suffix) < 0)
        return TW_OUT_OF_MEMORY();
    twite_status status = tw_output_open_side(&writer->side_file, side_path, rules);
    free(side_path);
    /* What an earlier run saved keeps its own description until there is data. */
    return status == TWITE_OK && !writer->file.inherited ? describe(writer) : status;
}

static twite_status start_rows(tw_spectra_writer *writer, uint64_t frames) {
    if (writer->spectra > 0)
        return TWITE_OK;
    writer->frames = frames;
    TW_TRY(writer->format->write_header(writer));
    writer->header_bytes = writer->file.size;
    return TWITE_OK;
}

/* From frames by polarisation and then channel, to the reverse. There are two polarisations. */
static void interleave_pols(const char *frame, size_t channels, size_t value_bytes, char *output) {
    for (size_t i = 0; i < 2 * channels; i++) {
        const char *value = frame + (i % 2 * channels + i / 2) * value_bytes;
        if (value_bytes == 2)
            memcpy(output + 2 * i, value, 2);
        else
            memcpy(output + 8 * i, value, 8);
    }
}

twite_status tw_spectra_write_voltages(tw_spectra_writer *writer, const void *rows, size_t count) {
    const tw_spectra_axes *axes = writer->axes;
    size_t row_bytes = tw_spectra_row_bytes(axes);
    TW_TRY(start_rows(writer, 1));
    /* Counted first, so that the close saves the rows of a write that fails midway. */
    writer->spectra += count;
    if (!axes->channels_before_pols || axes->products == 1)
        return tw_output_write_through(&writer->file, rows, count * row_bytes);
    for (size_t i = 0; i < count; i++) {
        interleave_pols((const char *)rows + i * row_bytes, axes->channels, axes->bits / 4,
                        (char *)writer->bytes);
        TW_TRY(tw_output_write(&writer->file, writer->bytes, row_bytes));
    }
    return TWITE_OK;
}

twite_status tw_spectra_write(tw_spectra_writer *writer, const void *values, const float *filled,
                              uint64_t frames) {
    TW_TRY(start_rows(writer, frames));
    TW_TRY(writer->format->write_row(writer, values, filled));
    if (!writer->format->binary) {
        /* Rows of text differ in length, so only this tells where to cut after a failure. */
        TW_TRY(tw_output_flush(&writer->file));
        writer->text_bytes = writer->file.size;
    }
    writer->spectra++;
    return TWITE_OK;
}

twite_status tw_spectra_flush(tw_spectra_writer *writer) {
    TW_TRY(tw_output_flush(&writer->file));
    if (writer->spectra > 0 && writer->format->count_rows)
        TW_TRY(writer->format->count_rows(writer));
    return writer->side_file.name && writer->described != writer->spectra ? describe(writer)
                                                                          : TWITE_OK;
}

twite_status tw_spectra_finish(tw_spectra_writer *writer) {
    if (writer->format->finish_rows)
        TW_TRY(writer->format->finish_rows(writer));
    writer->described = 0;
    return tw_spectra_flush(writer);
}

twite_status tw_spectra_rewind(tw_spectra_writer *writer) {
    writer->spectra = writer->described = writer->clipped = writer->underflowed = 0;
    TW_TRY(tw_output_rewind(&writer->file));
    return writer->side_file.name ? tw_output_rewind(&writer->side_file) : TWITE_OK;
}

twite_status tw_spectra_commit(tw_spectra_writer *writer) {
    TW_TRY(tw_spectra_finish(writer));
    if (writer->format->count_rows && !writer->format->may_end_early && !writer->file.seekable &&
        writer->spectra != writer->axes->expected_spectra)
        return TW_FAIL(TWITE_ERROR_IO, "%s: ended before all the spectra that its header promises",
                       writer->file.name);
    TW_TRY(tw_output_commit(&writer->file));
    return writer->side_file.name ? tw_output_commit(&writer->side_file) : TWITE_OK;
}

void tw_spectra_discard(tw_spectra_writer *writer) {
    if (writer->format && writer->format->finish_rows)
        writer->format->finish_rows(writer);
    tw_output_close(&writer->file);
}

/* Saves what it can after a failure, whose message stays the one that is reported. */
static void keep_whole_rows(tw_spectra_writer *writer) {
    char cause[2 * TW_NOTE_BYTES];
    snprintf(cause, sizeof cause, "%s", twite_error_message());
    if (writer->format->finish_rows)
        writer->format->finish_rows(writer);
    if (!writer->file.part_path || writer->spectra == 0) {
        tw_set_message("%s", cause);
        return;
    }
    uint64_t bytes = writer->format->binary ? tw_output_salvage(&writer->file) : writer->text_bytes;
    if (writer->format->binary && bytes > writer->header_bytes) {
        uint64_t row_bytes = tw_spectra_row_bytes(writer->axes);
        writer->spectra = (bytes - writer->header_bytes) / row_bytes;
        bytes = writer->header_bytes + writer->spectra * row_bytes;
        if (writer->format->count_rows)
            writer->format->count_rows(writer);
    }
    if (bytes > writer->header_bytes && writer->side_file.name && describe(writer) == TWITE_OK)
        tw_output_keep_part(&writer->side_file, writer->side_file.size);
    tw_set_message("%s", cause);
    if (bytes > writer->header_bytes)
        tw_output_keep_part(&writer->file, bytes);
}

void tw_spectra_close(tw_spectra_writer *writer) {
    if (writer->file.name)
        keep_whole_rows(writer);
    tw_output_close(&writer->file);
    tw_output_close(&writer->side_file);
    free(writer->row);
    free(writer->marked_row);
    free(writer->bytes);
    *writer = (tw_spectra_writer){0};
}
