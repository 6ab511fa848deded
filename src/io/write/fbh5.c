/* FBH5: the header and the falling channels of a SIGPROC filterbank, in HDF5. Spectra are written a
 * whole chunk at a time, so that libhdf5 never reads one back. */
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/module.h"
#include "io/container/hdf5.h"
#include "io/text/utc.h"
#include "io/write/sigproc.h"
#include "io/write/telescopes.h"

enum { CHUNK_VALUES = 1 << 18, MOST_CHUNK_CHANNELS = 1 << 20 };
static const double most_chunk_seconds = 1;

typedef struct fbh5 {
    const tw_hdf5_module *module;
    void *file;
    size_t capacity, held; /* Spectra. */
    float *values;
} fbh5;

static twite_status checked(const tw_spectra_writer *writer, const char *cause) {
    return cause ? TW_FAIL(TWITE_ERROR_IO, "%s: cannot write: %s", writer->file.name, cause)
                 : TWITE_OK;
}

static twite_status prepare(tw_spectra_writer *writer, const char *path) {
    if (isnan(writer->axes->time_step))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: FBH5 needs the sample rate; give `rate`", path);
    fbh5 *self = writer->state = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    TW_TRY(tw_load_module("hdf5", "all", TW_HDF5_ENTRY, (void **)&self->module));
    return self->module ? TWITE_OK : checked(writer, "libtwite-hdf5.so is of another version");
}

static twite_status write_header(tw_spectra_writer *writer) {
    fbh5 *self = writer->state;
    const twite_axes *axes = writer->axes;
    size_t width = tw_axes_numbers(axes);
    self->capacity =
        tw_max(tw_min(CHUNK_VALUES / width,
                      (size_t)fmin(most_chunk_seconds / axes->time_step, CHUNK_VALUES)),
               1);
    self->values = calloc(self->capacity * width, sizeof(float));
    if (!self->values)
        return TW_OUT_OF_MEMORY();
    char source[TW_SIGPROC_NAME_BYTES];
    char input[TW_SIGPROC_NAME_BYTES];
    bool is_placed = !isnan(axes->ra_hours);
    /* turboSETI searches a coarse channel at a time, and takes the middle of each for its DC. */
    size_t fine = axes->fine_channels ? axes->fine_channels : axes->channels;
    const tw_hdf5_attribute attributes[] = {
        {"rawdatafile", .text = tw_sigproc_name(input, tw_base_name(axes->input))},
        {"source_name", .text = tw_sigproc_name(source, *axes->source ? axes->source : "unknown")},
        {"az_start", .number = 0},
        {"za_start", .number = 0},
        {"telescope_id", NULL, (double)tw_telescope_id(axes->telescope), true},
        {"machine_id", NULL, 0, true},
        {"data_type", NULL, 1, true},
        {"src_raj", .number = is_placed ? axes->ra_hours : 0},
        {"src_dej", .number = is_placed ? axes->dec_degrees : 0},
        {"fch1",
         .number =
             (axes->frequency_start + (double)(axes->channels - 1) * axes->frequency_step) / 1e6},
        {"foff", .number = -axes->frequency_step / 1e6},
        {"nchans", NULL, (double)axes->channels, true},
        {"nfpc", NULL, (double)fine, true},
        {"nifs", NULL, (double)axes->products, true},
        {"nbits", NULL, 32, true},
        {"tstart", .number = axes->has_start ? tw_utc_mjd(axes->start) : 0},
        {"tsamp", .number = axes->time_step},
        {"refdm", .number = axes->dm}};
    tw_fbh5_header header = {axes->products, axes->channels,
                             self->capacity, tw_min(axes->channels, MOST_CHUNK_CHANNELS),
                             attributes,     TW_COUNT(attributes) - (axes->reference_freq == 0)};
    TW_TRY(tw_spectra_seed_file(writer, "", 1));
    return checked(writer, self->module->create(writer->file.part_path, &header, &self->file));
}

static twite_status write_held(tw_spectra_writer *writer) {
    fbh5 *self = writer->state;
    size_t count = self->held;
    self->held = 0;
    return count ? checked(writer, self->module->append(self->file, self->values, count))
                 : TWITE_OK;
}

static twite_status write_row(tw_spectra_writer *writer, const void *values, const float *filled) {
    (void)values;
    fbh5 *self = writer->state;
    tw_reverse_channels(writer->axes, filled,
                        self->values + self->held++ * tw_axes_numbers(writer->axes));
    return self->held == self->capacity ? write_held(writer) : TWITE_OK;
}

static twite_status finish_rows(tw_spectra_writer *writer) {
    fbh5 *self = writer->state;
    if (!self)
        return TWITE_OK;
    twite_status status = write_held(writer);
    const char *cause = self->module ? self->module->close(self->file) : NULL;
    free(self->values);
    free(self);
    writer->state = NULL;
    return status == TWITE_OK ? checked(writer, cause) : status;
}

static void note(const tw_spectra_writer *writer, const twite_result *result, tw_notes *notes) {
    enum { FEWEST_FOR_BLIMPY = 3 };
    if (result->spectra < FEWEST_FOR_BLIMPY || writer->axes->channels < FEWEST_FOR_BLIMPY)
        tw_note(notes,
                "%s: blimpy refuses fewer than 3 spectra or channels; see `tsamp` and `channels`",
                result->path);
    if (writer->storage.naming->tuning == 0)
        tw_note_unknown_axes(writer->axes, result->path, notes);
}

const tw_spectra_format tw_fbh5_format = {.name = "h5",
                                          .binary = true,
                                          .prepare = prepare,
                                          .write_header = write_header,
                                          .write_row = write_row,
                                          .finish_rows = finish_rows,
                                          .note = note,
                                          .cannot_mark_gaps = true,
                                          .other_extension = "hdf5",
                                          .owns_file = true};
