#include "app/image/formats/reader.h"

#include <string.h>

#include "app/cli/interrupt.h"
#include "app/image/formats/orientation.h"
#include "core/error.h"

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
    *reader = (tw_image_reader){.source = reader->source,
                                .format = reader->format,
                                .notes = reader->notes,
                                .frame = reader->frame};
}

static bool is_held_whole(const tw_image_reader *reader) {
    return !tw_orientation_keeps_rows(reader->orientation);
}

static twite_status open_image(tw_image_reader *reader) {
    reader->state = tw_image_hold(reader, 1, reader->format->decoder.state_bytes);
    if (!reader->state)
        return TWITE_ERROR_MEMORY;
    TW_TRY(reader->format->decoder.open(reader));
    reader->shape = tw_oriented_shape(reader->stored, reader->orientation);
    reader->unturned = tw_image_hold(reader, is_held_whole(reader) ? reader->stored.height : 1,
                                     tw_row_bytes(reader->stored));
    return reader->unturned ? TWITE_OK : TWITE_ERROR_MEMORY;
}

twite_status tw_image_open(tw_image_reader *reader, const char *path, const char *format_name,
                           tw_notes *notes) {
    *reader = (tw_image_reader){.notes = notes};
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
        tw_image_shape one_row = {reader->stored.width, 1, reader->stored.type};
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
