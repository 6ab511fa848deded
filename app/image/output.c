#include "app/image/output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "io/text/text.h"

static const char *const list_names[] = {"csv", "json", NULL};
static const char *const gray_names[] = {"pgm", "pbm", NULL};

twite_status tw_image_output_choose(tw_image_output *output, const char *path,
                                    const char *format_name, bool corners) {
    *output = (tw_image_output){.corners = corners, .black = NAN, .white = NAN};
    const char *dot = strrchr(tw_base_name(path), '.');
    const char *name = format_name ? format_name : dot ? dot + 1 : "";
    output->is_default = !format_name && !dot && tw_output_is_direct(path);
    if (output->is_default)
        name = corners ? "csv" : "pnm";
    int list = tw_find_word(list_names, name);
    output->format = tw_image_format_named(name);
    if (list < 0 && !output->format) {
        if (format_name)
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "--output-format: '%s' is not csv, json, " TW_IMAGE_FORMAT_NAMES, name);
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: the output's extension is not csv, json, " TW_IMAGE_FORMAT_NAMES
                       "; rename it, or give --output-format",
                       path);
    }
    if (list >= 0 && !corners)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: %s is for a list of corners; end with the step 'corners', or write an "
                       "image (" TW_IMAGE_FORMAT_NAMES ")",
                       path, list_names[list]);
    output->format_name = output->format ? output->format->extensions[0] : list_names[list];
    output->json = list == 1;
    output->holds_colour =
        output->format && !output->format->encoder.only_gray && tw_find_word(gray_names, name) < 0;
    return TWITE_OK;
}

void tw_image_output_follow(tw_image_output *output, const tw_image_format *input) {
    if (output->is_default && output->format && input == &tw_y4m_format) {
        output->format = input;
        output->format_name = input->extensions[0];
    }
    output->takes_cards = output->format == input;
}

twite_status tw_image_output_open(tw_image_output *output, const char *path,
                                  tw_output_rules rules) {
    TW_TRY(tw_output_open(&output->file, path, rules));
    if (output->format && isatty(output->file.descriptor))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is a terminal; redirect it, or name a file",
                       output->file.name);
    return TWITE_OK;
}

static void close_frame(tw_image_output *output) {
    tw_image_writer_close(&output->writer);
    tw_view_close(&output->view);
}

void tw_image_output_close(tw_image_output *output) {
    close_frame(output);
    tw_output_close(&output->file);
}

bool tw_image_output_takes_frames(const tw_image_output *output) {
    return !output->format || tw_image_format_has_frames(output->format);
}

twite_status tw_image_output_begin(tw_image_output *output, tw_image_shape shape,
                                   const char *cards) {
    if (!output->format)
        return TWITE_OK;
    bool held = tw_image_format_holds(output->format, shape.type);
    output->type = held ? shape.type : TWITE_PIXEL_U8;
    output->waits = !held || output->corners;
    if (output->waits)
        TW_TRY(tw_view_open(&output->view, shape));
    shape.type = output->type;
    if (output->frames == 0)
        output->first_shape = shape;
    if (output->format->encoder.has_one_shape && !tw_same_shape(shape, output->first_shape))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: frame %" PRIu64 " differs from the first in its size or colour, which "
                       "%s cannot hold; write them as .pnm",
                       output->file.name, output->frames, output->format->title);
    output->writer = (tw_image_writer){&output->file,
                                       output->format,
                                       shape,
                                       output->takes_cards ? cards : NULL,
                                       output->frames > 0,
                                       .has_luma = output->has_luma};
    return tw_image_begin(&output->writer);
}

twite_status tw_image_output_add(tw_image_output *output, const void *pixels, size_t rows) {
    if (!output->format)
        return TWITE_OK;
    return output->waits ? tw_view_add(&output->view, pixels, rows)
                         : tw_image_write(&output->writer, pixels, rows);
}

static twite_status end_image(tw_image_output *output, const twite_corner *corners, size_t count) {
    tw_image_view *view = &output->view;
    if (output->waits)
        TW_TRY(tw_view_write(view, &output->writer, corners, count));
    if (output->waits && view->shape.type != output->type) {
        output->scaled = true;
        output->black = fmin(output->black, view->low <= view->high ? view->low : NAN);
        output->white = fmax(output->white, view->low <= view->high ? view->high : NAN);
    }
    return tw_image_end(&output->writer);
}

static twite_status write_text(tw_image_output *output, const char *text) {
    return tw_output_write(&output->file, text, strlen(text));
}

static twite_status write_corner(tw_image_output *output, twite_corner corner, bool is_first) {
    char score[32] = "null";
    if (!output->json || isfinite(corner.score))
        snprintf(score, sizeof score, "%.9g", corner.score);
    char frame[48] = "";
    if (output->numbers_frames)
        snprintf(frame, sizeof frame, "%s%" PRIu64, output->json ? ", \"frame\": " : ",",
                 output->frames);
    char line[160];
    if (output->json)
        snprintf(line, sizeof line,
                 "%s\n  {\"x\": %" PRIu32 ", \"y\": %" PRIu32 ", \"score\": %s%s}",
                 is_first ? "" : ",", corner.x, corner.y, score, frame);
    else
        snprintf(line, sizeof line, "%" PRIu32 ",%" PRIu32 ",%s%s\n", corner.x, corner.y, score,
                 frame);
    return write_text(output, line);
}

/* Adds one frame's corners, and flushes the file. */
static twite_status add_to_list(tw_image_output *output, const twite_corner *corners,
                                size_t count) {
    const char *columns = output->numbers_frames ? "x,y,score,frame\n" : "x,y,score\n";
    if (output->frames == 0)
        TW_TRY(write_text(output, output->json ? "{\"corners\": [" : columns));
    for (size_t i = 0; i < count; i++)
        TW_TRY(write_corner(output, corners[i], output->corner_count + i == 0));
    return tw_output_flush(&output->file);
}

/* After one frame at least. */
static twite_status end_list(tw_image_output *output) {
    char end[48];
    snprintf(end, sizeof end, "\n], \"frames\": %" PRIu64 "}\n", output->frames);
    return output->json ? write_text(output, end) : TWITE_OK;
}

twite_status tw_image_output_end(tw_image_output *output, const twite_corner *corners,
                                 size_t count) {
    TW_TRY(output->format ? end_image(output, corners, count)
                          : add_to_list(output, corners, count));
    close_frame(output);
    output->frames++;
    output->corner_count += count;
    output->whole_bytes = output->file.size;
    return TWITE_OK;
}

void tw_image_output_keep_part(tw_image_output *output) {
    tw_output_file *file = &output->file;
    /* A list is closed so that it parses, unless it is the writing of it that has failed. */
    if (!output->format && file->part_path && file->size == output->whole_bytes &&
        end_list(output) == TWITE_OK && tw_output_flush(file) == TWITE_OK)
        output->whole_bytes = file->size;
    tw_output_keep_part(file, output->whole_bytes);
}

twite_status tw_image_output_commit(tw_image_output *output) {
    tw_output_file *file = &output->file;
    if (file->size > output->whole_bytes && file->seekable)
        TW_TRY(tw_output_cut(file, output->whole_bytes));
    if (!output->format)
        TW_TRY(end_list(output));
    return tw_output_commit(file);
}
