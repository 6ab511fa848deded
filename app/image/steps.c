#include "app/image/steps.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"
#include "io/text/option.h"

enum { MOST_KEYS = 5 };

#define TEXT_OF(number) #number
#define TEXT(macro) TEXT_OF(macro)

/* What a key takes: one of its words, whose place is stored as an int; a double, which `expected`
 * describes; or else a size_t. */
typedef struct values {
    double lowest, highest;
    const char *expected;
    const char *words[4];
} values;

static const values flag = {.words = {"0", "1"}};
static const values window = {.words = {"box", "gaussian"}};
static const values measure = {.words = {[TWITE_CORNER_HARRIS] = "harris",
                                         [TWITE_CORNER_EIGEN] = "eigen",
                                         [TWITE_CORNER_NOBLE] = "noble"}};
static const values number = {-DBL_MAX, DBL_MAX, .expected = "a number"};
static const values blur_sigma = {
    0, TWITE_IMAGE_MAX_SIGMA,
    .expected = "a number from 0 to " TEXT(TWITE_IMAGE_MAX_SIGMA) " (lowpass takes more)"};
static const values filter_sigma = {DBL_TRUE_MIN, DBL_MAX,
                                    .expected = "a number of pixels above 0"};
static const values distance = {0, DBL_MAX, .expected = "a number of pixels from 0 up"};
static const values quality = {DBL_TRUE_MIN, 1, .expected = "a number above 0 and at most 1"};
static const values block = {1, .highest = TWITE_IMAGE_MAX_BLOCK};
static const values most_corners = {0, .highest = UINT32_MAX};

static twite_status parse_value(const values *taken, const char *text, void *field) {
    double *real = field;
    if (taken->words[0])
        return tw_parse_choice(text, taken->words, field);
    if (!taken->expected)
        return tw_parse_size(text, (size_t)taken->lowest, (size_t)taken->highest, field);
    if (tw_parse_decimal(text, real) && *real >= taken->lowest && *real <= taken->highest)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s", taken->expected);
}

typedef struct key {
    const char *name;
    const values *values;
    size_t offset;
} key;

#define FIELD(name) offsetof(twite_image_step, name)

static const struct kind {
    const char *name;
    twite_image_step defaults;
    key keys[MOST_KEYS];
} kinds[] = {
    {"gaussian", {.operation = TWITE_IMAGE_GAUSSIAN}, {{"sigma", &blur_sigma, FIELD(sigma)}}},
    {"sobel",
     {.operation = TWITE_IMAGE_SOBEL},
     {{"l2", &flag, FIELD(l2)}, {"wide", &flag, FIELD(type)}}},
    {"gx", {.operation = TWITE_IMAGE_GRADIENT_X}, {{0}}},
    {"gy", {.operation = TWITE_IMAGE_GRADIENT_Y}, {{0}}},
    {"canny",
     {.operation = TWITE_IMAGE_CANNY, .low = (double)NAN, .high = (double)NAN},
     {{"low", &number, FIELD(low)},
      {"high", &number, FIELD(high)},
      {"l2", &flag, FIELD(l2)},
      {"blur", &flag, FIELD(blur)},
      {"hop", &flag, FIELD(one_hop)}}},
    {"harris",
     {.operation = TWITE_IMAGE_HARRIS, .block = 3, .k = 0.04},
     {{"block", &block, FIELD(block)},
      {"k", &number, FIELD(k)},
      {"measure", &measure, FIELD(measure)},
      {"window", &window, FIELD(gaussian_window)}}},
    {"corners",
     {.operation = TWITE_IMAGE_CORNERS, .distance = 10},
     {{"max", &most_corners, FIELD(max_corners)},
      {"quality", &quality, FIELD(quality)},
      {"distance", &distance, FIELD(distance)}}},
    {"highpass", {.operation = TWITE_IMAGE_HIGHPASS}, {{"sigma", &filter_sigma, FIELD(sigma)}}},
    {"lowpass", {.operation = TWITE_IMAGE_LOWPASS}, {{"sigma", &filter_sigma, FIELD(sigma)}}}};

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
    if (parse_value(found->values, setting, (char *)step + found->offset) != TWITE_OK)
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
    if (kind->keys[0].values == &filter_sigma && step->sigma == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: needs a sigma in pixels, as in %s:sigma=8",
                       kind->name, kind->name);
    /* The key `wide` has left its flag there. */
    step->type = step->type ? TWITE_PIXEL_U16 : TWITE_PIXEL_DEFAULT;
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
