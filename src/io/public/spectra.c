#include "io/public/spectra.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/reverse.h"
#include "io/file/scope.h"
#include "io/write/axes.h"

enum { MOST_PRODUCTS = 1024, READ_BYTES = 1 << 20, MARK_BYTES = 16 };

/* A shorter row is read whole, since a read for each would cost more. */
enum { LONG_ROW_BYTES = 8 << 10 };

twite_status tw_spectra_set_shape(twite_spectra *self, uint64_t products, uint64_t channels) {
    if (products == 0 || products > MOST_PRODUCTS || channels == 0 ||
        channels > TWITE_SPECTROMETER_MAX_VALUES / products)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: has %" PRIu64 " products of %" PRIu64
            " channels; there must be 1 to %d products, and 1 to %d values in a spectrum",
            self->file.name, products, channels, MOST_PRODUCTS, TWITE_SPECTROMETER_MAX_VALUES);
    self->axes.products = (size_t)products;
    self->axes.channels = (size_t)channels;
    const char **names = tw_arena_array(&self->arena, self->axes.products, sizeof *names);
    for (size_t i = 0; names && i < self->axes.products; i++) {
        char name[32];
        snprintf(name, sizeof name, "IF%zu", i);
        names[i] = tw_arena_text(&self->arena, products == 1 ? "I" : name);
    }
    self->axes.product_names = names;
    /* Where they are not known, four products may be Stokes parameters. */
    self->axes.signed_products = products == 4 ? 3 : 0;
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* What a failed run kept of obs.npy is obs.npy.part, beside obs.npy.json.part. */
twite_status tw_spectra_open_beside(twite_spectra *self, const char *suffix, tw_input_file *side) {
    const char *path = self->file.name;
    size_t stem = strlen(path) - (tw_has_extension(path, "part") ? strlen(".part") : 0);
    size_t bytes = strlen(path) + strlen(suffix) + 1;
    char *name = tw_arena_array(&self->arena, bytes, 1);
    if (!name)
        return TWITE_ERROR_MEMORY;
    snprintf(name, bytes, "%.*s%s%s", (int)stem, path, suffix, path + stem);
    return access(name, F_OK) == 0 ? tw_input_open_at_once(side, name) : TWITE_OK;
}

/* NULL if its first bytes are those of no format. */
static const char *format_of(const tw_input_file *file) {
    static const struct {
        const char *name, *mark;
        size_t bytes;
    } formats[] = {{"fil", "\x0c\0\0\0HEADER_START", 16},
                   {"npy", "\x93NUMPY", 6},
                   {"h5", "\x89HDF\r\n\x1a\n", 8},
                   {"fits", "SIMPLE  =", 9}};
    for (size_t i = 0; i < TW_COUNT(formats); i++) {
        if (file->buffered >= formats[i].bytes &&
            memcmp(file->buffer, formats[i].mark, formats[i].bytes) == 0)
            return formats[i].name;
    }
    return NULL;
}

static twite_status open_spectra(twite_spectra *self, const char *path) {
    tw_input_file *file = &self->file;
    self->axes = (twite_axes){.size = sizeof self->axes,
                              .frequency_start = NAN,
                              .frequency_step = NAN,
                              .bandwidth = NAN,
                              .time_step = NAN,
                              .window = "",
                              .input = "",
                              .source = "",
                              .telescope = "",
                              .ra_hours = NAN,
                              .dec_degrees = NAN,
                              .bits = 32,
                              .gain = 1};
    const char *name = tw_arena_text(&self->arena, path);
    if (!name)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_input_open_at_once(file, name));
    if (!file->seekable)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is empty, or is no file", file->name);
    TW_TRY(tw_input_peek(file, MARK_BYTES));
    self->format = format_of(file);
    if (!self->format)
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: is not a SIGPROC filterbank, FBH5, PSRFITS or a .npy; a file of samples is "
            "opened as a recording",
            file->name);
    if (strcmp(self->format, "fil") == 0)
        return tw_open_filterbank(self);
    if (strcmp(self->format, "npy") == 0)
        return tw_open_npy_spectra(self);
    return tw_open_container(self, strcmp(self->format, "h5") == 0 ? "hdf5" : "fits");
}

bool tw_holds_spectra(const char *path) {
    tw_input_file file = {0};
    struct stat found;
    bool holds = stat(path, &found) == 0 && S_ISREG(found.st_mode) &&
                 tw_input_open_at_once(&file, path) == TWITE_OK &&
                 tw_input_peek(&file, MARK_BYTES) == TWITE_OK && format_of(&file);
    tw_input_close(&file);
    return holds;
}

/* Four products without names are four streams, two with their cross product, or Stokes parameters.
 * Only those that are no powers go below 0. */
static twite_status count_signed_products(twite_spectra *self) {
    enum { MOST_CHANNELS = 256 };
    twite_axes *axes = &self->axes;
    if (axes->signed_products == 0 || strcmp(*axes->product_names, "IF0") != 0 ||
        tw_is_in_counts(axes) || axes->kind != TWITE_POWERS || axes->expected_spectra == 0)
        return TWITE_OK;
    float values[4 * MOST_CHANNELS];
    size_t count = tw_min(axes->channels, MOST_CHANNELS);
    TW_TRY(twite_spectra_read_channels(self, axes->expected_spectra / 2, 1,
                                       (axes->channels - count) / 2, count, values));
    size_t positive = 0;
    while (positive < 4 * count && values[positive] >= 0)
        positive++;
    /* Q is positive throughout where one polarisation is the stronger, and then passes for QQ. */
    axes->signed_products = positive == 4 * count ? 0 : positive >= 2 * count ? 2 : 3;
    return TWITE_OK;
}

twite_status twite_spectra_open(const char *path, twite_spectra **opened) {
    if (!opened)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "opened is NULL");
    *opened = NULL;
    if (!path)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "path is NULL");
    twite_spectra *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    tw_scope before = tw_scope_enter(NULL);
    twite_status status = open_spectra(self, path);
    if (status == TWITE_OK)
        status = count_signed_products(self);
    tw_scope_leave(before);
    if (status == TWITE_OK && self->arena.failed)
        status = TW_OUT_OF_MEMORY();
    if (status == TWITE_OK)
        *opened = self;
    else
        twite_spectra_close(self);
    return status;
}

void twite_spectra_close(twite_spectra *spectra) {
    if (!spectra)
        return;
    if (spectra->module)
        spectra->module->close(spectra->state);
    tw_input_close(&spectra->file);
    tw_arena_free(&spectra->arena);
    free(spectra);
}

const twite_axes *twite_spectra_axes(const twite_spectra *spectra) {
    return spectra ? &spectra->axes : NULL;
}

const char *twite_spectra_note(const twite_spectra *spectra, size_t index) {
    return spectra && index < spectra->notes.count ? spectra->notes.lines[index] : NULL;
}

static size_t value_bytes(const twite_axes *axes) {
    return (axes->kind == TWITE_VOLTAGES ? 2 : 1) * axes->bits / 8;
}

/* `rows` has the whole rows of the part or, if `are_long`, room for one product's share of one. */
static twite_status decode_rows(twite_spectra *self, tw_stored_part part, bool are_long, char *rows,
                                char *values) {
    size_t row_bytes = tw_stored_row_bytes(self);
    for (size_t i = 0; i < part.count * self->axes.products; i++) {
        size_t row = i / self->axes.products;
        size_t place = i % self->axes.products * self->axes.channels + part.first_channel;
        size_t byte = place * self->value_bits / 8;
        if (are_long)
            TW_TRY(tw_input_read_at(
                &self->file, self->offset + (part.first + row) * row_bytes + byte,
                tw_divide_up((place + part.channels) * self->value_bits, 8) - byte, rows));
        self->decode(self, part.first + row, place, part.channels,
                     are_long ? rows : rows + row * row_bytes + byte,
                     values + i * part.channels * value_bytes(&self->axes));
    }
    return TWITE_OK;
}

static twite_status read_rows(twite_spectra *self, tw_stored_part part, char *values) {
    size_t row_bytes = tw_stored_row_bytes(self);
    bool are_long =
        row_bytes >= (part.channels < self->axes.channels ? LONG_ROW_BYTES : READ_BYTES);
    size_t most = are_long ? part.count : tw_min(READ_BYTES / row_bytes, part.count);
    char *rows = malloc(are_long ? part.channels * self->value_bits / 8 + 2 : most * row_bytes);
    twite_status status = rows ? TWITE_OK : TW_OUT_OF_MEMORY();
    for (uint64_t end = part.first + part.count; part.first < end && status == TWITE_OK;
         part.first += part.count) {
        part.count = tw_at_most(most, end - part.first);
        if (!are_long)
            status = tw_input_read_at(&self->file, self->offset + part.first * row_bytes,
                                      part.count * row_bytes, rows);
        if (status == TWITE_OK)
            status = decode_rows(self, part, are_long, rows, values);
        values += part.count * self->axes.products * part.channels * value_bytes(&self->axes);
    }
    free(rows);
    return status;
}

twite_status twite_spectra_read_channels(twite_spectra *spectra, uint64_t first, size_t count,
                                         size_t first_channel, size_t channels, void *values) {
    if (!spectra || (!values && count > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", spectra ? "values" : "spectra");
    const twite_axes *axes = &spectra->axes;
    if (first > axes->expected_spectra || count > axes->expected_spectra - first)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has only %" PRIu64 " spectra", spectra->file.name,
                       axes->expected_spectra);
    if (first_channel > axes->channels || channels > axes->channels - first_channel)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has only %zu channels", spectra->file.name,
                       axes->channels);
    if (count == 0 || channels == 0)
        return TWITE_OK;
    tw_stored_part part = {
        first, count, spectra->falls ? axes->channels - first_channel - channels : first_channel,
        channels};
    const char *cause =
        spectra->module ? spectra->module->read(spectra->state, part, values) : NULL;
    if (cause)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: cannot read: %s", spectra->file.name, cause);
    if (!spectra->module)
        TW_TRY(read_rows(spectra, part, values));
    for (size_t i = 0; spectra->falls && i < count * axes->products; i++)
        tw_reverse((float *)values + i * channels, channels);
    return TWITE_OK;
}

twite_status twite_spectra_read(twite_spectra *spectra, uint64_t first, size_t count,
                                void *values) {
    return twite_spectra_read_channels(spectra, first, count, 0,
                                       spectra ? spectra->axes.channels : 0, values);
}
