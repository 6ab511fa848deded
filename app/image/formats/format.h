/* What an image format implements, and the list of them. */
#ifndef TW_APP_IMAGE_FORMATS_FORMAT_H
#define TW_APP_IMAGE_FORMATS_FORMAT_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "twite/core.h"

#define TW_IMAGE_FORMAT_NAMES "png, jpeg, tiff, fits, pnm, y4m or npy"

enum { TW_IMAGE_MARK_BYTES = 8 };

typedef struct tw_image_reader tw_image_reader;
typedef struct tw_image_writer tw_image_writer;

/* The way out of a library's callbacks, which cannot return a failure. The reader and the writer
 * set it before each call into a format, but for `find_frame` and `close`. */
typedef struct tw_escape {
    jmp_buf place;
    twite_status failure;
} tw_escape;

static inline void tw_escape_on_failure(tw_escape *escape, twite_status status) {
    escape->failure = status;
    if (status != TWITE_OK)
        longjmp(escape->place, 1);
}

typedef struct tw_image_decoder {
    size_t state_bytes; /* The reader's `state` has that many zeros before each image. */
    const char *mark;   /* What its files start with; or NULL, if it takes `recognise` to tell. */
    /* `start` ends with a NUL, after TW_IMAGE_MARK_BYTES or at the end of the file. */
    bool (*recognise)(const char *start, size_t bytes);
    /* Reads a header, and calls tw_image_set_shape() before it allocates for rows. */
    twite_status (*open)(tw_image_reader *reader);
    /* Rows are asked for in the file's order, unless `open` has set `seeks`. */
    twite_status (*read_row)(tw_image_reader *reader, size_t y, void *row);
    /* The rest may be NULL. This one checks what follows the last row. */
    twite_status (*finish)(tw_image_reader *reader);
    /* Goes to the header of the next frame, if there is one. */
    twite_status (*find_frame)(tw_image_reader *reader, bool *found);
    void (*close)(tw_image_reader *reader);
} tw_image_decoder;

typedef struct tw_image_encoder {
    size_t state_bytes;
    bool holds_u16, holds_all_types;
    twite_status (*begin)(tw_image_writer *writer);
    twite_status (*write_row)(tw_image_writer *writer, const void *row);
    /* These may be NULL. */
    twite_status (*end)(tw_image_writer *writer);
    void (*close)(tw_image_writer *writer);
    bool only_gray;
    bool has_one_shape; /* For all its frames. */
} tw_image_encoder;

typedef struct tw_image_format {
    const char *title;
    const char *extensions[5]; /* Ends with NULL. The first is the name of the format. */
    tw_image_decoder decoder;
    tw_image_encoder encoder;
} tw_image_format;

extern const tw_image_format tw_png_format, tw_jpeg_format, tw_tiff_format, tw_fits_format,
    tw_pnm_format, tw_y4m_format, tw_npy_image_format;

/* Each is NULL if there is none. An extension is also a name. */
const tw_image_format *tw_image_format_named(const char *name);
const tw_image_format *tw_image_format_of_path(const char *path);
const tw_image_format *tw_image_format_of_content(const char *start, size_t bytes);

static inline bool tw_image_format_matches(const tw_image_format *format, const char *start,
                                           size_t bytes) {
    const char *mark = format->decoder.mark;
    return mark ? strncmp(start, mark, strlen(mark)) == 0 : format->decoder.recognise(start, bytes);
}

static inline bool tw_image_format_has_frames(const tw_image_format *format) {
    return format->decoder.find_frame != NULL;
}

#endif
