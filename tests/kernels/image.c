/* The image kernels, through the steps that use them: at every small size, between guard pages. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "image/kernels/features.h"
#include "image/kernels/pointwise.h"
#include "image/kernels/rolling.h"
#include "image/kernels/separable.h"
#include "kernels/check.h"
#include "support/image_reference.h"

#define U8 TWITE_PIXEL_U8
#define U16 TWITE_PIXEL_U16
#define I16 TWITE_PIXEL_I16
#define F32 TWITE_PIXEL_F32

typedef struct trial {
    const char *name;
    twite_pixel_type source;
    bool holes;            /* Some pixels are not finite. */
    twite_image_step step; /* With its type. */
    /* Pixels are whole numbers from 0 to 255, so most results are exact. */
    double tolerance;
    any_kernel *kernels[4];
} trial;

enum { WIDEST = 1030, TALLEST = 37 };

/* At the start of guarded memory, or at its end. */
static twite_image place(char *memory, size_t width, size_t height, twite_pixel_type type,
                         bool at_end) {
    size_t bytes = pixel_bytes(type);
    size_t spare = (size_t)WIDEST * TALLEST * sizeof(float) - width * height * bytes;
    return (twite_image){memory + at_end * spare,    width,           height, type,
                         (ptrdiff_t)(width * bytes), (ptrdiff_t)bytes};
}

static void fill(const twite_image *image, bool holes) {
    size_t levels = (size_t[]){256, 4, 2}[random_below(3)];
    size_t gain = levels == 4 ? 20 : levels == 2 ? 255 : 1;
    for (size_t i = 0; i < image->width * image->height; i++) {
        bool hole = holes && random_below(9) == 0;
        set_pixel(image, i % image->width, i / image->width,
                  hole ? (double[]){(double)NAN, (double)-INFINITY}[i % 2]
                       : (double)(random_below(levels) * gain));
    }
}

static bool matches(const trial *test, const twite_image *source, const twite_image *target) {
    fill(source, test->holes);
    double *expected = reference_step(source, &test->step);
    bool passed = twite_image_apply(source, target, &test->step) == TWITE_OK;
    for (size_t i = 0; i < source->width * source->height; i++) {
        double actual = pixel_at(target, i % source->width, i / source->width);
        double wanted = as_type(expected[i], target->type);
        passed &= isnan(wanted) ? isnan(actual) != 0 : fabs(actual - wanted) <= test->tolerance;
    }
    free(expected);
    return passed;
}

static void check_trial(const trial *test) {
    static const size_t larger[][2] = {{127, 3}, {128, 4}, {129, 2}, {193, TALLEST},
                                       {511, 2}, {512, 2}, {513, 3}, {WIDEST, 2}};
    size_t bytes = (size_t)WIDEST * TALLEST * sizeof(float);
    char *memory[2][2] = {{guarded(bytes, AT_START), guarded(bytes, AT_START)},
                          {guarded(bytes, 0), guarded(bytes, 0)}};
    bool passed = true;
    size_t small = (size_t)70 * 5;
    for (size_t i = 0; i < small + TW_COUNT(larger); i++) {
        size_t width = i < small ? i / 5 + 1 : larger[i - small][0];
        size_t height = i < small ? i % 5 + 1 : larger[i - small][1];
        bool at_end = random_below(2);
        twite_image source = place(memory[at_end][0], width, height, test->source, at_end);
        twite_image target = place(memory[at_end][1], width, height, test->step.type, at_end);
        passed &= matches(test, &source, &target);
    }
    for (size_t i = 0; i < TW_COUNT(test->kernels) && test->kernels[i]; i++)
        report(passed, test->kernels[i], "%s, kernel %zu", test->name, i);
}

#define K(kernel) (any_kernel *)(kernel)

static void check_rolling(const tw_rolling_kernels *table, const tw_feature_kernels *features,
                          twite_pixel_type type) {
    bool bytes = type == U8;
    tw_rolling_fn *const *kernels = bytes ? table->from_bytes : table->from_floats;
    const trial trials[] = {
        {"3 x 3 Gaussian", type, .step = IMAGE_STEP(GAUSSIAN, .type = type),
         .kernels = {K(kernels[TW_ROLLING_GAUSSIAN])}},
        {"gx", type, .step = IMAGE_STEP(GRADIENT_X, .type = I16),
         .kernels = {K(kernels[TW_ROLLING_GRADIENT_X])}},
        {"gy", type, .step = IMAGE_STEP(GRADIENT_Y, .type = I16),
         .kernels = {K(kernels[TW_ROLLING_GRADIENT_Y])}},
        {"L1", type, .step = IMAGE_STEP(SOBEL, .type = U16),
         .kernels = {K(kernels[TW_ROLLING_L1])}},
        {"saturated L1", type, .step = IMAGE_STEP(SOBEL, .type = U8),
         .kernels = {K(kernels[bytes ? TW_ROLLING_SATURATED_L1 : TW_ROLLING_L1])}},
        {"L2", type, .step = IMAGE_STEP(SOBEL, .type = F32, .l2 = 1), 1e-4,
         .kernels = {K(kernels[TW_ROLLING_L2])}},
        {"Canny", type, .step = IMAGE_STEP(CANNY, .type = U8, .low = 40, .high = 200),
         .kernels = {K(kernels[TW_ROLLING_DIRECTED_L1]),
                     K(bytes ? features->thin_16 : features->thin_32), K(features->spread),
                     K(features->expand)}},
        {"Canny in L2", type,
         .step = IMAGE_STEP(CANNY, .type = U8, .low = 100, .high = 700, .l2 = 1),
         .kernels = {K(kernels[TW_ROLLING_DIRECTED_L2])}},
        {"one hop after a blur", type,
         .step = IMAGE_STEP(CANNY, .type = U8, .low = 20, .high = 90, .blur = 1, .one_hop = 1),
         .kernels = {K(features->touch)}},
        {"Harris", type, .step = IMAGE_STEP(HARRIS, .type = F32, .block = 3, .k = 0.04),
         bytes ? 1e-7 : 1e-7 * pow(255, 4), .kernels = {K(kernels[TW_ROLLING_GRADIENTS])}}};
    for (size_t i = 0; i < TW_COUNT(trials); i++)
        check_trial(&trials[i]);
}

/* In place and apart, or apart in an image that is large enough to be streamed. */
static bool groups_match_rows(const twite_image_step *step, twite_pixel_type type, size_t width,
                              size_t height, bool in_place) {
    size_t bytes = width * height * pixel_bytes(type);
    twite_image source = {
        guarded(bytes, 0),           width, height, type, (ptrdiff_t)(bytes / height),
        (ptrdiff_t)pixel_bytes(type)};
    twite_image target = source;
    target.pixels = in_place ? source.pixels : guarded(bytes, 0);
    twite_image top = source;
    top.height = height < 61 ? height : 61;
    fill(&top, false);
    for (size_t y = top.height; y < height; y++)
        memcpy(pixel_address(&source, 0, y), pixel_address(&source, 0, y - top.height),
               bytes / height);
    /* A mirrored view is made row by row. */
    twite_image mirrored = source;
    mirrored.pixels = guarded(bytes, 0);
    mirrored.pixels = pixel_address(&mirrored, width - 1, 0);
    mirrored.pixel_stride *= -1;
    bool passed = twite_image_apply(&source, &mirrored, step) == TWITE_OK &&
                  twite_image_apply(&source, &target, step) == TWITE_OK;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++)
            passed &= pixel_at(&target, x, y) == pixel_at(&mirrored, x, y);
    }
    return passed;
}

static void check_groups(const tw_rolling_groups *groups, twite_image_step step) {
    static const size_t widths[] = {129, 191, 192, 193, 400};
    bool passed = true;
    for (size_t i = 0; i < TW_COUNT(widths) * 12; i++)
        passed &= groups_match_rows(&step, step.type, widths[i / 12], 4 + i % 12, true) &&
                  groups_match_rows(&step, step.type, widths[i / 12], 4 + i % 12, false);
    report(passed, K(groups->run[0]), "groups of rows");
    size_t width = step.l2 ? 1024 : 1040;
    report(groups_match_rows(&step, step.type, width, (16 << 20) / pixel_bytes(step.type) / 1024,
                             false),
           K(groups->run[1]), "streamed groups of rows");
}

enum { COLOURS = 3 };

/* Its weights are given from the left, or from the top. */
typedef struct taps {
    long count;
    int weights[7];
} taps;

static long clamped(long place, size_t length) {
    return place < 0 ? 0 : place >= (long)length ? (long)length - 1 : place;
}

/* Of number i of an RGB image whose border is repeated. */
static double convolved(const twite_image *image, size_t i, taps across, taps down) {
    const uint8_t *numbers = image->pixels;
    long x = (long)(i / COLOURS % image->width);
    long y = (long)(i / COLOURS / image->width);
    double sum = 0;
    for (long row = 0; row < down.count; row++) {
        for (long column = 0; column < across.count; column++) {
            long pixel = clamped(y + row - down.count / 2, image->height) * (long)image->width +
                         clamped(x + column - across.count / 2, image->width);
            sum += down.weights[row] * across.weights[column] *
                   numbers[pixel * COLOURS + (long)(i % COLOURS)];
        }
    }
    return sum;
}

/* A Gaussian's weights add up to 256. A gradient takes those of gx. */
static double colour_reference(const twite_image_step *step, const twite_image *image, size_t i,
                               taps across, taps down) {
    double gx = convolved(image, i, across, down);
    if (step->operation == TWITE_IMAGE_GAUSSIAN)
        return floor(gx / 65536 + 0.5);
    double gy = convolved(image, i, down, across); // NOLINT(readability-suspicious-call-argument)
    if (step->operation == TWITE_IMAGE_SOBEL)
        return step->l2 ? hypot(gx, gy) : fabs(gx) + fabs(gy);
    return step->operation == TWITE_IMAGE_GRADIENT_X ? gx : gy;
}

static bool filters_colours(twite_image_step step, taps across, taps down) {
    static const size_t sizes[][2] = {{1, 1},  {2, 9},    {21, 2},  {22, 3},
                                      {64, 8}, {1025, 2}, {1100, 2}};
    step.border = TWITE_BORDER_REPLICATE;
    bool passed = true;
    for (size_t size = 0; size < TW_COUNT(sizes); size++) {
        size_t width = sizes[size][0];
        size_t height = sizes[size][1];
        size_t count = width * height * COLOURS;
        twite_image source = {guarded(count, 0), width, height, .type = U8};
        twite_image target = {guarded(count * pixel_bytes(step.type), 0), width, height,
                              .type = step.type};
        fill(&(twite_image){source.pixels, count, 1, U8, 0, 1}, false);
        twite_pipeline_options options = {sizeof options, width, height, U8, &step, 1, 1, COLOURS};
        twite_pipeline *pipeline = NULL;
        passed &= twite_pipeline_create(&options, &pipeline) == TWITE_OK &&
                  twite_pipeline_run(pipeline, &source, &target) == TWITE_OK;
        twite_pipeline_destroy(pipeline);
        twite_image numbers = {target.pixels, count, 1,
                               step.type,     0,     (ptrdiff_t)pixel_bytes(step.type)};
        for (size_t i = 0; i < count; i++)
            passed &= fabs(pixel_at(&numbers, i, 0) -
                           colour_reference(&step, &source, i, across, down)) <= 2e-4;
    }
    return passed;
}

static void check_colours(const tw_separable_kernels *table) {
    static const taps standard[] = {
        {3, {64, 128, 64}}, {5, {16, 64, 96, 64, 16}}, {7, {8, 28, 56, 72, 56, 28, 8}}};
    for (size_t i = 0; i < TW_COUNT(standard); i++) {
        bool passed =
            filters_colours((twite_image_step)IMAGE_STEP(GAUSSIAN, .type = U8, .taps = 3 + 2 * i),
                            standard[i], standard[i]);
        report(passed, K(table->short_blurs[i].down), "short blur, down");
        report(passed, K(table->short_blurs[i].along), "short blur, along");
    }
    bool passed = filters_colours(
        (twite_image_step)IMAGE_STEP(GAUSSIAN, .type = U8, .taps = 5, .taps_y = 3, .sigma_y = 100),
        standard[1], (taps){3, {85, 86, 85}});
    report(passed, K(table->flat_bytes_down), "flat blur, down");
    report(passed, K(table->channels_along), "blur of channels, along");
    const twite_image_step gradients[] = {
        IMAGE_STEP(GRADIENT_X, .type = F32), IMAGE_STEP(GRADIENT_Y, .type = F32),
        IMAGE_STEP(SOBEL, .type = F32), IMAGE_STEP(SOBEL, .type = F32, .l2 = 1)};
    for (size_t i = 0; i < TW_COUNT(gradients); i++)
        report(filters_colours(gradients[i], (taps){3, {-1, 0, 1}}, (taps){3, {1, 2, 1}}),
               K(table->gradient[i]), "gradient of channels");
}

static void check_separable(const tw_separable_kernels *table) {
    check_colours(table);
    check_trial(&(trial){"Gaussian of bytes", U8,
                         .step = IMAGE_STEP(GAUSSIAN, .type = U8, .sigma = 1.4),
                         .kernels = {K(table->blur_bytes.down), K(table->blur_bytes.along)}});
    check_trial(&(trial){"Gaussian of floats", F32,
                         .step = IMAGE_STEP(GAUSSIAN, .type = F32, .sigma = 1.1), 1e-4,
                         .kernels = {K(table->blur_floats.down), K(table->blur_floats.along)}});
    for (twite_corner_measure measure = 0; measure <= TWITE_CORNER_NOBLE; measure++) {
        for (size_t window = 0; window < 2; window++)
            check_trial(
                &(trial){"corner measure", U8,
                         .step = IMAGE_STEP(
                             HARRIS, .type = F32, .measure = measure, .block = 3 + window * measure,
                             .gaussian_window = window && measure != TWITE_CORNER_EIGEN, .k = 0.06),
                         3e-7,
                         .kernels = {K((window ? table->measure : table->measure_box_3)[measure]),
                                     window ? K(table->tensor) : NULL}});
    }
    report_coverage("separable", &table->blur_bytes, table + 1);
}

static bool converts(const tw_pointwise_kernels *table, twite_pixel_type type) {
    static const double specials[] = {
        (double)NAN, (double)INFINITY, (double)-INFINITY, 3e9, -3e9, 0.49999997, -0.5, -1.5};
    enum { COUNT = 4 * TW_BLOCK };
    twite_image floats = {guarded(COUNT * sizeof(float), 1), COUNT, 1, F32, 0, sizeof(float)};
    twite_image whole = {guarded(COUNT * pixel_bytes(type), 0), COUNT, 1, type, 0,
                         (ptrdiff_t)pixel_bytes(type)};
    double expected[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double halves = round((double)random_float() * (i % 2 ? 600 : 140000));
        set_pixel(&floats, i, 0, i < TW_COUNT(specials) ? specials[i] : halves / 2);
        expected[i] = as_type(pixel_at(&floats, i, 0), type);
    }
    table->from_floats[type](floats.pixels, COUNT, whole.pixels);
    table->to_floats[type](whole.pixels, COUNT, floats.pixels);
    bool passed = true;
    for (size_t i = 0; i < COUNT; i++)
        passed &= pixel_at(&whole, i, 0) == expected[i] && pixel_at(&floats, i, 0) == expected[i];
    return passed;
}

static void check_pointwise(const tw_pointwise_kernels *table) {
    for (twite_pixel_type type = U8; type < F32; type++) {
        bool passed = converts(table, type);
        report(passed, K(table->from_floats[type]), "floats to pixels of type %d", type);
        report(passed, K(table->to_floats[type]), "and back");
    }
    for (int i = 0; i < 4; i++) {
        bool high = i / 2;
        bool holes = i % 2;
        trial test = {"FFT filter",
                      holes  ? F32
                      : high ? U8
                             : U16,
                      holes,
                      IMAGE_STEP(LOWPASS, .type = F32, .sigma = 1.5),
                      5e-4,
                      {K(table->filtered[high][holes]), K(table->rows_to_strip[holes]),
                       K(table->turn_strip), K(table->weigh)}};
        test.step.operation = high ? TWITE_IMAGE_HIGHPASS : TWITE_IMAGE_LOWPASS;
        check_trial(&test);
    }
    report_coverage("pointwise", table->to_floats, table + 1);
}

static bool finds_maxima(const tw_feature_kernels *table) {
    static const float scores[] = {-7, 0, 1, 2, 3, 3, 4, 5, NAN, -NAN, INFINITY};
    enum { COUNT = 3 * TW_BLOCK };
    const char *rows[3];
    float *padded[3];
    for (size_t y = 0; y < 3; y++) {
        padded[y] = guarded((COUNT + 2) * sizeof(float), y ? 0 : AT_START);
        for (size_t x = 0; x < COUNT + 2; x++)
            padded[y][x] = scores[random_below(x < TW_BLOCK / 2 ? 3 : TW_COUNT(scores))];
        rows[y] = (const char *)(padded[y] + 1);
    }
    uint32_t columns[COUNT];
    float peak = 2;
    size_t count = table->maxima(rows, COUNT, 2, &peak, columns);
    size_t expected = 0;
    for (size_t x = 0; x < COUNT; x++) {
        float own = padded[1][x + 1];
        bool top = isfinite(own) && own > 2;
        for (size_t i = 0; i < 9; i++)
            top &= !(isfinite(padded[i / 3][x + i % 3]) && padded[i / 3][x + i % 3] > own);
        if (top && (expected == count || columns[expected++] != x))
            return false;
    }
    return count == expected && count > 0 && peak == 5;
}

void check_image_kernels(tw_isa isa) {
    const tw_rolling_kernels *rolling = tw_rolling_kernels_for(isa);
    const tw_feature_kernels *features = tw_feature_kernels_for(isa);
    check_rolling(rolling, features, U8);
    check_rolling(rolling, features, F32);
    check_groups(&rolling->byte_groups[TW_ROLLING_GAUSSIAN],
                 (twite_image_step)IMAGE_STEP(GAUSSIAN, .type = U8));
    check_groups(&rolling->byte_groups[TW_ROLLING_SATURATED_L1],
                 (twite_image_step)IMAGE_STEP(SOBEL, .type = U8));
    check_groups(&rolling->float_groups[TW_ROLLING_GAUSSIAN],
                 (twite_image_step)IMAGE_STEP(GAUSSIAN, .type = F32));
    check_groups(&rolling->float_groups[TW_ROLLING_L1],
                 (twite_image_step)IMAGE_STEP(SOBEL, .type = F32));
    check_groups(&rolling->float_groups[TW_ROLLING_L2],
                 (twite_image_step)IMAGE_STEP(SOBEL, .type = F32, .l2 = 1));
    report_coverage("rolling", rolling, rolling->byte_groups);
    for (size_t i = 0; i < TW_ROLLING_OPERATORS; i++) {
        report_coverage("groups of bytes", rolling->byte_groups[i].run,
                        &rolling->byte_groups[i] + 1);
        report_coverage("groups of floats", rolling->float_groups[i].run,
                        &rolling->float_groups[i] + 1);
    }
    report(finds_maxima(features), K(features->maxima), "local maxima");
    report_coverage("feature", features, features + 1);
    check_separable(tw_separable_kernels_for(isa));
    check_pointwise(tw_pointwise_kernels_for(isa));
}
