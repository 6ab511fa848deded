#include "io/public/spectra.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"
#include "io/write/axes.h"

enum { MOST_PRODUCTS = 1024, READ_BYTES = 1 << 20 };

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
    TW_TRY(tw_input_peek(file, 16));
    if (file->buffered >= 16 && memcmp(file->buffer, "\x0c\0\0\0HEADER_START", 16) == 0)
        return tw_open_filterbank(self);
    if (file->buffered >= 6 && memcmp(file->buffer, "\x93NUMPY", 6) == 0)
        return tw_open_npy_spectra(self);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is neither a SIGPROC filterbank nor a .npy; a file of samples is opened as "
                   "a recording",
                   file->name);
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

twite_status twite_spectra_read(twite_spectra *spectra, uint64_t first, size_t count,
                                void *values) {
    if (!spectra || (!values && count > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is NULL", spectra ? "values" : "spectra");
    uint64_t held = spectra->axes.expected_spectra;
    if (first > held || count > held - first)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has only %" PRIu64 " spectra", spectra->file.name,
                       held);
    if (count == 0)
        return TWITE_OK;
    size_t row_bytes = spectra->row_bytes;
    size_t value_bytes = tw_axes_numbers(&spectra->axes) * (spectra->axes.bits / 8);
    size_t most = tw_clamp(READ_BYTES / row_bytes, 1, count);
    char *rows = malloc(most * row_bytes);
    if (!rows)
        return TW_OUT_OF_MEMORY();
    twite_status status = TWITE_OK;
    for (size_t done = 0; done < count && status == TWITE_OK; done += most) {
        most = tw_min(most, count - done);
        status = tw_input_read_at(&spectra->file, spectra->offset + (first + done) * row_bytes,
                                  most * row_bytes, rows);
        for (size_t i = 0; i < most && status == TWITE_OK; i++)
            spectra->decode(spectra, first + done + i, rows + i * row_bytes,
                            (char *)values + (done + i) * value_bytes);
    }
    free(rows);
    return status;
}
