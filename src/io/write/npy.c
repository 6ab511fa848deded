/* Spectra as a numpy array of (time, product, channel), with its axes in NAME.npy.json. The
 * products of voltages and of flags are their streams, and profiles have a last axis of bins. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/file/npy.h"
#include "io/text/json.h"
#include "io/write/writer.h"

static twite_status prepare(tw_spectra_writer *writer, const char *path) {
    if (!writer->file.seekable && writer->axes->expected_spectra == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: a .npy starts with its length, which piped input does not tell; write "
                       "a file, or %s",
                       writer->file.name,
                       writer->axes->kind == TWITE_VOLTAGES   ? ".dada"
                       : writer->axes->kind == TWITE_PROFILES ? ".fits"
                                                              : ".fil");
    return tw_spectra_open_side_file(writer, path);
}

static size_t rank_of(const twite_axes *axes) {
    return axes->kind == TWITE_PROFILES ? 4 : 3;
}

static twite_status write_header(tw_spectra_writer *writer) {
    static const char *const types[] = {[TWITE_POWERS] = "<f4",
                                        [TWITE_VOLTAGES] = "<c8",
                                        [TWITE_FLAGS] = "|b1",
                                        [TWITE_PROFILES] = "<f4"};
    const twite_axes *axes = writer->axes;
    /* A rewound file has a whole spectrum at every moment. */
    uint64_t promised = writer->file.seekable ? writer->file.rewound : axes->expected_spectra;
    uint64_t shape[] = {writer->spectra ? writer->spectra : promised, axes->products,
                        axes->channels, axes->bins};
    char header[TW_NPY_HEADER_BYTES];
    tw_npy_header(header, types[axes->kind], shape, rank_of(axes));
    return tw_output_set_header(&writer->file, header, sizeof header);
}

static json_object *axes_as_json(const tw_spectra_writer *writer) {
    const twite_axes *axes = writer->axes;
    json_object *products = tw_json_array();
    for (size_t i = 0; i < axes->products; i++)
        tw_json_append(products, tw_json_text(axes->product_names[i]));
    json_object *streams = tw_json_array();
    for (size_t i = 0; i < axes->streams; i++)
        tw_json_append(streams, tw_json_count(axes->stream_ids[i]));
    bool has_products = axes->kind == TWITE_POWERS || axes->kind == TWITE_PROFILES;
    const char *const names[] = {"time", has_products ? "product" : "pol", "channel", "bin"};
    const uint64_t lengths[] = {writer->spectra, axes->products, axes->channels, axes->bins};
    json_object *axis_names = tw_json_array();
    json_object *shape = tw_json_array();
    for (size_t i = 0; i < rank_of(axes); i++) {
        tw_json_append(axis_names, tw_json_string(names[i]));
        tw_json_append(shape, tw_json_count(lengths[i]));
    }
    json_object *object = TW_JSON_OBJECT({
        {"axes", axis_names},
        {"shape", shape},
        {"start_utc", tw_json_utc(axes->has_start ? &axes->start : NULL)},
        {"start_mjd", tw_json_mjd(axes->has_start ? &axes->start : NULL)},
        {"time_step_s", tw_json_number(writer->axes->time_step)},
        {"products", products},
        {"streams", streams},
        {"frequency_start_hz", tw_json_number(axes->frequency_start)},
        {"frequency_step_hz", tw_json_number(axes->frequency_step)},
        {"integrate", axes->integrate ? tw_json_count(axes->integrate) : NULL},
        {"window", tw_json_text(axes->window)},
        {"taps", axes->taps ? tw_json_count(axes->taps) : NULL},
        {"source", tw_json_text(axes->source)},
        {"telescope", tw_json_text(axes->telescope)},
        {"input", tw_json_text(axes->input)},
        {"twite", tw_json_string(twite_version())},
    });
    if (axes->dm > 0) {
        tw_json_set(object, "dm", tw_json_number(axes->dm));
        tw_json_set(object, "reference_frequency_hz",
                    axes->reference_freq > 0 ? tw_json_number(axes->reference_freq) : NULL);
    }
    if (!isnan(axes->ra_hours)) {
        tw_json_set(object, "ra_deg", tw_json_number(15 * axes->ra_hours));
        tw_json_set(object, "dec_deg", tw_json_number(axes->dec_degrees));
    }
    if (axes->is_baseband)
        tw_json_set(object, "baseband", tw_json_boolean(true));
    if (axes->unit)
        tw_json_set(object, "unit", tw_json_text(axes->unit));
    if (axes->velocity_step != 0) {
        tw_json_set(object, "velocity_start_m_s", tw_json_number(axes->velocity_start));
        tw_json_set(object, "velocity_step_m_s", tw_json_number(axes->velocity_step));
    }
    if (axes->kind == TWITE_PROFILES)
        tw_json_set(object, "period_s", tw_json_number(axes->period));
    if (!has_products)
        tw_json_remove(object, "products");
    if (axes->kind == TWITE_VOLTAGES)
        tw_json_remove(object, "integrate");
    return object;
}

static twite_status describe(tw_spectra_writer *writer) {
    if (writer->side_file.part_path)
        TW_TRY(tw_output_rewind(&writer->side_file));
    else if (writer->spectra == 0)
        return TWITE_OK;
    char *text = tw_json_dump(axes_as_json(writer));
    if (!text)
        return TW_OUT_OF_MEMORY();
    twite_status status = tw_output_write(&writer->side_file, text, strlen(text));
    free(text);
    return status == TWITE_OK ? tw_output_write(&writer->side_file, "\n", 1) : status;
}

const tw_spectra_format tw_npy_spectra_format = {.name = "npy",
                                                 .binary = true,
                                                 .prepare = prepare,
                                                 .write_header = write_header,
                                                 .counts_rows = true,
                                                 .describe = describe,
                                                 .side_suffix = ".json"};
