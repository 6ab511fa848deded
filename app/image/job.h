/* Takes an image, or a stream of frames, through the steps of a pipeline into a file. */
#ifndef TW_APP_IMAGE_JOB_H
#define TW_APP_IMAGE_JOB_H

#include "app/cli/progress.h"
#include "app/image/formats/reader.h"
#include "app/image/output.h"
#include "app/image/range.h"

/* One frame, for an engine. It reads all rows, and begins the output and adds the rows to it. */
typedef struct tw_image_frame {
    tw_image_reader *reader;
    tw_image_output *output;
    const twite_image_step *steps; /* As a pipeline takes them. */
    /* Takes the rows that have been read, and those that have been written. */
    void (*report)(void *context, size_t rows_read, size_t rows_written);
    /* NULL, unless a default follows the range of the pixels. The engine then calls it before it
     * runs the steps. It writes the steps anew, and returns the limits that the engine must give to
     * tw_clip_view() with the source. */
    tw_range (*take_ranges)(void *context, const tw_image_ranges *ranges, twite_image_step *steps);
    void *context;

    /* The engine sets these. */
    const twite_corner *corners;
    size_t corner_count;
    size_t threads;
} tw_image_frame;

typedef struct tw_image_engine {
    twite_status (*pass)(void *context, tw_image_frame *frame);
    void *context;
} tw_image_engine;

typedef struct tw_image_request {
    const char *input, *output;
    const char *input_format, *output_format; /* Or NULL. */
    bool force;
    /* A Sobel step's `type` counts only where it would otherwise saturate to U8. A threshold of
     * Canny that is NaN takes its default, which follows the range of the pixels, and so does a
     * quality of 0. */
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    size_t step_count;
    bool to_gray;   /* Colour is otherwise kept, if every step is a Gaussian. */
    size_t threads; /* 0 for the CPUs allowed. */
    size_t ranks;   /* 0 without them. */
    tw_observer observer;
    tw_image_engine engine; /* All zeros for one pipeline, through which the rows stream. */
} tw_image_request;

/* Of a stream, the shapes are those of its last frame. */
typedef struct tw_image_result {
    const char *input_format;
    tw_image_shape input;
    tw_image_output output; /* It is closed, and keeps its account of what was written. */
    size_t threads;         /* Of each rank. */
    double seconds;
} tw_image_result;

twite_status tw_image_run(const tw_image_request *request, tw_image_result *result,
                          tw_notes *notes);

/* The same, on ranks that each hold a tile. `threads` is those of a rank, and defaults to 1. */
twite_status tw_image_on_ranks(const tw_image_request *request, tw_image_result *result,
                               tw_notes *notes);

#endif
