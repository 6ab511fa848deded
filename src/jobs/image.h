/* Takes an image, or a stream of frames, through the steps of a pipeline into a file. */
#ifndef TW_JOBS_IMAGE_H
#define TW_JOBS_IMAGE_H

#include "formats/image/pixels.h"
#include "formats/text.h"
#include "jobs/progress.h"

typedef struct tw_image_request {
    const char *input, *output;
    const char *input_format, *output_format; /* Or NULL. */
    bool force;
    /* A Sobel step's `type` counts only where it would otherwise saturate to U8. */
    twite_image_step steps[TWITE_IMAGE_MAX_STEPS];
    size_t step_count;
    size_t threads; /* 0 for the CPUs allowed. */
    tw_observer observer;
} tw_image_request;

/* Of a stream, the shapes are those of its last frame. */
typedef struct tw_image_result {
    const char *input_format, *output_format;
    tw_image_shape input;
    twite_pixel_type type; /* In the output; TWITE_PIXEL_DEFAULT for a list. */
    uint64_t frames;
    bool has_corners;
    uint64_t corners;
    double black, white; /* The values that were scaled to them, or NaN. */
    size_t threads;
    double seconds;
} tw_image_result;

twite_status tw_image_run(const tw_image_request *request, tw_image_result *result,
                          tw_notes *notes);

#endif
