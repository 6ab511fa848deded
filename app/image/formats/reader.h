/* An image file of any format as rows of gray or RGB pixels, the right way up. Errors name the
 * file. */
#ifndef TW_APP_IMAGE_FORMATS_READER_H
#define TW_APP_IMAGE_FORMATS_READER_H

#include "app/image/formats/format.h"
#include "app/image/formats/pixels.h"
#include "app/image/formats/source.h"
#include "app/image/formats/spool.h"
#include "core/memory.h"
#include "io/text/text.h"

enum { TW_STREAM_HEADER_BYTES = 512 };

/* All zeros is a reader that can be closed. It must not move while it is open. */
struct tw_image_reader {
    tw_source source;
    const tw_image_format *format;
    tw_notes *notes;
    bool keeps_colour; /* Or else colour becomes gray. */
    bool keeps_luma;   /* The colour of a video stays Y, Cb and Cr. The caller may set it. */
    char stream_header[TW_STREAM_HEADER_BYTES]; /* The format's, for all frames. */
    uint64_t frame;                             /* From 0. */
    tw_image_shape shape;
    size_t row; /* The next one. */

    /* The format's. All of it lasts for one image. */
    tw_image_shape stored; /* Before it is turned. */
    unsigned orientation;  /* As in EXIF; 0 is also upright. */
    bool seeks;
    bool loads_all;    /* Its first row costs the whole image. */
    bool forks;        /* So no other thread may be in its library. */
    const char *cards; /* What a writer of the same format carries over from the header; or NULL. */
    void *state;
    tw_escape escape;
    tw_arena arena;
    uint64_t held_bytes;

    size_t stored_row; /* The next one. */
    char *unturned;    /* A stored row, or all of them. */
    bool rounded;

    tw_spool
        copy; /* Of the rows that were read, where they are wanted again and cannot be sought. */
    bool reads_copy; /* Rows now come from that copy. */
};

/* `format_name` may be NULL. The reader must be closed even on failure. */
twite_status tw_image_open(tw_image_reader *reader, const char *path, const char *format_name,
                           bool keeps_colour, tw_notes *notes);
void tw_image_close(tw_image_reader *reader);

/* Reads the next rows, which the image has, into packed pixels. With the last of them, it checks
 * the end of the file. */
twite_status tw_image_read(tw_image_reader *reader, void *pixels, size_t rows);

/* Makes `row` the next one. Where a file can only be read in order, the rows before it are decoded
 * and dropped, and there is no way back. */
twite_status tw_image_seek(tw_image_reader *reader, size_t row);

/* Before the first row: lets the image be read twice. If the file can only be read in order, the
 * rows are set aside as they are read. */
twite_status tw_image_allow_rewind(tw_image_reader *reader);

/* After that call and the last row: makes the first row the next one. */
twite_status tw_image_rewind(tw_image_reader *reader);

/* Whether some rows can be read without the others. */
bool tw_image_reads_in_parts(const tw_image_reader *reader);

/* After the last row: opens the next frame of a stream, if there is one. */
twite_status tw_image_next_frame(tw_image_reader *reader, bool *found);

/* Fails if work on this image cannot have so much memory, besides what the reader holds. */
twite_status tw_image_check_memory(const tw_image_reader *reader, uint64_t bytes);

/* Zeros that last for the image. NULL, with a message, if memory cannot hold them. */
void *tw_image_hold(tw_image_reader *reader, uint64_t count, uint64_t element_bytes);

/* For formats. */

/* Checks the limits. */
twite_status tw_image_set_shape(tw_image_reader *reader, uint64_t width, uint64_t height,
                                tw_npy_type samples, bool is_colour);

/* tw_make_gray() or tw_make_colour(), as the shape needs, with a note if it rounds. */
void tw_image_make_pixels(tw_image_reader *reader, const void *from, tw_samples samples,
                          size_t count, void *to);

twite_status tw_image_damaged(const tw_image_reader *reader, const char *fault);

/* That only the first of the file's `parts`, such as "pages", is read. */
void tw_image_note_more(const tw_image_reader *reader, const char *parts);

/* Adds that note if another image of the same format comes next. */
twite_status tw_image_look_for_more(tw_image_reader *reader);

#endif
