/* A result is the same however its image is laid out, cut or shared. */
#include <fenv.h>
#include <math.h>
#include <sys/mman.h>

#include "image/image_trial.h"

#define U8 TWITE_PIXEL_U8
#define F32 TWITE_PIXEL_F32

static const twite_image_step operators[] = {
    IMAGE_STEP(GAUSSIAN, .sigma = 0),
    IMAGE_STEP(GAUSSIAN, .sigma = 0.01),
    IMAGE_STEP(GAUSSIAN, .sigma = 1.4),
    IMAGE_STEP(GRADIENT_Y, .type = TWITE_PIXEL_I16),
    IMAGE_STEP(SOBEL, .l2 = 0),
    IMAGE_STEP(SOBEL, .l2 = 1, .type = TWITE_PIXEL_U16),
    IMAGE_STEP(CANNY, .low = 30, .high = 200),
    IMAGE_STEP(CANNY, .low = 20, .high = 90, .l2 = 1, .blur = 1, .one_hop = 1),
    IMAGE_STEP(HARRIS, .block = 0),
    IMAGE_STEP(HARRIS, .block = 4, .measure = TWITE_CORNER_NOBLE),
    IMAGE_STEP(HIGHPASS, .sigma = 2),
    IMAGE_STEP(LOWPASS, .sigma = 1, .type = U8)};

/* Slopes that wrap, under noise. */
static twite_image picture(size_t width, size_t height, twite_pixel_type type) {
    twite_image image = packed_image(width, height, type);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++)
            set_pixel(&image, x, y, (double)((x * y / 64 + x) % 200 + random_below(30)));
    }
    return image;
}

typedef struct trial {
    twite_image_step steps[3];
    size_t count;
    twite_image source, expected;
    twite_pipeline *pipeline;
} trial;

/* Some are large enough for several threads. The first ones try each operator alone. */
static trial begin(size_t number) {
    bool alone = number < TW_COUNT(operators);
    bool large = alone || number % 8 == 0;
    trial run = {.count = alone ? 1 : random_below(4)};
    for (size_t i = 0; i < run.count; i++)
        run.steps[i] = operators[alone ? number : random_below(TW_COUNT(operators))];
    size_t width = large ? 1024 + 37 * random_below(2) : 1 + random_below(200);
    size_t height = large ? 200 + random_below(9) : 1 + (random_below(90) >> random_below(5));
    run.source = picture(width, height, (twite_pixel_type)(1 + random_below(4)));
    run.expected = result_of(&run.source, run.steps, run.count);
    run.pipeline = pipeline_for(&run.source, run.steps, run.count, alone ? 3 : 1 + random_below(4));
    assert_true(!alone || info_of(run.pipeline).threads > 1);
    return run;
}

static void end(trial run) {
    twite_pipeline_destroy(run.pipeline);
    free(run.source.pixels);
    free(run.expected.pixels);
}

enum { TRIALS = 100 };

/* Mirrored, transposed or with gaps, at an odd address. `*memory` is to be freed. */
static twite_image scattered_like(twite_image model, char **memory) {
    size_t step = pixel_bytes(model.type) + 3 * random_below(2);
    bool transposed = random_below(4) == 0;
    size_t pitch = step * (transposed ? model.height : model.width) + random_below(70);
    *memory = must_allocate(pitch * (transposed ? model.width : model.height) + 1, 1);
    model.pixels = *memory + 1;
    model.row_stride = (ptrdiff_t)(transposed ? step : pitch);
    model.pixel_stride = (ptrdiff_t)(transposed ? pitch : step);
    bool flips[] = {random_below(4) == 0, random_below(2)};
    model.pixels =
        pixel_address(&model, flips[0] * (model.width - 1), flips[1] * (model.height - 1));
    model.pixel_stride *= flips[0] ? -1 : 1;
    model.row_stride *= flips[1] ? -1 : 1;
    return model;
}

TEST(strides_and_threads_change_no_bit) {
    seed_random(1);
    for (size_t i = 0; i < TRIALS; i++) {
        trial run = begin(i);
        char *memory[2];
        twite_image source = scattered_like(run.source, &memory[0]);
        twite_image target = scattered_like(run.expected, &memory[1]);
        copy_image(&source, &run.source);
        assert_ok(twite_pipeline_run(run.pipeline, &source, &target));
        assert_same_image(&target, &run.expected);
        assert_same_image(&source, &run.source);
        if (source.type == target.type) {
            assert_ok(twite_pipeline_run(run.pipeline, &source, &source));
            assert_same_image(&source, &run.expected);
        }
        free(memory[0]);
        free(memory[1]);
        end(run);
    }
}

TEST(a_row_may_replace_its_source_in_any_type_and_at_any_shift) {
    seed_random(2);
    for (size_t i = 0; i < TRIALS; i++) {
        trial run = begin(i);
        size_t pitch = (run.source.width + 8) * sizeof(float);
        char *memory = must_allocate(run.source.height, pitch);
        twite_image views[] = {run.source, run.expected};
        for (size_t k = 0; k < 2; k++) {
            views[k].pixels = memory + random_below(2) * 20;
            views[k].row_stride = (ptrdiff_t)pitch;
        }
        copy_image(&views[0], &run.source);
        assert_ok(twite_pipeline_run(run.pipeline, &views[0], &views[1]));
        assert_same_image(&views[1], &run.expected);
        free(memory);
        end(run);
    }
}

static void stream(const trial *run, const twite_image *target, size_t push_rows,
                   size_t pull_rows) {
    size_t delay = info_of(run->pipeline).delay;
    for (size_t pushed = 0, pulled = 0; pulled < target->height;) {
        size_t taken = 0;
        size_t given = 0;
        twite_image strip = rows_of(run->source, pushed, push_rows);
        if (pushed < target->height)
            assert_ok(twite_pipeline_push(run->pipeline, &strip, &taken));
        pushed += taken;
        strip = rows_of(*target, pulled, pull_rows);
        assert_ok(twite_pipeline_pull(run->pipeline, &strip, &given));
        size_t ready = pushed == target->height ? pushed : pushed - tw_min(pushed, delay);
        assert_int_equal(given, tw_min(ready - pulled, pull_rows));
        assert_true(taken + given > 0);
        pulled += given;
    }
}

TEST(strips_give_the_whole_image_as_soon_as_they_can) {
    static const size_t heights[] = {1, 2, 3, 37, 1000};
    seed_random(3);
    for (size_t i = 0; i < TRIALS; i++) {
        trial run = begin(i);
        size_t taken = 0;
        twite_image abandoned = rows_of(run.source, run.source.height / 2, 5);
        assert_ok(twite_pipeline_push(run.pipeline, &abandoned, &taken));
        assert_ok(twite_pipeline_reset(run.pipeline));
        for (size_t k = 0; k < TW_COUNT(heights); k += i < TW_COUNT(operators) ? 1 : 2) {
            twite_image target =
                packed_image(run.source.width, run.source.height, run.expected.type);
            stream(&run, &target, heights[k], heights[i % 2 ? k : random_below(TW_COUNT(heights))]);
            assert_same_image(&target, &run.expected);
            free(target.pixels);
        }
        end(run);
    }
}

TEST(rows_may_be_a_gigabyte_apart) {
    size_t stride = (size_t)1 << 30;
    char *memory = mmap(NULL, 5 * stride, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    twite_image packed = picture(16, 5, U8);
    twite_image source = {memory, 16, 5, U8, (ptrdiff_t)stride, 1};
    copy_image(&source, &packed);
    for (size_t i = 0; i < TW_COUNT(operators); i++) {
        twite_image expected = result_of(&packed, &operators[i], 1);
        twite_image target = {memory + 64,          16, 5, expected.type, (ptrdiff_t)stride,
                              expected.pixel_stride};
        assert_ok(twite_image_apply(&source, &target, &operators[i]));
        assert_same_image(&target, &expected);
        free(expected.pixels);
    }
    free(packed.pixels);
    munmap(memory, 5 * stride);
}

TEST(a_constant_stays_exactly_and_has_no_features) {
    static const twite_image_step blurs[] = {
        IMAGE_STEP(GAUSSIAN, .sigma = 0),  IMAGE_STEP(GAUSSIAN, .sigma = 0.3),
        IMAGE_STEP(GAUSSIAN, .sigma = 7),  IMAGE_STEP(GAUSSIAN, .sigma = TWITE_IMAGE_MAX_SIGMA),
        IMAGE_STEP(LOWPASS, .sigma = 0.7), IMAGE_STEP(LOWPASS, .sigma = 1e300)};
    static const twite_image_step finders[] = {
        IMAGE_STEP(SOBEL, .l2 = 1), IMAGE_STEP(CANNY, .low = -1, .high = -1),
        IMAGE_STEP(HARRIS, .measure = TWITE_CORNER_NOBLE), IMAGE_STEP(HIGHPASS, .sigma = 3)};
    for (twite_pixel_type type = U8; type <= F32; type++) {
        twite_image flat = packed_image(67, 13, type);
        for (size_t i = 0; i < flat.width * flat.height; i++)
            set_pixel(&flat, i % flat.width, i / flat.width, 65534.7);
        twite_image result = packed_image(67, 13, type);
        for (size_t i = 0; i < TW_COUNT(blurs); i++) {
            assert_ok(twite_image_apply(&flat, &result, &blurs[i]));
            assert_same_image(&result, &flat);
        }
        for (size_t i = 0; i < TW_COUNT(finders); i++) {
            free(result.pixels);
            result = result_of(&flat, &finders[i], 1);
            assert_int_equal(count_nonzero(&result), 0);
        }
        twite_pipeline *pipeline =
            pipeline_for(&flat, &(twite_image_step)IMAGE_STEP(CORNERS, .quality = 0), 1, 1);
        const twite_corner *corners = NULL;
        size_t count = 1;
        assert_ok(twite_pipeline_run(pipeline, &flat, NULL));
        assert_ok(twite_pipeline_corners(pipeline, &corners, &count));
        assert_int_equal(count, 0);
        twite_pipeline_destroy(pipeline);
        free(flat.pixels);
        free(result.pixels);
    }
}

TEST(the_callers_rounding_mode_neither_matters_nor_changes) {
    twite_image source = picture(100, 9, F32);
    for (size_t i = 0; i < TW_COUNT(operators); i++) {
        twite_image expected = result_of(&source, &operators[i], 1);
        fesetround(FE_UPWARD);
        twite_image actual = result_of(&source, &operators[i], 1);
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        assert_int_equal(mode, FE_UPWARD);
        assert_same_image(&actual, &expected);
        free(actual.pixels);
        free(expected.pixels);
    }
    free(source.pixels);
}

#define assert_refused(call, words) assert_fails(call, TWITE_ERROR_ARGUMENT, words)

TEST(bad_options_are_named) {
    static const struct {
        twite_image_step step;
        const char *words;
    } bad[] = {{{0}, "steps[1].size"},
               {{.size = sizeof(twite_image_step)}, "steps[1].operation"},
               {IMAGE_STEP(SOBEL, .type = 5), "type"},
               {IMAGE_STEP(GAUSSIAN, .sigma = 1001), "to 1000"},
               {IMAGE_STEP(GAUSSIAN, .sigma = (double)NAN), "sigma"},
               {IMAGE_STEP(HIGHPASS, .sigma = 0), "above 0"},
               {IMAGE_STEP(CANNY, .high = (double)NAN), "high"},
               {IMAGE_STEP(HARRIS, .full_scale = -1), "full_scale"},
               {IMAGE_STEP(HARRIS, .block = 256), "to 255"},
               {IMAGE_STEP(HARRIS, .measure = 4), "measure"},
               {IMAGE_STEP(CORNERS, .quality = 1.5), "quality"},
               {IMAGE_STEP(CORNERS, .distance = -1), "distance"},
               {IMAGE_STEP(CORNERS, .distance = 0), "must be the last"}};
    twite_image_step steps[] = {operators[0], operators[0], operators[0]};
    twite_pipeline_options good = {sizeof good, 8, 8, U8, steps, 3, .threads = 0};
    twite_pipeline *pipeline = NULL;
    twite_pipeline_options sizes[] = {good, good, good, good, good, good};
    sizes[0].width = 0;
    sizes[1].width = sizes[1].height = 300000;
    sizes[2].type = TWITE_PIXEL_DEFAULT;
    sizes[3].step_count = 65;
    sizes[4].threads = 1025;
    sizes[5].steps = NULL;
    const char *words[] = {"a side", "2^36", "type", "step_count", "threads", "steps[0] is NULL"};
    for (size_t i = 0; i < TW_COUNT(sizes); i++)
        assert_refused(twite_pipeline_create(&sizes[i], &pipeline), words[i]);
    for (size_t i = 0; i < TW_COUNT(bad); i++) {
        steps[1] = bad[i].step;
        assert_refused(twite_pipeline_create(&good, &pipeline), bad[i].words);
        assert_null(pipeline);
    }
}

TEST(bad_views_are_refused_before_anything_is_written) {
    twite_image memory = picture(40, 20, U8);
    twite_image before = result_of(&memory, NULL, 0);
    twite_image source = {memory.pixels, 10, 8, U8, 40, 1};
    twite_pipeline *pipeline = pipeline_for(&source, operators, 1, 1);
    const struct {
        twite_image target;
        const char *words;
    } bad[] = {{{NULL, 10, 8, U8, 0, 0}, "target.pixels is NULL"},
               {{memory.pixels, 11, 8, U8, 40, 0}, "target.width is 11, not 10"},
               {{memory.pixels, 10, 7, U8, 40, 0}, "target.height is 7, not 8"},
               {{memory.pixels, 10, 8, F32, 40, 0}, "not TWITE_PIXEL_U8"},
               {{memory.pixels, 10, 8, U8, 9, 0}, "pixels overlap"},
               {{memory.pixels, 10, 8, U8, PTRDIFF_MIN, 0}, "more than memory"},
               {{memory.pixels, 10, 8, U8, 0, 0}, "source and target overlap"},
               {{pixel_address(&memory, 9, 1), 10, 8, U8, 40, 0}, "source and target overlap"}};
    for (size_t i = 0; i < TW_COUNT(bad); i++)
        assert_refused(twite_pipeline_run(pipeline, &source, &bad[i].target), bad[i].words);
    assert_refused(twite_pipeline_run(pipeline, &source, NULL), "target is NULL");
    assert_refused(twite_pipeline_link(pipeline, 0, 0, 1, 1), "not Canny");
    const twite_corner *corners = NULL;
    size_t count = 0;
    assert_refused(twite_pipeline_corners(pipeline, &corners, &count), "last step");
    assert_same_image(&memory, &before);

    twite_image expected = result_of(&source, operators, 1);
    twite_image tile = {pixel_address(&memory, 10, 1), 10, 8, U8, 40, 1};
    assert_ok(twite_pipeline_run(pipeline, &source, &tile));
    assert_same_image(&tile, &expected);
    twite_pipeline_destroy(pipeline);
    free(memory.pixels);
    free(before.pixels);
    free(expected.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strides_and_threads_change_no_bit),
        cmocka_unit_test(a_row_may_replace_its_source_in_any_type_and_at_any_shift),
        cmocka_unit_test(strips_give_the_whole_image_as_soon_as_they_can),
        cmocka_unit_test(rows_may_be_a_gigabyte_apart),
        cmocka_unit_test(a_constant_stays_exactly_and_has_no_features),
        cmocka_unit_test(the_callers_rounding_mode_neither_matters_nor_changes),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(bad_views_are_refused_before_anything_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
