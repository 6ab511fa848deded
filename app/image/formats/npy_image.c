/* numpy arrays of height x width, or of height x width x 1, 3 or 4 as gray, RGB or RGBA. */

#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"

typedef struct decoding {
    tw_npy_array array;
    tw_samples samples;
    /* A row. In Fortran order, where each row is spread over the file, all of it. */
    char *piece;
    size_t piece_bytes;
    bool loaded;
} decoding;

static twite_status open_npy(tw_image_reader *reader) {
    decoding *self = reader->state;
    tw_npy_array *array = &self->array;
    tw_input_file *file = &reader->source.file;
    TW_TRY(tw_npy_read_header(file, array));
    uint64_t channels = array->dimensions == 2 ? 1 : array->dimensions == 3 ? array->shape[2] : 0;
    if (channels != 1 && channels != 3 && channels != 4)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: is not an image; give it the shape (height, width), or (height, "
                       "width, 3) for RGB",
                       file->name);
    if (array->type.parts > 1)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: holds complex numbers; save abs(array) or array.real",
                       file->name);
    TW_TRY(tw_image_set_shape(reader, array->shape[1], array->shape[0], array->type, channels > 1));
    TW_TRY(tw_source_check_size(&reader->source, array->offset + array->bytes));

    size_t height = reader->stored.height;
    uint64_t piece_bytes = array->fortran_order ? array->bytes : array->bytes / height;
    self->piece = tw_image_hold(reader, 1, piece_bytes);
    self->piece_bytes = (size_t)piece_bytes;
    self->samples = (tw_samples){array->type, (size_t)channels, (size_t)channels, 1};
    if (array->fortran_order) {
        self->samples.pixel_step = height;
        self->samples.channel_step = height * reader->stored.width;
    }
    reader->seeks = file->seekable || array->fortran_order;
    reader->loads_all = array->fortran_order;
    return self->piece ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    decoding *self = reader->state;
    bool whole = self->array.fortran_order;
    if (reader->seeks && !whole)
        TW_TRY(
            tw_source_seek(&reader->source, self->array.offset + (uint64_t)y * self->piece_bytes));
    if (!self->loaded)
        TW_TRY(tw_source_read(&reader->source, self->piece, self->piece_bytes));
    self->loaded = whole;
    tw_image_make_pixels(reader, self->piece + (whole ? y * self->array.type.number_bytes : 0),
                         self->samples, reader->stored.width, row);
    return TWITE_OK;
}

static twite_status begin(tw_image_writer *writer) {
    char header[TW_NPY_HEADER_BYTES];
    char code[TW_NPY_CODE_BYTES];
    size_t bytes = tw_npy_header(
        header, tw_npy_type_code(tw_pixel_number(writer->shape.type), code),
        (uint64_t[]){writer->shape.height, writer->shape.width, writer->shape.channels},
        writer->shape.channels > 1 ? 3 : 2);
    return tw_output_write(writer->file, header, bytes);
}

const tw_image_format tw_npy_image_format = {
    ".npy",
    {"npy", NULL},
    {sizeof(decoding), "\x93NUMPY", .open = open_npy, read_row, .finish = tw_image_look_for_more},
    {.holds_all_types = true, .begin = begin, .write_row = tw_image_write_native}};
