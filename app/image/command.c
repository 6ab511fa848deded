#include "app/image/job.h"

#include <inttypes.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/values.h"
#include "app/image/formats/format.h"
#include "app/image/ranks/image.h"
#include "app/image/steps.h"
#include "app/ranks/option.h"
#include "core/error.h"
#include "io/file/output_file.h"

typedef struct arguments {
    tw_image_request request;
    size_t ranks;
} arguments;

#define FIELD(name) offsetof(arguments, request.name)

static const tw_option options[] = {
    {"input-format", "NAME", tw_parse_text, FIELD(input_format), .help = TW_IMAGE_FORMAT_NAMES},
    {"output", "FILE", tw_parse_text, FIELD(output), "in place of OUT", 'o'},
    {"output-format", "NAME", tw_parse_text, FIELD(output_format),
     .help = "one of those, or csv or json for corners;\nfor - the default is pnm, or csv"},
    {"threads", "T", tw_parse_threads, FIELD(threads),
     .help = "default: the CPUs allowed; the result is the same"},
    {"ranks", "N", tw_parse_ranks, offsetof(arguments, ranks),
     .help = "cut the image into tiles for N MPI ranks, of one\nthread each by default; the result "
             "is the same"},
    {"force", NULL, tw_parse_switch, FIELD(force), .help = "replace a file that exists"},
    {0}};

static const char description[] =
    "Turns an image to gray, takes it through the steps, and writes it. With no step, it\n"
    "converts. IN and OUT are PNG, JPEG, TIFF, FITS, PNM or .npy, or - for a pipe, through\n"
    "which any number of PNM frames may come.\n"
    "\n"
    "Steps, with their defaults:\n"
    "  gaussian:sigma=0           blur; 0 is the 3 x 3 kernel\n"
    "  sobel:l2=0,wide=0          magnitude of the gradient; wide=1 does not saturate at 255\n"
    "  gx, gy                     the gradient rightwards or downwards\n"
    "  canny:low=50,high=150,l2=0,blur=0,hop=0\n"
    "                             edges; hop=1 links only the neighbours of strong pixels;\n"
    "                             unless pixels are uint8, the defaults follow their range\n"
    "  harris:block=3,k=0.04,measure=harris,window=box\n"
    "                             corner scores; also measure=eigen or noble, window=gaussian\n"
    "  corners:max=0,quality=0.01,distance=10\n"
    "                             last: a list in .csv or .json, or rings on the picture\n"
    "  highpass:sigma=S, lowpass:sigma=S\n"
    "                             Gaussian filters through the FFT, with periodic borders";

static const char examples[] =
    "  twite image photo.jpg edges.png gaussian canny:low=50,high=150\n"
    "  twite image board.png corners.csv harris corners:max=100\n"
    "  twite image m13.fits stars.fits highpass:sigma=8\n"
    "  ffmpeg -i in.mp4 -f image2pipe -c:v pgm - | twite image - - canny |\n"
    "    ffmpeg -f image2pipe -c:v pgm -i - edges.mp4";

static const char *type_name(twite_pixel_type type) {
    return type == TWITE_PIXEL_DEFAULT ? NULL : tw_npy_type_name(tw_pixel_number(type));
}

static json_object *summary_as_json(const char *output, const tw_image_result *result) {
    return TW_JSON_OBJECT({
        {"width", tw_json_count(result->input.width)},
        {"height", tw_json_count(result->input.height)},
        {"frames", tw_json_count(result->frames)},
        {"input_format", tw_json_text(result->input_format)},
        {"input_dtype", tw_json_text(type_name(result->input.type))},
        {"output", tw_json_text(output)},
        {"output_format", tw_json_text(result->output_format)},
        {"dtype", tw_json_text(type_name(result->type))},
        {"corners", result->has_corners ? tw_json_count(result->corners) : NULL},
        {"black", tw_json_number(result->black)},
        {"white", tw_json_number(result->white)},
        {"seconds", tw_json_number(result->seconds)},
        {"threads", tw_json_count(result->threads)},
        {"ranks", tw_ranks_as_json(result->ranks)},
        {"isa", tw_json_text(twite_isa())},
        {"interrupted", tw_json_boolean(tw_interrupted())},
    });
}

static void print_summary(FILE *stream, const char *output, const tw_image_result *result) {
    char corners[48] = "";
    char frames[48] = "";
    if (result->has_corners)
        snprintf(corners, sizeof corners, "%" PRIu64 " corner%s in ", result->corners,
                 result->corners == 1 ? "" : "s");
    if (result->frames > 1)
        snprintf(frames, sizeof frames, "%" PRIu64 " frames, the last of ", result->frames);
    const char *type = type_name(result->type);
    tw_print_line(stream, "%s: %s%s%zu x %zu %s, in %.3f s", output, corners, frames,
                  result->input.width, result->input.height, type ? type : "pixels",
                  result->seconds);
}

twite_status tw_image_command(int argc, char **argv, tw_console *console) {
    arguments parsed = {.request = {.observer = tw_console_observer(console)}};
    tw_image_request *request = &parsed.request;
    const char *const *operands = NULL;
    size_t count = 0;
    const tw_option_group groups[] = {{"Options", options, &parsed}, {0}};
    tw_usage usage = {"image",          "IN OUT [STEP]... [OPTION]...", description, examples,
                      .groups = groups, .inputs = {&operands, &count}};
    TW_TRY(tw_parse_options(&usage, argc, argv, &console->json));
    size_t files = request->output ? 1 : 2;
    if (count < files)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "image: needs an output after the input; see 'twite image --help'");
    request->input = operands[0];
    if (!request->output)
        request->output = operands[1];
    request->step_count = count - files;
    TW_TRY(tw_parse_image_steps(operands + files, request->step_count, request->steps));

    console->no_bar = console->data_on_stdout = tw_output_is_standard(request->output);
    console->counts_pixels = true;
    tw_image_result result;
    TW_TRY(tw_settle_ranks(&parsed.ranks));
    TW_TRY(parsed.ranks ? tw_image_on_ranks(request, parsed.ranks, &result, &console->notes)
                        : tw_image_run(request, &result, &console->notes));
    if (console->json)
        return tw_console_json(console, summary_as_json(request->output, &result));
    print_summary(tw_console_results(console), request->output, &result);
    return TWITE_OK;
}
