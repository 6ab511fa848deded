#include "io/write/writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/error.h"

/* A block of this size is written from where it is, with no copy. */
enum { LEAST_DIRECT_BYTES = 128 << 10 };

static twite_status find_format(const twite_output_options *options,
                                const tw_spectra_format **format) {
    /* The first format is that of streams. */
    static const struct {
        const tw_spectra_format *formats[5];
        size_t count;
        const char *names, *extensions;
    } kinds[] = {[TWITE_POWERS] = {{&tw_sigproc_format, &tw_npy_spectra_format,
                                    &tw_csv_spectra_format, &tw_psrfits_format, &tw_fbh5_format},
                                   5,
                                   "fil, h5, fits, npy or csv",
                                   ".fil, .h5, .fits, .sf, .npy or .csv"},
                 [TWITE_PROFILES] = {{&tw_npy_spectra_format, &tw_psrfits_format},
                                     2,
                                     "fits or npy",
                                     ".fits, .sf or .npy"},
                 [TWITE_VOLTAGES] = {{&tw_dada_voltages_format, &tw_npy_spectra_format},
                                     2,
                                     "dada or npy",
                                     ".dada or .npy"},
                 [TWITE_FLAGS] = {{&tw_npy_spectra_format}, 1, "npy", ".npy"}};
    const tw_spectra_format *const *formats = kinds[options->kind].formats;
    const char *name = options->output_format;
    for (size_t i = 0; i < kinds[options->kind].count; i++) {
        *format = formats[i];
        const char *other = formats[i]->other_extension;
        if (name ? strcasecmp(name, formats[i]->name) == 0
                 : tw_has_extension(options->output, formats[i]->name) ||
                       (other && tw_has_extension(options->output, other)))
            return TWITE_OK;
    }
    if (name)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`output_format`: '%s' is not %s", name,
                       kinds[options->kind].names);
    *format = formats[0];
    if (tw_output_is_direct(options->output))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "%s: unknown output format; end the name in %s, or give `output_format`",
                   options->output, kinds[options->kind].extensions);
}

static twite_status choose_bits(const twite_output_options *options, tw_storage *storage) {
    const tw_spectra_format *format = storage->format;
    bool are_powers = options->kind == TWITE_POWERS;
    size_t allowed = !are_powers ? 8 + 32 : format->power_bits ? format->power_bits : 32;
    storage->bits = options->bits                      ? options->bits
                    : options->kind == TWITE_FLAGS     ? 8
                    : are_powers && format->usual_bits ? format->usual_bits
                                                       : 32;
    if (storage->bits & allowed)
        return TWITE_OK;
    if (allowed == 32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: holds floats, so `bits=%zu` does not apply; for %zu bits write .fil",
                       storage->path, storage->bits, storage->bits);
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: takes `bits` of %s, and not %zu", storage->path,
                   are_powers ? "2, 4 or 8" : "8 or 32", storage->bits);
}

twite_status tw_choose_storage(const twite_output_options *options, tw_storage *storage) {
    const char *path = options->output;
    bool are_powers = options->kind == TWITE_POWERS;
    *storage = (tw_storage){.path = path, .gain = options->gain, .order = options->output_order};
    TW_TRY(find_format(options, &storage->format));
    TW_TRY(choose_bits(options, storage));
    bool is_npy = storage->format == &tw_npy_spectra_format;
    if (storage->format->owns_file && tw_output_is_direct(path))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a .%s cannot be streamed; name a file", path,
                       storage->format->name);
    if (storage->format->owns_file && options->gain > 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: takes no `gain`; for that write .fil", path);
    if (!are_powers && is_npy && (options->bits == 8 || options->gain > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a .npy holds complex64, so %s does not apply; for 8 bits write .dada",
                       path, options->bits == 8 ? "`bits=8`" : "`gain`");
    if (options->gain > 0 && (are_powers ? options->bits != 8 : options->bits == 32))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`gain` scales 8-bit output only; %s",
                       are_powers ? "give `bits=8`" : "leave out `gain` or `bits=32`");
    if (options->output_order == TWITE_ORDER_TFP && storage->format != &tw_dada_voltages_format)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a .%s is by time, polarisation and channel, so `output_order=tfp` does "
                       "not apply; write .dada",
                       path, storage->format->name);
    return TWITE_OK;
}

static twite_status open_file(tw_spectra_writer *self, const char *path) {
    const tw_spectra_format *format = self->storage.format;
    TW_TRY(tw_output_open(&self->file, path, self->storage.naming->rules));
    if (format->binary)
        TW_TRY(tw_output_refuse_terminal(&self->file));
    return format->prepare ? format->prepare(self, path) : TWITE_OK;
}

static twite_status begin(void *context, const twite_axes *axes) {
    tw_spectra_writer *self = context;
    char *path = NULL;
    self->axes = axes;
    TW_TRY(tw_naming_name(self->storage.naming, self->storage.path, &path));
    twite_status status = open_file(self, path);
    free(path);
    return status;
}

static twite_status describe(tw_spectra_writer *self) {
    self->described = self->spectra;
    TW_TRY(self->storage.format->describe(self));
    return tw_output_flush(&self->side_file);
}

twite_status tw_spectra_open_side_file(tw_spectra_writer *writer, const char *path) {
    if (!writer->file.part_path)
        return TWITE_OK;
    char *side_path = NULL;
    if (asprintf(&side_path, "%s%s", path, writer->storage.format->side_suffix) < 0)
        return TW_OUT_OF_MEMORY();
    twite_status status = tw_output_open_side(&writer->side_file, side_path, writer->file.rules);
    free(side_path);
    /* What an earlier run saved keeps its own description until there is data. */
    return status == TWITE_OK && !writer->file.inherited ? describe(writer) : status;
}

twite_status tw_spectra_seed_file(tw_spectra_writer *writer, const void *seed, size_t bytes) {
    TW_TRY(tw_output_write(&writer->file, seed, bytes));
    return tw_output_flush(&writer->file);
}

void tw_note_unknown_axes(const twite_axes *axes, const char *name, tw_notes *notes) {
    if (!axes->has_start)
        tw_note(notes, "%s: the start time is unknown, so it is MJD 0; give `start`", name);
    if (axes->is_baseband)
        tw_note(
            notes,
            "%s: the frequency is unknown, so readers will dedisperse and barycentre for a band "
            "at 0 Hz; give `freq`",
            name);
    if (isnan(axes->ra_hours))
        tw_note(notes,
                "%s: the position is unknown, so readers will barycentre for 0h, 0 degrees; give "
                "`ra` and `dec`",
                name);
}

/* Puts every spectrum that is not held back where a reader, or a crash, will find it. */
static twite_status flush(void *context) {
    tw_spectra_writer *self = context;
    TW_TRY(tw_output_flush(&self->file));
    if (self->spectra > 0 && self->storage.format->counts_rows)
        TW_TRY(self->storage.format->write_header(self));
    return self->side_file.name && self->described != self->spectra ? describe(self) : TWITE_OK;
}

static twite_status finish(tw_spectra_writer *self) {
    if (self->storage.format->finish_rows)
        TW_TRY(self->storage.format->finish_rows(self));
    self->described = 0;
    return flush(self);
}

static twite_status write_rows(tw_spectra_writer *self, const twite_block *block) {
    const tw_spectra_format *format = self->storage.format;
    size_t numbers = tw_axes_numbers(self->axes);
    size_t bytes = numbers * self->axes->bits / 8;
    if (!format->write_row || (self->axes->kind == TWITE_VOLTAGES && !self->bytes)) {
        /* Counted first, so that the close saves the rows of a write that fails midway. */
        self->spectra += block->spectra;
        bool is_direct =
            self->axes->kind == TWITE_VOLTAGES && block->spectra * bytes >= LEAST_DIRECT_BYTES;
        return (is_direct ? tw_output_write_through : tw_output_write)(&self->file, block->values,
                                                                       block->spectra * bytes);
    }
    for (size_t i = 0; i < block->spectra; i++, self->spectra++) {
        const void *values = (const char *)block->values + i * bytes;
        TW_TRY(
            format->write_row(self, values, block->filled ? block->filled + i * numbers : values));
        if (!format->binary) {
            /* Rows of text differ in length, so only this tells where to cut after a failure. */
            TW_TRY(tw_output_flush(&self->file));
            self->text_bytes = self->file.size;
        }
    }
    return TWITE_OK;
}

static twite_status write_block(void *context, const twite_block *block) {
    tw_spectra_writer *self = context;
    if (self->has_draft) {
        self->spectra = self->described = self->clipped = self->underflowed = 0;
        TW_TRY(tw_output_rewind(&self->file));
        if (self->side_file.name)
            TW_TRY(tw_output_rewind(&self->side_file));
    }
    self->has_draft = block->is_draft;
    self->subint = block->subint;
    if (self->spectra == 0) {
        TW_TRY(self->storage.format->write_header(self));
        self->header_bytes = self->file.size;
    }
    TW_TRY(write_rows(self, block));
    /* A file that has been rewound is not left half written. */
    return block->is_draft || self->file.rewound ? finish(self) : TWITE_OK;
}

twite_status tw_writer_sum_up(tw_spectra_writer *writer, twite_result *result) {
    TW_TRY(finish(writer));
    if (writer->axes->kind != TWITE_POWERS || writer->storage.bits == 32)
        return TWITE_OK;
    double values = (double)writer->spectra * (double)tw_axes_numbers(writer->axes);
    result->bits = writer->storage.bits;
    result->gain = writer->storage.gain > 0 ? writer->storage.gain : (double)NAN;
    result->clipped_share = (double)writer->clipped / values;
    result->underflow_share = (double)writer->underflowed / values;
    return TWITE_OK;
}

/* Saves what it can after a failure, whose message stays the one that is reported. */
static void keep_whole_rows(tw_spectra_writer *self) {
    const tw_spectra_format *format = self->storage.format;
    char cause[2 * TW_NOTE_BYTES];
    snprintf(cause, sizeof cause, "%s", twite_error_message());
    uint64_t bytes = format->binary ? tw_output_salvage(&self->file) : self->text_bytes;
    if (format->binary && bytes > self->header_bytes) {
        self->spectra = (bytes - self->header_bytes) / tw_spectra_row_bytes(self);
        bytes = self->header_bytes + self->spectra * tw_spectra_row_bytes(self);
        if (format->counts_rows)
            format->write_header(self);
    }
    if (bytes > self->header_bytes && self->side_file.name && describe(self) == TWITE_OK)
        tw_output_keep_part(&self->side_file, self->side_file.size);
    tw_set_message("%s", cause);
    if (bytes > self->header_bytes)
        tw_output_keep_part(&self->file, bytes);
}

static void close_files(void *context, int is_worthless) {
    tw_spectra_writer *self = context;
    char cause[2 * TW_NOTE_BYTES];
    snprintf(cause, sizeof cause, "%s", twite_error_message());
    if (self->storage.format->finish_rows)
        self->storage.format->finish_rows(self);
    tw_set_message("%s", cause);
    bool is_kept = !is_worthless && self->file.part_path && self->spectra > 0;
    struct stat written;
    if (is_kept && !self->storage.format->owns_file)
        keep_whole_rows(self);
    else if (is_kept && fstat(self->file.descriptor, &written) == 0)
        tw_output_keep_part(&self->file, (uint64_t)written.st_size);
    tw_output_close(&self->file);
    tw_output_close(&self->side_file);
    free(self->row);
    free(self->marked_row);
    free(self->bytes);
    *self = (tw_spectra_writer){.storage = self->storage};
}

static twite_status commit(void *context, const twite_result *result) {
    tw_spectra_writer *self = context;
    const tw_spectra_format *format = self->storage.format;
    TW_TRY(finish(self));
    if (format->counts_rows && !format->may_end_early && !self->file.seekable &&
        self->spectra != self->axes->expected_spectra)
        return TW_FAIL(TWITE_ERROR_IO, "%s: ended before all the spectra that its header promises",
                       self->file.name);
    tw_naming_clear_earlier(self->storage.naming, &self->file, format->side_suffix);
    TW_TRY(tw_output_commit(&self->file));
    if (self->side_file.name)
        TW_TRY(tw_output_commit(&self->side_file));
    if (format->note)
        format->note(self, result, self->storage.naming->notes);
    close_files(self, false);
    return TWITE_OK;
}

twite_sink tw_writer_sink(tw_spectra_writer *writer, tw_naming *naming) {
    writer->storage.naming = naming;
    return (twite_sink){sizeof(twite_sink),
                        writer,
                        begin,
                        write_block,
                        flush,
                        commit,
                        close_files,
                        .takes_filled = writer->storage.format->cannot_mark_gaps,
                        .takes_drafts = !tw_output_is_direct(writer->storage.path) &&
                                        !writer->storage.format->owns_file};
}
