/* Spectra as text: a line for each channel of each spectrum, and a column for each product. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/write/writer.h"

static twite_status put(tw_spectra_writer *writer, const char *text) {
    return tw_output_write(&writer->file, text, strlen(text));
}

static bool has_units(const tw_spectra_writer *writer) {
    return !isnan(writer->axes->time_step);
}

static twite_status write_header(tw_spectra_writer *writer) {
    TW_TRY(put(writer, has_units(writer) ? "time_s,frequency_hz" : "spectrum,channel"));
    if (writer->axes->velocity_step != 0)
        TW_TRY(put(writer, ",velocity_m_s"));
    for (size_t i = 0; i < writer->axes->products; i++) {
        TW_TRY(put(writer, ","));
        TW_TRY(put(writer, writer->axes->product_names[i]));
    }
    return put(writer, "\n");
}

static twite_status write_row(tw_spectra_writer *writer, const void *row, const float *filled) {
    (void)filled;
    const float *values = row;
    const twite_axes *axes = writer->axes;
    bool units = has_units(writer);
    char time[32];
    char field[32];
    snprintf(time, sizeof time, "%.15g,",
             (double)writer->spectra * (units ? writer->axes->time_step : 1));
    for (size_t channel = 0; channel < axes->channels; channel++) {
        double place = (double)channel;
        snprintf(field, sizeof field, "%.15g",
                 units ? axes->frequency_start + place * axes->frequency_step : place);
        TW_TRY(put(writer, time));
        TW_TRY(put(writer, field));
        if (axes->velocity_step != 0) {
            snprintf(field, sizeof field, ",%.12g",
                     axes->velocity_start + place * axes->velocity_step);
            TW_TRY(put(writer, field));
        }
        for (size_t product = 0; product < axes->products; product++) {
            /* Nine digits give back the same float. A NaN loses its sign. */
            float value = values[product * axes->channels + channel];
            snprintf(field, sizeof field, ",%.9g", isnan(value) ? (double)NAN : (double)value);
            TW_TRY(put(writer, field));
        }
        TW_TRY(put(writer, "\n"));
    }
    return TWITE_OK;
}

const tw_spectra_format tw_csv_spectra_format = {
    .name = "csv", .write_header = write_header, .write_row = write_row};
