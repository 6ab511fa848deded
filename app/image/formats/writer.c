#include "app/image/formats/writer.h"

#include "core/error.h"

bool tw_image_format_holds(const tw_image_format *format, twite_pixel_type type) {
    return type == TWITE_PIXEL_U8 || format->encoder.holds_all_types ||
           (type == TWITE_PIXEL_U16 && format->encoder.holds_u16);
}

twite_status tw_image_begin(tw_image_writer *writer) {
    writer->state = tw_arena_array(&writer->arena, 1, writer->format->encoder.state_bytes);
    writer->scratch = tw_arena_array(&writer->arena, 1, tw_row_bytes(writer->shape));
    if (setjmp(writer->escape.place))
        return writer->escape.failure;
    return writer->arena.failed ? TWITE_ERROR_MEMORY : writer->format->encoder.begin(writer);
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    if (setjmp(writer->escape.place))
        return writer->escape.failure;
    return writer->format->encoder.write_row(writer, row);
}

twite_status tw_image_write(tw_image_writer *writer, const void *pixels, size_t rows) {
    size_t row_bytes = tw_row_bytes(writer->shape);
    for (size_t y = 0; y < rows; y++)
        TW_TRY(write_row(writer, (const char *)pixels + y * row_bytes));
    return TWITE_OK;
}

twite_status tw_image_end(tw_image_writer *writer) {
    if (setjmp(writer->escape.place))
        return writer->escape.failure;
    if (writer->format->encoder.end)
        TW_TRY(writer->format->encoder.end(writer));
    return tw_output_flush(writer->file);
}

void tw_image_writer_close(tw_image_writer *writer) {
    if (writer->state && writer->format->encoder.close)
        writer->format->encoder.close(writer);
    tw_arena_free(&writer->arena);
    *writer = (tw_image_writer){0};
}

twite_status tw_image_write_native(tw_image_writer *writer, const void *row) {
    return tw_output_write(writer->file, row, tw_row_bytes(writer->shape));
}

const void *tw_image_big_endian(tw_image_writer *writer, const void *row) {
    size_t bytes = tw_pixel_bytes(writer->shape.type);
    size_t width = writer->shape.width * writer->shape.channels;
    if (bytes == 1 || !TW_LITTLE_ENDIAN)
        return row;
    for (size_t x = 0; bytes == 2 && x < width; x++)
        ((uint16_t *)writer->scratch)[x] = __builtin_bswap16(((const uint16_t *)row)[x]);
    for (size_t x = 0; bytes == 4 && x < width; x++)
        ((uint32_t *)writer->scratch)[x] = __builtin_bswap32(((const uint32_t *)row)[x]);
    return writer->scratch;
}
