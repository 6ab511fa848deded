/* Rows of gray or RGB pixels into an image file. No format seeks, so each can go into a pipe. */
#ifndef TW_APP_IMAGE_FORMATS_WRITER_H
#define TW_APP_IMAGE_FORMATS_WRITER_H

#include "app/image/formats/format.h"
#include "app/image/formats/pixels.h"
#include "core/memory.h"
#include "io/file/output_file.h"

/* The caller sets the first six fields, and zeros the rest. A writer does one image. */
struct tw_image_writer {
    tw_output_file *file;
    const tw_image_format *format;
    tw_image_shape shape; /* Of a type that the format holds. */
    const char *cards;    /* As a reader of this format gave them, or NULL. */
    bool continues;       /* The file has earlier frames. */
    bool has_luma;        /* The colour of a video comes as Y, Cb and Cr, and not as RGB. */

    void *state;
    tw_escape escape;
    void *scratch; /* Room for a row. */
    tw_arena arena;
};

bool tw_image_format_holds(const tw_image_format *format, twite_pixel_type type);

/* The writer must be closed even on failure. */
twite_status tw_image_begin(tw_image_writer *writer);
twite_status tw_image_write(tw_image_writer *writer, const void *pixels, size_t rows);

/* After the last row. It flushes the file. */
twite_status tw_image_end(tw_image_writer *writer);
void tw_image_writer_close(tw_image_writer *writer);

/* For formats. */

twite_status tw_image_write_native(tw_image_writer *writer, const void *row);

/* The row with its high bytes first: itself, or in `scratch`. The row may be `scratch`. */
const void *tw_image_big_endian(tw_image_writer *writer, const void *row);

#endif
