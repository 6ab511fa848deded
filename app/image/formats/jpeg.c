/* JPEG, through libjpeg's scanlines. Every call into it can leave by an escape. */
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "app/image/formats/orientation.h"
#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, OUTPUT_BYTES = 16 << 10 };

/* Some cameras pad a scan. More than this is left over because the decoder lost its way. */
enum { MOST_PADDING = 32 };

typedef struct decoding {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    uint8_t *row;
} decoding;

typedef struct encoding {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    JOCTET output[OUTPUT_BYTES];
} encoding;

static void reading_failed(j_common_ptr jpeg) {
    tw_image_reader *reader = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    int code = jpeg->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY)
        tw_escape_on_failure(&reader->escape, TW_OUT_OF_MEMORY());
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED || code == JERR_IMAGE_TOO_BIG)
        tw_escape_on_failure(&reader->escape,
                             TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                                     "%s: is past a limit of libjpeg (%s); save it as TIFF",
                                     reader->source.file.name, message));
    tw_escape_on_failure(&reader->escape, tw_image_damaged(reader, message));
}

/* After most warnings, libjpeg would make up the pixels that it lacks. */
static void reading_warned(j_common_ptr jpeg, int level) {
    const tw_image_reader *reader = jpeg->client_data;
    int code = jpeg->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL)
        return;
    bool in_header = reader->stored.width == 0;
    if (code != JWRN_EXTRANEOUS_DATA || (!in_header && jpeg->err->msg_parm.i[0] > MOST_PADDING))
        reading_failed(jpeg);
    if (!in_header)
        tw_note(reader->notes, "%s: has stray bytes after a scan, so it may be damaged",
                reader->source.file.name);
}

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

/* libjpeg reads in the source's own buffer. */
static boolean fill(j_decompress_ptr jpeg) {
    tw_image_reader *reader = jpeg->client_data;
    tw_source *source = &reader->source;
    tw_escape_on_failure(&reader->escape, tw_source_need(source));
    jpeg->src->next_input_byte = (const JOCTET *)tw_source_next(source);
    jpeg->src->bytes_in_buffer = tw_source_ready(source);
    source->used += tw_source_ready(source);
    return TRUE;
}

static void skip(j_decompress_ptr jpeg, long bytes) {
    size_t left = bytes > 0 ? (size_t)bytes : 0;
    for (; left > jpeg->src->bytes_in_buffer; fill(jpeg))
        left -= jpeg->src->bytes_in_buffer;
    jpeg->src->next_input_byte += left;
    jpeg->src->bytes_in_buffer -= left;
}

static unsigned orientation_of(j_decompress_ptr jpeg) {
    static const char mark[6] = "Exif";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length > sizeof mark && memcmp(marker->data, mark, sizeof mark) == 0)
            return tw_exif_orientation(marker->data + sizeof mark,
                                       marker->data_length - sizeof mark);
    }
    return 0;
}

static twite_status open_jpeg(tw_image_reader *reader) {
    decoding *self = reader->state;
    j_decompress_ptr jpeg = &self->jpeg;
    jpeg->err = jpeg_std_error(&self->errors);
    jpeg->err->error_exit = reading_failed;
    jpeg->err->emit_message = reading_warned;
    jpeg->client_data = reader;
    jpeg_create_decompress(jpeg);
    self->source = (struct jpeg_source_mgr){
        NULL, 0, do_nothing, fill, skip, jpeg_resync_to_restart, do_nothing};
    jpeg->src = &self->source;
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    TW_TRY(tw_image_set_shape(reader, jpeg->image_width, jpeg->image_height,
                              tw_pixel_number(TWITE_PIXEL_U8), jpeg->num_components >= 3));
    reader->orientation = orientation_of(jpeg);
    uint64_t blocks = 0;
    for (int i = 0; i < jpeg->num_components; i++)
        blocks +=
            (uint64_t)jpeg->comp_info[i].width_in_blocks * jpeg->comp_info[i].height_in_blocks;
    /* A Huffman code takes one bit at least for a block. */
    TW_TRY(tw_source_check_size(&reader->source, jpeg->arith_code ? 0 : blocks / 8));
    reader->held_bytes += jpeg_has_multiple_scans(jpeg) ? blocks * sizeof(JBLOCK) : 0;
    self->row = tw_image_hold(reader, jpeg->image_width, (uint64_t)jpeg->num_components);
    return self->row ? TWITE_OK : TWITE_ERROR_MEMORY;
}

/* Adobe's files, which are nearly all, store 255 for no ink. */
static void inks_to_rgb(uint8_t *pixels, size_t count, bool inverted) {
    unsigned flip = inverted ? 0 : UINT8_MAX;
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        for (size_t i = 0; i < 3; i++)
            pixel[i] = (uint8_t)(((pixel[i] ^ flip) * (pixel[3] ^ flip) + 127) / UINT8_MAX);
    }
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    decoding *self = reader->state;
    if (y == 0)
        jpeg_start_decompress(&self->jpeg);
    jpeg_read_scanlines(&self->jpeg, &self->row, 1);
    if (self->jpeg.out_color_space == JCS_CMYK)
        inks_to_rgb(self->row, reader->stored.width, self->jpeg.saw_Adobe_marker);
    tw_image_make_pixels(reader, self->row,
                         tw_big_endian_samples(1, (size_t)self->jpeg.output_components),
                         reader->stored.width, row);
    return TWITE_OK;
}

static twite_status finish(tw_image_reader *reader) {
    decoding *self = reader->state;
    jpeg_finish_decompress(&self->jpeg);
    reader->source.used -= self->source.bytes_in_buffer;
    return tw_image_look_for_more(reader);
}

static void close_reader(tw_image_reader *reader) {
    jpeg_destroy_decompress(&((decoding *)reader->state)->jpeg);
}

static void writing_failed(j_common_ptr jpeg) {
    tw_image_writer *writer = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    tw_escape_on_failure(&writer->escape,
                         TW_FAIL(TWITE_ERROR_IO, "%s: cannot write: %s; write PNG or TIFF",
                                 writer->file->name, message));
}

static void ignore_warning(j_common_ptr jpeg, int level) {
    (void)jpeg;
    (void)level;
}

static void start_output(j_compress_ptr jpeg) {
    encoding *self = ((tw_image_writer *)jpeg->client_data)->state;
    self->destination.next_output_byte = self->output;
    self->destination.free_in_buffer = OUTPUT_BYTES;
}

static void write_output(j_compress_ptr jpeg, size_t bytes) {
    tw_image_writer *writer = jpeg->client_data;
    tw_escape_on_failure(&writer->escape,
                         tw_output_write(writer->file, ((encoding *)writer->state)->output, bytes));
    start_output(jpeg);
}

static boolean empty_output(j_compress_ptr jpeg) {
    write_output(jpeg, OUTPUT_BYTES);
    return TRUE;
}

static void end_output(j_compress_ptr jpeg) {
    write_output(jpeg, OUTPUT_BYTES - jpeg->dest->free_in_buffer);
}

static twite_status begin(tw_image_writer *writer) {
    encoding *self = writer->state;
    self->jpeg.err = jpeg_std_error(&self->errors);
    self->jpeg.err->error_exit = writing_failed;
    self->jpeg.err->emit_message = ignore_warning;
    self->jpeg.client_data = writer;
    jpeg_create_compress(&self->jpeg);
    self->destination =
        (struct jpeg_destination_mgr){NULL, 0, start_output, empty_output, end_output};
    self->jpeg.dest = &self->destination;
    self->jpeg.image_width = (JDIMENSION)writer->shape.width;
    self->jpeg.image_height = (JDIMENSION)writer->shape.height;
    self->jpeg.input_components = (int)writer->shape.channels;
    self->jpeg.in_color_space = writer->shape.channels > 1 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&self->jpeg);
    jpeg_set_quality(&self->jpeg, QUALITY, TRUE);
    jpeg_start_compress(&self->jpeg, TRUE);
    return TWITE_OK;
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    encoding *self = writer->state;
    jpeg_write_scanlines(&self->jpeg, (JSAMPROW[]){(JSAMPROW)row}, 1);
    return TWITE_OK;
}

static twite_status end(tw_image_writer *writer) {
    encoding *self = writer->state;
    jpeg_finish_compress(&self->jpeg);
    return TWITE_OK;
}

static void close_writer(tw_image_writer *writer) {
    jpeg_destroy_compress(&((encoding *)writer->state)->jpeg);
}

const tw_image_format tw_jpeg_format = {
    "JPEG",
    {"jpeg", "jpg", "jpe", "jfif", NULL},
    {sizeof(decoding), "\xff\xd8\xff", .open = open_jpeg, read_row, finish, .close = close_reader},
    {sizeof(encoding), .begin = begin, write_row, end, .close = close_writer}};
