/* PNG, through libpng. Every call into it can leave by the reader's or the writer's escape. */
#include <png.h>
#include <string.h>

#include "app/image/formats/orientation.h"
#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"

enum { DEFLATE_BEST_RATIO = 1032, COMPRESSION_LEVEL = 4 };

typedef struct codec {
    png_structp png;
    png_infop info;
    /* For reading. */
    tw_samples samples;
    size_t row_bytes;
    int passes;
    uint8_t *rows; /* One, or all of an interlaced image. */
} codec;

static void reading_failed(png_structp png, png_const_charp message) {
    tw_image_reader *reader = png_get_error_ptr(png);
    tw_escape_on_failure(&reader->escape, tw_image_damaged(reader, message));
}

/* A wrong checksum of the pixels is only a warning to libpng. */
static void reading_warned(png_structp png, png_const_charp message) {
    if (strncmp(message, "IDAT", 4) == 0 && strstr(message, "data check"))
        reading_failed(png, message);
}

static void read_bytes(png_structp png, png_bytep to, size_t bytes) {
    tw_image_reader *reader = png_get_io_ptr(png);
    tw_escape_on_failure(&reader->escape, tw_source_read(&reader->source, to, bytes));
}

static unsigned orientation_of(const codec *self) {
    png_uint_32 bytes = 0;
    png_bytep exif = NULL;
    return png_get_eXIf_1(self->png, self->info, &bytes, &exif) ? tw_exif_orientation(exif, bytes)
                                                                : 0;
}

static twite_status open_png(tw_image_reader *reader) {
    codec *self = reader->state;
    self->png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, reading_failed, reading_warned);
    self->info = png_create_info_struct(self->png);
    if (!self->info)
        return TW_OUT_OF_MEMORY();
    png_structp png = self->png;
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(png, self->info);

    uint64_t height = png_get_image_height(png, self->info);
    size_t sample_bytes = png_get_bit_depth(png, self->info) == 16 ? 2 : 1;
    TW_TRY(tw_image_set_shape(reader, png_get_image_width(png, self->info), height,
                              tw_big_endian_samples(sample_bytes, 1).type,
                              png_get_color_type(png, self->info) & PNG_COLOR_MASK_COLOR));
    TW_TRY(tw_source_check_size(&reader->source,
                                height * png_get_rowbytes(png, self->info) / DEFLATE_BEST_RATIO));
    reader->orientation = orientation_of(self);
    png_unknown_chunkp animation = NULL;
    if (png_get_unknown_chunks(png, self->info, &animation) > 0)
        tw_image_note_more(reader, "frames");

    png_set_expand(png);
    self->passes = png_set_interlace_handling(png);
    png_read_update_info(png, self->info);
    self->samples = tw_big_endian_samples(sample_bytes, png_get_channels(png, self->info));
    self->row_bytes = png_get_rowbytes(png, self->info);
    self->rows = tw_image_hold(reader, self->passes > 1 ? height : 1, self->row_bytes);
    return self->rows ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static const uint8_t *decode_row(const codec *self, size_t y, size_t height) {
    if (self->passes == 1) {
        png_read_row(self->png, self->rows, NULL);
        return self->rows;
    }
    for (size_t i = 0; y == 0 && i < (size_t)self->passes * height; i++)
        png_read_row(self->png, self->rows + i % height * self->row_bytes, NULL);
    return self->rows + y * self->row_bytes;
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    codec *self = reader->state;
    tw_image_make_pixels(reader, decode_row(self, y, reader->stored.height), self->samples,
                         reader->stored.width, row);
    return TWITE_OK;
}

static twite_status finish(tw_image_reader *reader) {
    codec *self = reader->state;
    png_read_end(self->png, self->info);
    if (reader->orientation == 0 && orientation_of(self) > TW_ORIENTATION_UPRIGHT)
        tw_note(reader->notes,
                "%s: its EXIF orientation comes after the pixels, and is not applied",
                reader->source.file.name);
    return tw_image_look_for_more(reader);
}

static void close_reader(tw_image_reader *reader) {
    codec *self = reader->state;
    png_destroy_read_struct(&self->png, &self->info, NULL);
}

static void writing_failed(png_structp png, png_const_charp message) {
    tw_image_writer *writer = png_get_error_ptr(png);
    tw_escape_on_failure(&writer->escape, TW_FAIL(TWITE_ERROR_IO, "%s: cannot write: %s",
                                                  writer->file->name, message));
}

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void ignore_flush(png_structp png) {
    (void)png;
}

static void write_bytes(png_structp png, png_bytep data, size_t bytes) {
    tw_image_writer *writer = png_get_io_ptr(png);
    tw_escape_on_failure(&writer->escape, tw_output_write(writer->file, data, bytes));
}

static twite_status begin(tw_image_writer *writer) {
    codec *self = writer->state;
    self->png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, writer, writing_failed, ignore_warning);
    self->info = png_create_info_struct(self->png);
    if (!self->info)
        return TW_OUT_OF_MEMORY();
    png_set_write_fn(self->png, writer, write_bytes, ignore_flush);
    png_set_user_limits(self->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(self->png, COMPRESSION_LEVEL);
    png_set_IHDR(self->png, self->info, (png_uint_32)writer->shape.width,
                 (png_uint_32)writer->shape.height, writer->shape.type == TWITE_PIXEL_U8 ? 8 : 16,
                 writer->shape.channels > 1 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(self->png, self->info);
    return TWITE_OK;
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    codec *self = writer->state;
    png_write_row(self->png, tw_image_big_endian(writer, row));
    return TWITE_OK;
}

static twite_status end(tw_image_writer *writer) {
    codec *self = writer->state;
    png_write_end(self->png, NULL);
    return TWITE_OK;
}

static void close_writer(tw_image_writer *writer) {
    codec *self = writer->state;
    png_destroy_write_struct(&self->png, &self->info);
}

const tw_image_format tw_png_format = {
    "PNG",
    {"png", NULL},
    {sizeof(codec), "\x89PNG", .open = open_png, read_row, finish, .close = close_reader},
    {sizeof(codec), .holds_u16 = true, .begin = begin, write_row, end, .close = close_writer}};
