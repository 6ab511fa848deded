/* Where the image job's results go: images, frame after frame, or lists of corners. */
#ifndef TW_APP_IMAGE_OUTPUT_H
#define TW_APP_IMAGE_OUTPUT_H

#include "app/image/view.h"

/* All zeros is an output that can be closed. It must not move while it is open. */
typedef struct tw_image_output {
    const char *format_name;
    const tw_image_format *format; /* NULL for a list. */
    bool corners;                  /* They are listed, or drawn on the image. */
    bool holds_colour;
    bool is_default;  /* Nothing named the format. */
    bool takes_cards; /* The input has the same format. */
    bool has_luma;    /* As for a writer. The caller sets it. */
    tw_output_file file;
    bool json;           /* A list is JSON, or else CSV. */
    bool numbers_frames; /* A list gives each corner's frame. The caller sets it. */

    tw_image_shape first_shape;
    tw_image_writer writer;
    tw_image_view view;
    bool waits; /* Rows go to the view. */

    uint64_t frames, whole_bytes, corner_count; /* Of the frames that are complete. */
    twite_pixel_type type; /* In the file, of the last frame; TWITE_PIXEL_DEFAULT for a list. */
    double black, white;   /* The widest range that was scaled for viewing, or NaN. */
    bool scaled;
} tw_image_output;

/* Opens nothing, so that bad usage is found before the input is read. `format_name` may be NULL. */
twite_status tw_image_output_choose(tw_image_output *output, const char *path,
                                    const char *format_name, bool corners);

/* Once the input's format is known. By default, video stays video. */
void tw_image_output_follow(tw_image_output *output, const tw_image_format *input);

twite_status tw_image_output_open(tw_image_output *output, const char *path, tw_output_rules rules);
void tw_image_output_close(tw_image_output *output);

bool tw_image_output_takes_frames(const tw_image_output *output);

/* A list ignores the rows and their shape. */
twite_status tw_image_output_begin(tw_image_output *output, tw_image_shape shape,
                                   const char *cards);
twite_status tw_image_output_add(tw_image_output *output, const void *pixels, size_t rows);
twite_status tw_image_output_end(tw_image_output *output, const twite_corner *corners,
                                 size_t count);

/* After a failure: leaves the whole frames in NAME.part, and adds that to the error message. */
void tw_image_output_keep_part(tw_image_output *output);

/* Drops a frame that was begun, where the file can be cut, and commits the whole ones. */
twite_status tw_image_output_commit(tw_image_output *output);

#endif
