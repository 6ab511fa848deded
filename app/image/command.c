#include "app/image/job.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "app/image/formats/format.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "core/integer.h"

#define FIELD(name) offsetof(tw_image_request, name)

static const tw_option options[] = {
    {"input-format", "NAME", tw_parse_text, FIELD(input_format), .help = TW_IMAGE_FORMAT_NAMES},
    {"output", "FILE", tw_parse_text, FIELD(output), "in place of OUT", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "one of those, or csv or json for corners;\nfor - the default is pnm, y4m for video, "
             "or csv"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {"ranks", "N", tw_parse_ranks, FIELD(ranks),
     .help = "cut the image into tiles for N MPI ranks, of one\nthread each by default; the result "
             "is the same"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static const char description[] =
    "Takes an image through the steps, and writes it. With no step, it converts.\n"
    "Colour is kept through gaussian; any other step makes the image gray as it is\n"
    "read. IN and OUT are PNG, JPEG, TIFF, FITS, PNM, Y4M or .npy, or - for a pipe.\n"
    "PNM and Y4M may have many frames.\n"
    "\n"
    "Steps, with their defaults:\n"
    "  gray                      drop the colour\n"
    "  gaussian:sigma=0,size=0,sigma_y=0,size_y=0,border=reflect_101\n"
    "                            blur; a sigma or size of 0 follows the other, and\n"
    "                            with neither the kernel is 3 x 3; border may also\n"
    "                            be reflect, replicate or constant\n"
    "  sobel:l2=0,wide=0         the gradient's magnitude; wide=1 does not saturate\n"
    "                            at 255; it takes border too\n"
    "  gx, gy                    the gradient rightwards or downwards; they take\n"
    "                            border too\n"
    "  canny:low=50,high=150,l2=0,blur=0,hop=0\n"
    "                            edges; unless pixels are uint8, the default\n"
    "                            thresholds follow their range; hop=1 links only\n"
    "                            the neighbours of strong pixels\n"
    "  harris:block=3,k=0.04,measure=harris,window=box\n"
    "                            corner scores; measure may also be eigen or noble,\n"
    "                            and window gaussian\n"
    "  corners:max=0,quality=0.01,distance=10\n"
    "                            the last step: a list in .csv or .json, or rings\n"
    "                            on the picture\n"
    "  highpass:sigma=S, lowpass:sigma=S\n"
    "                            Gaussian filters through the FFT, with periodic\n"
    "                            borders";

static const char examples[] = "  twite image photo.jpg edges.png gaussian canny:low=50,high=150\n"
                               "  twite image board.png corners.csv harris corners:max=100\n"
                               "  twite image m13.fits stars.fits highpass:sigma=8\n"
                               "  twite image photo.jpg soft.jpg gaussian:size=5\n"
                               "  ffmpeg -i in.mp4 -f yuv4mpegpipe - | twite image - - canny |\n"
                               "      ffmpeg -i - edges.mp4";

enum { MOST_KEYS = 5 };

#define TEXT_OF(number) #number
#define TEXT(macro) TEXT_OF(macro)

/* What a key takes: one of its words, whose place is stored as an int; a double, which `expected`
 * describes; or else a size_t. */
typedef struct values {
    double lowest, highest;
    const char *expected;
    const char *words[5];
} values;

static const values flag = {.words = {"0", "1"}};
static const values window = {.words = {"box", "gaussian"}};
static const values measure = {.words = {[TWITE_CORNER_HARRIS] = "harris",
                                         [TWITE_CORNER_EIGEN] = "eigen",
                                         [TWITE_CORNER_NOBLE] = "noble"}};
static const values border = {.words = {[TWITE_BORDER_REFLECT_101] = "reflect_101",
                                        [TWITE_BORDER_REFLECT] = "reflect",
                                        [TWITE_BORDER_REPLICATE] = "replicate",
                                        [TWITE_BORDER_CONSTANT] = "constant"}};
static const values taps = {0, .highest = TWITE_IMAGE_MAX_TAPS};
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

#define SETTING(name) offsetof(twite_image_step, name)

static const struct kind {
    const char *name;
    twite_image_step defaults;
    key keys[MOST_KEYS];
} kinds[] = {
    {"gaussian",
     {.operation = TWITE_IMAGE_GAUSSIAN},
     {{"sigma", &blur_sigma, SETTING(sigma)},
      {"size", &taps, SETTING(taps)},
      {"sigma_y", &blur_sigma, SETTING(sigma_y)},
      {"size_y", &taps, SETTING(taps_y)},
      {"border", &border, SETTING(border)}}},
    {"sobel",
     {.operation = TWITE_IMAGE_SOBEL},
     {{"l2", &flag, SETTING(l2)},
      {"wide", &flag, SETTING(type)},
      {"border", &border, SETTING(border)}}},
    {"gx", {.operation = TWITE_IMAGE_GRADIENT_X}, {{"border", &border, SETTING(border)}}},
    {"gy", {.operation = TWITE_IMAGE_GRADIENT_Y}, {{"border", &border, SETTING(border)}}},
    {"canny",
     {.operation = TWITE_IMAGE_CANNY, .low = (double)NAN, .high = (double)NAN},
     {{"low", &number, SETTING(low)},
      {"high", &number, SETTING(high)},
      {"l2", &flag, SETTING(l2)},
      {"blur", &flag, SETTING(blur)},
      {"hop", &flag, SETTING(one_hop)}}},
    {"harris",
     {.operation = TWITE_IMAGE_HARRIS, .block = 3, .k = 0.04},
     {{"block", &block, SETTING(block)},
      {"k", &number, SETTING(k)},
      {"measure", &measure, SETTING(measure)},
      {"window", &window, SETTING(gaussian_window)}}},
    {"corners",
     {.operation = TWITE_IMAGE_CORNERS, .distance = 10},
     {{"max", &most_corners, SETTING(max_corners)},
      {"quality", &quality, SETTING(quality)},
      {"distance", &distance, SETTING(distance)}}},
    {"highpass", {.operation = TWITE_IMAGE_HIGHPASS}, {{"sigma", &filter_sigma, SETTING(sigma)}}},
    {"lowpass", {.operation = TWITE_IMAGE_LOWPASS}, {{"sigma", &filter_sigma, SETTING(sigma)}}},
    {"gray", {0}, {{0}}}};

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
    if ((step->taps && step->taps % 2 == 0) || (step->taps_y && step->taps_y % 2 == 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: a size must be odd, as in %s:size=5", kind->name,
                       kind->name);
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

/* Each word is NAME or NAME:KEY=VALUE,KEY=VALUE. `gray` is the reader's work, so it has no
 * operation and takes no place among the request's steps. */
static twite_status parse_steps(const char *const *words, size_t count, tw_image_request *request) {
    twite_image_step *steps = request->steps;
    if (count > TWITE_IMAGE_MAX_STEPS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "image: has %zu steps, and the limit is %d", count,
                       TWITE_IMAGE_MAX_STEPS);
    for (size_t i = 0; i < count; i++) {
        char *text = strdup(words[i]);
        if (!text)
            return TW_OUT_OF_MEMORY();
        twite_image_step *step = &steps[request->step_count];
        twite_status status = parse_step(text, step);
        free(text);
        TW_TRY(status);
        if (step > steps && step[-1].operation == TWITE_IMAGE_CORNERS)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "corners: gives a list, so it must be the last step");
        request->to_gray = request->to_gray || !step->operation;
        request->step_count += step->operation != 0;
    }
    return check_thresholds(steps, request->step_count);
}

static const char *type_name(twite_pixel_type type) {
    return type == TWITE_PIXEL_DEFAULT ? NULL : tw_npy_type_name(tw_pixel_number(type));
}

static json_object *summary_as_json(const tw_image_request *request,
                                    const tw_image_result *result) {
    return TW_JSON_OBJECT({
        {"width", tw_json_count(result->input.width)},
        {"height", tw_json_count(result->input.height)},
        {"channels", tw_json_count(result->input.channels)},
        {"frames", tw_json_count(result->output.frames)},
        {"input_format", tw_json_text(result->input_format)},
        {"input_dtype", tw_json_text(type_name(result->input.type))},
        {"output", tw_json_text(request->output)},
        {"output_format", tw_json_text(result->output.format_name)},
        {"dtype", tw_json_text(type_name(result->output.type))},
        {"corners", result->output.corners ? tw_json_count(result->output.corner_count) : NULL},
        {"black", tw_json_number(result->output.black)},
        {"white", tw_json_number(result->output.white)},
        {"seconds", tw_json_number(result->seconds)},
        {"threads", tw_json_count(result->threads)},
        {"ranks", tw_ranks_as_json(request->ranks)},
        {"isa", tw_json_text(twite_isa())},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
}

static void print_summary(FILE *stream, const char *output, const tw_image_result *result) {
    char corners[48] = "";
    char frames[48] = "";
    if (result->output.corners)
        snprintf(corners, sizeof corners, "%" PRIu64 " corner%s in ", result->output.corner_count,
                 result->output.corner_count == 1 ? "" : "s");
    if (result->output.frames > 1)
        snprintf(frames, sizeof frames, "%" PRIu64 " frames, the last of ", result->output.frames);
    const char *type = type_name(result->output.type);
    tw_print_line(stream, "%s: %s%s%zu x %zu %s%s, in %.3f s", output, corners, frames,
                  result->input.width, result->input.height,
                  result->input.channels > 1 ? "colour " : "", type ? type : "pixels",
                  result->seconds);
}

twite_status tw_image_command(int argc, char **argv, tw_console *console) {
    tw_image_request request = {.observer = tw_console_observer(console)};
    const char *const *operands = NULL;
    size_t count = 0;
    const tw_option_group groups[] = {{"Options", options, &request}, {0}};
    tw_usage usage = {"image",          "IN OUT [STEP]... [OPTION]...", description, examples,
                      .groups = groups, .inputs = {&operands, &count}};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    size_t files = request.output ? 1 : 2;
    if (count < files)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "image: needs an output after the input; see 'twite image --help'");
    request.input = operands[0];
    if (!request.output)
        request.output = operands[1];
    TW_TRY(parse_steps(operands + files, count - files, &request));

    console->no_bar = console->data_on_stdout = tw_output_is_standard(request.output);
    console->counts_pixels = true;
    tw_image_result result;
    TW_TRY(tw_settle_ranks(&request.ranks));
    TW_TRY(request.ranks ? tw_image_on_ranks(&request, &result, &console->notes)
                         : tw_image_run(&request, &result, &console->notes));
    if (console->json)
        return tw_console_json(console, summary_as_json(&request, &result));
    print_summary(tw_console_results(console), request.output, &result);
    return TWITE_OK;
}
