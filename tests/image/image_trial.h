/* Images and pipelines for the tests of twite/image.h. */
#ifndef TEST_C_IMAGE_TRIAL_H
#define TEST_C_IMAGE_TRIAL_H

#include <stdlib.h>

#include "core/integer.h"
#include "support/image_reference.h"
#include "support/testing.h"

static inline twite_pipeline *pipeline_for(const twite_image *model, const twite_image_step *steps,
                                           size_t count, size_t threads) {
    twite_pipeline_options options = {sizeof options, model->width, model->height,     model->type,
                                      steps,          count,        .threads = threads};
    twite_pipeline *pipeline = NULL;
    assert_ok(twite_pipeline_create(&options, &pipeline));
    return pipeline;
}

static inline twite_pipeline_info info_of(const twite_pipeline *pipeline) {
    twite_pipeline_info info = {.size = sizeof info};
    assert_ok(twite_pipeline_describe(pipeline, &info));
    return info;
}

static inline twite_image rows_of(twite_image image, size_t first, size_t most) {
    image.pixels = pixel_address(&image, 0, first);
    image.height = tw_min(most, image.height - first);
    return image;
}

/* Out of place, on one thread. */
static inline twite_image result_of(const twite_image *source, const twite_image_step *steps,
                                    size_t count) {
    twite_pipeline *pipeline = pipeline_for(source, steps, count, 1);
    twite_image result = packed_image(source->width, source->height, info_of(pipeline).type);
    assert_ok(twite_pipeline_run(pipeline, source, &result));
    twite_pipeline_destroy(pipeline);
    return result;
}

static inline void copy_image(const twite_image *to, const twite_image *from) {
    for (size_t y = 0; y < from->height; y++) {
        for (size_t x = 0; x < from->width; x++)
            memcpy(pixel_address(to, x, y), pixel_address(from, x, y), pixel_bytes(from->type));
    }
}

static inline void assert_same_image(const twite_image *actual, const twite_image *expected) {
    twite_image packed = packed_image(actual->width, actual->height, actual->type);
    copy_image(&packed, actual);
    assert_true(
        memcmp(packed.pixels, expected->pixels, packed.height * (size_t)packed.row_stride) == 0);
    free(packed.pixels);
}

static inline size_t count_nonzero(const twite_image *image) {
    size_t count = 0;
    for (size_t y = 0; y < image->height; y++) {
        for (size_t x = 0; x < image->width; x++)
            count += pixel_at(image, x, y) != 0;
    }
    return count;
}

#endif
