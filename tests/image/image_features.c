/* Edges that run far, and lists of corners. */
#include "image/image_trial.h"

static const size_t thread_counts[] = {1, 2, 7, 64};
static const twite_image_step canny = IMAGE_STEP(CANNY, .low = 50, .high = 150);

static size_t count_edges(const twite_image *source, size_t threads) {
    twite_image image = result_of(source, NULL, 0);
    twite_image expected = result_of(source, &canny, 1);
    twite_pipeline *pipeline = pipeline_for(source, &canny, 1, threads);
    assert_ok(twite_pipeline_run(pipeline, &image, &image));
    assert_same_image(&image, &expected);
    size_t count = count_nonzero(&image);
    twite_pipeline_destroy(pipeline);
    free(image.pixels);
    free(expected.pixels);
    return count;
}

TEST(one_bright_patch_lights_a_long_weak_edge) {
    twite_image image = packed_image(4000, 16, TWITE_PIXEL_U8);
    memset(pixel_address(&image, 0, 8), 20, (size_t)8 * 4000);
    assert_int_equal(count_edges(&image, 1), 0);
    for (size_t y = 8; y < 16; y++)
        memset(pixel_address(&image, 0, y), 60, 4);
    for (size_t i = 0; i < TW_COUNT(thread_counts); i++)
        assert_int_equal(count_edges(&image, thread_counts[i]), 4007);
    free(image.pixels);
}

/* A faint band, 4 pixels wide, that winds inwards from a bright start. */
static twite_image spiral(size_t side) {
    twite_image image = packed_image(side, side, TWITE_PIXEL_U8);
    size_t place[] = {4, 4};
    for (size_t leg = 0, length = side - 12; length >= 20; leg++) {
        length -= leg > 1 && leg % 2 ? 10 : 0;
        for (size_t i = 0; i < length; i++, place[leg % 2] += leg / 2 % 2 ? SIZE_MAX : 1) {
            for (size_t y = 0; y < 4; y++)
                memset(pixel_address(&image, place[0], place[1] + y), leg == 0 && i < 4 ? 60 : 20,
                       4);
        }
    }
    return image;
}

TEST(a_spiral_is_followed_to_its_end_across_all_threads) {
    twite_image image = spiral(700);
    double *expected = reference_step(&image, &canny);
    size_t count = 0;
    for (size_t i = 0; i < image.width * image.height; i++)
        count += expected[i] != 0;
    assert_true(count > 700 * 700 / 6);
    for (size_t i = 0; i < TW_COUNT(thread_counts); i++)
        assert_int_equal(count_edges(&image, thread_counts[i]), count);
    free(expected);
    free(image.pixels);
}

static void put_bit(uint64_t *plane, size_t row_words, size_t x, size_t y) {
    plane[y * row_words + x / 64] |= (uint64_t)1 << x % 64;
}

static void assert_strong(const twite_edge_planes *planes, const twite_image *size,
                          const double *classes) {
    size_t wrong = 0;
    for (size_t y = 0; y < size->height; y++) {
        for (size_t x = 0; x < size->width; x++)
            wrong += (planes->strong[y * planes->row_words + x / 64] >> x % 64 & 1) !=
                     (classes[y * size->width + x] == 2);
    }
    assert_int_equal(wrong, 0);
}

/* Around a share of 0.41, random pixels form long and branching chains, which fill the stack. */
TEST(planes_can_be_seeded_again_and_again) {
    seed_random(1);
    for (size_t round = 0; round < 24; round++) {
        twite_image image =
            packed_image(1 + random_below(600), 1 + random_below(400), TWITE_PIXEL_U8);
        size_t pixels = image.width * image.height;
        twite_pipeline *pipeline = pipeline_for(&image, &canny, 1, 1 + round % 3);
        twite_edge_planes planes = {.size = sizeof planes};
        assert_fails(twite_pipeline_edges(pipeline, &planes), TWITE_ERROR_ARGUMENT, "last push");
        size_t rows = 0;
        assert_ok(twite_pipeline_push(pipeline, &image, &rows));
        assert_ok(twite_pipeline_edges(pipeline, &planes));
        double *classes = must_allocate(pixels, sizeof *classes);
        for (size_t i = 0; i < pixels; i++) {
            classes[i] = random_below(100) < 36 + round;
            if (classes[i] == 1)
                put_bit(planes.weak, planes.row_words, i % image.width, i / image.width);
        }
        for (size_t seed = 0; seed < 4; seed++) {
            size_t x = random_below(image.width);
            size_t y = random_below(image.height);
            put_bit(planes.weak, planes.row_words, x, y);
            put_bit(planes.strong, planes.row_words, x, y);
            classes[y * image.width + x] = 2;
            reference_link(classes, image.width, image.height, false);
            /* The pull links the rest. */
            if (seed >= round % 4)
                continue;
            assert_ok(twite_pipeline_link(pipeline, x, y, 1, 1));
            assert_strong(&planes, &image, classes);
        }
        assert_fails(twite_pipeline_link(pipeline, 1, 0, SIZE_MAX, 1), TWITE_ERROR_ARGUMENT,
                     "rectangle");
        assert_ok(twite_pipeline_pull(pipeline, &image, &rows));
        size_t wrong = 0;
        for (size_t i = 0; i < pixels; i++)
            wrong += ((uint8_t *)image.pixels)[i] != (classes[i] == 2 ? 255 : 0);
        assert_int_equal(wrong, 0);
        assert_fails(twite_pipeline_link(pipeline, 0, 0, 1, 1), TWITE_ERROR_ARGUMENT, "first pull");
        twite_pipeline_destroy(pipeline);
        free(classes);
        free(image.pixels);
    }
}

static void assert_corners(const twite_pipeline *pipeline, const twite_corner *expected,
                           size_t count) {
    const twite_corner *corners = NULL;
    size_t found = 0;
    assert_ok(twite_pipeline_corners(pipeline, &corners, &found));
    assert_int_equal(found, count);
    assert_memory_equal(corners, expected, count * sizeof *corners);
}

TEST(a_chessboard_has_the_same_corners_on_any_threads_and_in_strips) {
    twite_image board = packed_image(800, 800, TWITE_PIXEL_U8);
    for (size_t i = 0; i < board.width * board.height; i++)
        ((uint8_t *)board.pixels)[i] = (i % 800 / 20 + i / 800 / 20) % 2 ? 255 : 0;
    for (size_t most = 0; most <= 5; most += 5) {
        twite_image_step step = IMAGE_STEP(CORNERS, .max_corners = most, .distance = 10);
        twite_pipeline *alone = pipeline_for(&board, &step, 1, 1);
        const twite_corner *expected = NULL;
        size_t count = 0;
        assert_ok(twite_pipeline_run(alone, &board, NULL));
        assert_ok(twite_pipeline_corners(alone, &expected, &count));
        assert_int_equal(count, most ? most : (size_t)39 * 39);
        assert_in_range(expected[0].x, 779, 780);
        assert_in_range(expected[0].y, 779, 780);
        for (size_t i = 0; i < TW_COUNT(thread_counts); i++) {
            twite_pipeline *pipeline = pipeline_for(&board, &step, 1, thread_counts[i]);
            assert_ok(twite_pipeline_run(pipeline, &board, NULL));
            assert_corners(pipeline, expected, count);
            for (size_t y = 0, taken = 0; y < board.height; y += taken) {
                twite_image strip = rows_of(board, y, 37);
                assert_ok(twite_pipeline_push(pipeline, &strip, &taken));
                assert_int_equal(taken, strip.height);
            }
            assert_corners(pipeline, expected, count);
            twite_pipeline_destroy(pipeline);
        }
        twite_pipeline_destroy(alone);
    }
    free(board.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_bright_patch_lights_a_long_weak_edge),
        cmocka_unit_test(a_spiral_is_followed_to_its_end_across_all_threads),
        cmocka_unit_test(planes_can_be_seeded_again_and_again),
        cmocka_unit_test(a_chessboard_has_the_same_corners_on_any_threads_and_in_strips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
