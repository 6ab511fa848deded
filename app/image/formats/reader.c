#include "app/image/formats/reader.h"

#include <inttypes.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "app/cli/machine.h"
#include "app/image/formats/orientation.h"
#include "core/error.h"
#include "core/integer.h"

static twite_status unrecognised(const tw_image_reader *reader, const tw_image_format *expected) {
    const tw_input_file *file = &reader->source.file;
    if (file->buffered == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is empty", file->name);
    if (strncmp(file->buffer, "\x1f\x8b", 2) == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is compressed; pipe it in through zcat", file->name);
    if (expected)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: does not start as a %s file does; copy or save it again", file->name,
                       expected->title);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is not an image that Twite reads; convert it to " TW_IMAGE_FORMAT_NAMES,
                   file->name);
}

static void release_image(tw_image_reader *reader) {
    if (reader->state && reader->format->decoder.close)
        reader->format->decoder.close(reader);
    tw_arena_free(&reader->arena);
    tw_spool_close(&reader->copy);
    tw_image_reader kept = {.source = reader->source,
                            .format = reader->format,
                            .notes = reader->notes,
                            .keeps_colour = reader->keeps_colour,
                            .keeps_luma = reader->keeps_luma,
                            .frame = reader->frame};
    memcpy(kept.stream_header, reader->stream_header, sizeof kept.stream_header);
    *reader = kept;
}

static bool is_held_whole(const tw_image_reader *reader) {
    return !tw_orientation_keeps_rows(reader->orientation);
}

static twite_status open_image(tw_image_reader *reader) {
    reader->state = tw_image_hold(reader, 1, reader->format->decoder.state_bytes);
    if (!reader->state)
        return TWITE_ERROR_MEMORY;
    if (setjmp(reader->escape.place))
        return reader->escape.failure;
    TW_TRY(reader->format->decoder.open(reader));
    reader->shape = tw_oriented_shape(reader->stored, reader->orientation);
    reader->unturned = tw_image_hold(reader, is_held_whole(reader) ? reader->stored.height : 1,
                                     tw_row_bytes(reader->stored));
    return reader->unturned ? TWITE_OK : TWITE_ERROR_MEMORY;
}

twite_status tw_image_open(tw_image_reader *reader, const char *path, const char *format_name,
                           bool keeps_colour, tw_notes *notes) {
    *reader = (tw_image_reader){.notes = notes, .keeps_colour = keeps_colour};
    const tw_image_format *named = format_name ? tw_image_format_named(format_name) : NULL;
    if (format_name && !named)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--input-format: '%s' is not " TW_IMAGE_FORMAT_NAMES,
                       format_name);
    tw_input_file *file = &reader->source.file;
    TW_TRY(tw_input_open(file, path));
    TW_TRY(tw_source_peek(&reader->source, TW_IMAGE_MARK_BYTES));
    reader->format = tw_image_format_of_content(file->buffer, file->buffered);
    if (!reader->format || (named && named != reader->format))
        return unrecognised(reader, named ? named : tw_image_format_of_path(path));
    return open_image(reader);
}

void tw_image_close(tw_image_reader *reader) {
    release_image(reader);
    tw_input_close(&reader->source.file);
}

static twite_status check_interrupt(const tw_image_reader *reader) {
    return tw_interrupted()
               ? TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted", reader->source.file.name)
               : TWITE_OK;
}

static twite_status read_stored_row(tw_image_reader *reader, void *row) {
    if (setjmp(reader->escape.place))
        return reader->escape.failure;
    const tw_image_decoder *decoder = &reader->format->decoder;
    TW_TRY(check_interrupt(reader));
    TW_TRY(decoder->read_row(reader, reader->stored_row, row));
    bool last = ++reader->stored_row == reader->stored.height;
    return last && decoder->finish ? decoder->finish(reader) : TWITE_OK;
}

twite_status tw_image_read(tw_image_reader *reader, void *pixels, size_t rows) {
    size_t row_bytes = tw_row_bytes(reader->stored);
    if (reader->reads_copy) {
        TW_TRY(check_interrupt(reader));
        TW_TRY(tw_spool_read(&reader->copy, pixels, rows * row_bytes));
    } else if (is_held_whole(reader)) {
        while (reader->stored_row < reader->stored.height)
            TW_TRY(read_stored_row(reader, reader->unturned + reader->stored_row * row_bytes));
        tw_orient_rows(reader->unturned, reader->stored, reader->orientation, reader->row, rows,
                       pixels);
    } else {
        tw_image_shape one_row = {reader->stored.width, 1, reader->stored.type,
                                  reader->stored.channels};
        bool mirrored = reader->orientation == TW_ORIENTATION_MIRRORED;
        for (char *row = pixels; row < (char *)pixels + rows * row_bytes; row += row_bytes) {
            TW_TRY(read_stored_row(reader, mirrored ? reader->unturned : row));
            if (mirrored)
                tw_orient_rows(reader->unturned, one_row, reader->orientation, 0, 1, row);
        }
        if (reader->copy.file)
            TW_TRY(tw_spool_write(&reader->copy, pixels, rows * row_bytes));
    }
    reader->row += rows;
    return TWITE_OK;
}

twite_status tw_image_seek(tw_image_reader *reader, size_t row) {
    bool in_order = !reader->seeks && !is_held_whole(reader);
    if (row > reader->shape.height || (in_order && row < reader->row))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: cannot go from row %zu to row %zu",
                       reader->source.file.name, reader->row, row);
    while (in_order && reader->stored_row < row)
        TW_TRY(read_stored_row(reader, reader->unturned));
    if (!is_held_whole(reader))
        reader->stored_row = row;
    reader->row = row;
    return TWITE_OK;
}

twite_status tw_image_allow_rewind(tw_image_reader *reader) {
    if (reader->seeks || is_held_whole(reader))
        return TWITE_OK;
    return tw_spool_open(&reader->copy,
                         (uint64_t)reader->shape.height * tw_row_bytes(reader->shape));
}

twite_status tw_image_rewind(tw_image_reader *reader) {
    if (!reader->copy.file)
        return tw_image_seek(reader, 0);
    reader->reads_copy = true;
    reader->row = 0;
    return tw_spool_rewind(&reader->copy);
}

bool tw_image_reads_in_parts(const tw_image_reader *reader) {
    return reader->seeks && !reader->loads_all && !is_held_whole(reader);
}

twite_status tw_image_next_frame(tw_image_reader *reader, bool *found) {
    *found = false;
    if (tw_image_format_has_frames(reader->format))
        TW_TRY(reader->format->decoder.find_frame(reader, found));
    if (!*found)
        return TWITE_OK;
    release_image(reader);
    reader->frame++;
    return open_image(reader);
}

twite_status tw_image_damaged(const tw_image_reader *reader, const char *fault) {
    if (reader->frame > 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: frame %" PRIu64 " is damaged (%s); make it again",
                       reader->source.file.name, reader->frame, fault);
    return TW_FAIL(TWITE_ERROR_DATA, "%s: is a damaged %s file (%s); copy or save it again",
                   reader->source.file.name, reader->format->title, fault);
}

void tw_image_note_more(const tw_image_reader *reader, const char *parts) {
    tw_note(reader->notes, "%s: only the first of its %s is read", reader->source.file.name, parts);
}

twite_status tw_image_look_for_more(tw_image_reader *reader) {
    tw_source *source = &reader->source;
    TW_TRY(tw_source_peek(source, TW_IMAGE_MARK_BYTES));
    if (tw_image_format_matches(reader->format, tw_source_next(source), tw_source_ready(source)))
        tw_note(reader->notes, "%s: only the first of its images is read; pipe frames as PNM",
                reader->source.file.name);
    return TWITE_OK;
}

twite_status tw_image_set_shape(tw_image_reader *reader, uint64_t width, uint64_t height,
                                tw_npy_type samples, bool is_colour) {
    if (width == 0 || height == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no pixels: it is %" PRIu64 " x %" PRIu64,
                       reader->source.file.name, width, height);
    if (width > TWITE_IMAGE_MAX_SIDE || height > TWITE_IMAGE_MAX_SIDE ||
        width * height > TWITE_IMAGE_MAX_PIXELS)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: claims %" PRIu64 " x %" PRIu64 " pixels, and the limit is %d a side and "
            "%" PRIu64 " in all; cut it into parts",
            reader->source.file.name, width, height, TWITE_IMAGE_MAX_SIDE, TWITE_IMAGE_MAX_PIXELS);
    reader->stored = (tw_image_shape){(size_t)width, (size_t)height, tw_pixel_type_for(samples),
                                      is_colour && reader->keeps_colour ? 3 : 1};
    return TWITE_OK;
}

twite_status tw_image_check_memory(const tw_image_reader *reader, uint64_t bytes) {
    double memory = (double)tw_machine_memory();
    double needed = (double)bytes + (double)reader->held_bytes;
    if (needed <= memory)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_MEMORY,
                   "%s: its %zu x %zu pixels need %.1f GB at once, and this machine has %.1f GB of "
                   "memory; cut it into parts",
                   reader->source.file.name, reader->stored.width, reader->stored.height,
                   needed / 1e9, memory / 1e9);
}

void *tw_image_hold(tw_image_reader *reader, uint64_t count, uint64_t element_bytes) {
    size_t bytes =
        tw_saturating_product(tw_at_most(SIZE_MAX, count), tw_at_most(SIZE_MAX, element_bytes));
    if (tw_image_check_memory(reader, bytes) != TWITE_OK)
        return NULL;
    reader->held_bytes += bytes;
    void *held = tw_arena_array(&reader->arena, bytes, 1);
    if (!held)
        tw_set_message("%s: %s", reader->source.file.name, twite_error_message());
    return held;
}

void tw_image_make_pixels(tw_image_reader *reader, const void *from, tw_samples samples,
                          size_t count, void *to) {
    bool rounds =
        (reader->stored.channels > 1 ? tw_make_colour : tw_make_gray)(from, samples, count, to);
    if (rounds && !reader->rounded) {
        reader->rounded = true;
        tw_note(reader->notes, "%s: its values are rounded to float32, which has 7 digits",
                reader->source.file.name);
    }
}
