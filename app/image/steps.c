#include "app/image/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/values.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"

enum { MOST_KEYS = 5 };

static twite_status parse_flag(const char *text, void *field) {
    return tw_parse_choice(text, (const char *const[]){"0", "1", NULL}, field);
}

static twite_status parse_number(const char *text, void *field) {
    return tw_parse_decimal(text, field) ? TWITE_OK : TW_FAIL(TWITE_ERROR_ARGUMENT, "a number");
}

static twite_status parse_blur_sigma(const char *text, void *field) {
    double *sigma = field;
    if (tw_parse_decimal(text, sigma) && *sigma >= 0 && *sigma <= TWITE_IMAGE_MAX_SIGMA)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from 0 to %d (lowpass takes more)",
                   TWITE_IMAGE_MAX_SIGMA);
}

static twite_status parse_filter_sigma(const char *text, void *field) {
    double *sigma = field;
    return tw_parse_decimal(text, sigma) && *sigma > 0
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of pixels above 0");
}

static twite_status parse_distance(const char *text, void *field) {
    double *distance = field;
    return tw_parse_decimal(text, distance) && *distance >= 0
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "a number of pixels from 0 up");
}

static twite_status parse_quality(const char *text, void *field) {
    double *quality = field;
    return tw_parse_decimal(text, quality) && *quality > 0 && *quality <= 1
               ? TWITE_OK
               : TW_FAIL(TWITE_ERROR_ARGUMENT, "a number above 0 and at most 1");
}

static twite_status parse_size(const char *text, uint64_t lowest, uint64_t highest, size_t *size) {
    uint64_t value = 0;
    TW_TRY(tw_parse_in_range(text, lowest, highest, &value));
    *size = (size_t)value;
    return TWITE_OK;
}

static twite_status parse_block(const char *text, void *field) {
    return parse_size(text, 1, TWITE_IMAGE_MAX_BLOCK, field);
}

static twite_status parse_most_corners(const char *text, void *field) {
    return parse_size(text, 0, UINT32_MAX, field);
}

static twite_status parse_measure(const char *text, void *field) {
    static const char *const names[] = {[TWITE_CORNER_HARRIS] = "harris",
                                        [TWITE_CORNER_EIGEN] = "eigen",
                                        [TWITE_CORNER_NOBLE] = "noble",
                                        NULL};
    int choice = 0;
    TW_TRY(tw_parse_choice(text, names, &choice));
    *(twite_corner_measure *)field = (twite_corner_measure)choice;
    return TWITE_OK;
}

static twite_status parse_window(const char *text, void *field) {
    return tw_parse_choice(text, (const char *const[]){"box", "gaussian", NULL}, field);
}

static twite_status parse_wide(const char *text, void *field) {
    int wide = 0;
    TW_TRY(parse_flag(text, &wide));
    *(twite_pixel_type *)field = wide ? TWITE_PIXEL_U16 : TWITE_PIXEL_DEFAULT;
    return TWITE_OK;
}

typedef struct key {
    const char *name;
    tw_value_parser *parse;
    size_t offset;
} key;

#define FIELD(name) offsetof(twite_image_step, name)

static const struct kind {
    const char *name;
    twite_image_step defaults;
    key keys[MOST_KEYS];
} kinds[] = {
    {"gaussian", {.operation = TWITE_IMAGE_GAUSSIAN}, {{"sigma", parse_blur_sigma, FIELD(sigma)}}},
    {"sobel",
     {.operation = TWITE_IMAGE_SOBEL},
     {{"l2", parse_flag, FIELD(l2)}, {"wide", parse_wide, FIELD(type)}}},
    {"gx", {.operation = TWITE_IMAGE_GRADIENT_X}, {{0}}},
    {"gy", {.operation = TWITE_IMAGE_GRADIENT_Y}, {{0}}},
    {"canny",
     {.operation = TWITE_IMAGE_CANNY, .low = (double)NAN, .high = (double)NAN},
     {{"low", parse_number, FIELD(low)},
      {"high", parse_number, FIELD(high)},
      {"l2", parse_flag, FIELD(l2)},
      {"blur", parse_flag, FIELD(blur)},
      {"hop", parse_flag, FIELD(one_hop)}}},
    {"harris",
     {.operation = TWITE_IMAGE_HARRIS, .block = 3, .k = 0.04},
     {{"block", parse_block, FIELD(block)},
      {"k", parse_number, FIELD(k)},
      {"measure", parse_measure, FIELD(measure)},
      {"window", parse_window, FIELD(gaussian_window)}}},
    {"corners",
     {.operation = TWITE_IMAGE_CORNERS, .distance = 10},
     {{"max", parse_most_corners, FIELD(max_corners)},
      {"quality", parse_quality, FIELD(quality)},
      {"distance", parse_distance, FIELD(distance)}}},
    {"highpass",
     {.operation = TWITE_IMAGE_HIGHPASS},
     {{"sigma", parse_filter_sigma, FIELD(sigma)}}},
    {"lowpass", {.operation = TWITE_IMAGE_LOWPASS}, {{"sigma", parse_filter_sigma, FIELD(sigma)}}}};

/* `*seen` has a bit for each key. */
static twite_status parse_setting(const struct kind *kind, char *setting, twite_image_step *step,
                                  unsigned *seen) {
    const char *names[MOST_KEYS + 1] = {0};
    for (size_t i = 0; i < MOST_KEYS; i++)
        names[i] = kind->keys[i].name;
    if (!names[0])
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: takes no settings", kind->name);
    const char *name = strsep(&setting, "=");
    int choice = 0;
    if (tw_parse_choice(name, names, &choice) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: '%.80s' is not a key; give %s, as in %s:%s=1",
                       kind->name, name, twite_error_message(), kind->name, names[0]);
    const key *found = &kind->keys[choice];
    if (!setting)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s needs a value; write %s=VALUE", kind->name,
                       name, name);
    if (*seen & 1U << choice)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: %s is given twice", kind->name, name);
    *seen |= 1U << choice;
    if (found->parse(setting, (char *)step + found->offset) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s:%s: '%.80s' is not %s", kind->name, found->name,
                       setting, twite_error_message());
    return TWITE_OK;
}

static twite_status parse_step(char *text, twite_image_step *step) {
    const char *names[TW_COUNT(kinds) + 1] = {0};
    for (size_t i = 0; i < TW_COUNT(kinds); i++)
        names[i] = kinds[i].name;
    const char *name = strsep(&text, ":");
    int choice = 0;
    if (tw_parse_choice(name, names, &choice) != TWITE_OK)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "'%.80s' is not a step; give %s, with settings as in canny:low=50,high=150",
                       name, twite_error_message());
    const struct kind *kind = &kinds[choice];
    *step = kind->defaults;
    step->size = sizeof *step;
    for (unsigned seen = 0; text;)
        TW_TRY(parse_setting(kind, strsep(&text, ","), step, &seen));
    if (kind->keys[0].parse == parse_filter_sigma && step->sigma == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: needs a sigma in pixels, as in %s:sigma=8",
                       kind->name, kind->name);
    /* To the library, a k of 0 is the default. */
    if (step->operation == TWITE_IMAGE_HARRIS && step->measure == TWITE_CORNER_HARRIS &&
        step->k == 0)
        step->measure = TWITE_CORNER_DETERMINANT;
    return TWITE_OK;
}

/* Canny's defaults follow the input's span, from which that of corner scores cannot be told. */
static twite_status check_thresholds(const twite_image_step *steps, size_t count) {
    bool scores = false;
    for (const twite_image_step *step = steps; step < steps + count; step++) {
        if (step->operation != TWITE_IMAGE_CANNY) {
            scores = scores || step->operation == TWITE_IMAGE_HARRIS;
            continue;
        }
        if (scores && (isnan(step->low) || isnan(step->high)))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "canny: has no default thresholds after harris; give both low and high, "
                           "or write the scores to a .npy and run canny on that");
        scores = false;
    }
    return TWITE_OK;
}

twite_status tw_parse_image_steps(const char *const *words, size_t count, twite_image_step *steps) {
    if (count > TWITE_IMAGE_MAX_STEPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "image: has %zu steps, and the limit is %d", count,
                       TWITE_IMAGE_MAX_STEPS);
    for (size_t i = 0; i < count; i++) {
        char *text = strdup(words[i]);
        if (!text)
            return TW_OUT_OF_MEMORY();
        twite_status status = parse_step(text, &steps[i]);
        free(text);
        TW_TRY(status);
        if (i > 0 && steps[i - 1].operation == TWITE_IMAGE_CORNERS)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "corners: gives a list, so it must be the last step");
    }
    return check_thresholds(steps, count);
}
