/* Reads search-mode PSRFITS, Twite's own and other programs'. */
#include <fitsio.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/container/fits/module.h"
#include "io/container/reading.h"

enum { WEIGHTS, OFFSETS, SCALES, DATA, COLUMNS, MOST_VALUES = 1 << 26 };

typedef struct psrfits {
    fitsfile *file;
    int status; /* cfitsio does nothing more once it is set. */
    size_t products, channels, bits, row_spectra;
    double zero;
    bool is_signed;
    int columns[COLUMNS]; /* 0 for one that is absent. */
    size_t lengths[COLUMNS];
    float *tables[DATA]; /* Of `row`, which counts from 1. */
    long long row;
    unsigned char *bytes;
} psrfits;

/* A key may be absent, or hold the template's '*'. */
static double number_of(psrfits *self, const char *key, double otherwise) {
    double value = 0;
    int status = 0;
    return fits_read_key_dbl(self->file, key, &value, NULL, &status) == 0 && isfinite(value)
               ? value
               : otherwise;
}

static size_t count_of(psrfits *self, const char *key) {
    double value = number_of(self, key, 0);
    return value >= 0 && value < 0x1p53 ? (size_t)value : 0;
}

static char *text_of(psrfits *self, const char *key, char text[TW_STORED_TEXT_BYTES]) {
    int status = 0;
    if (fits_read_key_str(self->file, key, text, NULL, &status) != 0)
        *text = '\0';
    return text;
}

static int column_of(psrfits *self, const char *name, size_t *length) {
    int column = 0;
    int status = 0;
    int type = 0;
    LONGLONG repeat = 0;
    fits_get_colnum(self->file, CASEINSEN, (char *)name, &column, &status);
    fits_get_coltypell(self->file, column, &type, &repeat, NULL, &status);
    *length = (size_t)(type == TBIT ? repeat / 8 : repeat);
    return status == 0 && type > 0 && repeat > 0 ? column : 0;
}

/* NaN if there is none. Rows and places count from 1. */
static double cell_of(psrfits *self, const char *name, long long row, size_t place) {
    size_t length = 0;
    int column = column_of(self, name, &length);
    double value = 0;
    int status = 0;
    return column && place <= length &&
                   fits_read_col_dbl(self->file, column, row, (LONGLONG)place, 1, 0, &value, NULL,
                                     &status) == 0
               ? value
               : (double)NAN;
}

static const char *read_primary(psrfits *self, tw_stored_spectra *found) {
    char mode[TW_STORED_TEXT_BYTES];
    if (strcmp(text_of(self, "FITSTYPE", mode), "PSRFITS") != 0)
        return "it is FITS, but not PSRFITS";
    if (strncmp(text_of(self, "OBS_MODE", mode), "SEARCH", 6) != 0)
        return "it holds folded profiles, not spectra; read it with PSRCHIVE or astropy";
    text_of(self, "TELESCOP", found->telescope);
    text_of(self, "SRC_NAME", found->source);
    text_of(self, "RA", found->ra);
    text_of(self, "DEC", found->dec);
    found->mjd = number_of(self, "STT_IMJD", NAN);
    found->later_seconds = number_of(self, "STT_SMJD", 0) + number_of(self, "STT_OFFS", 0);
    found->dm = number_of(self, "CHAN_DM", 0);
    return NULL;
}

static const char *read_layout(psrfits *self) {
    static const char *const names[] = {"DAT_WTS", "DAT_OFFS", "DAT_SCL", "DATA"};
    self->products = count_of(self, "NPOL");
    self->channels = count_of(self, "NCHAN");
    self->bits = count_of(self, "NBITS");
    self->row_spectra = count_of(self, "NSBLK");
    self->zero = fabs(number_of(self, "ZERO_OFF", 0));
    self->is_signed = number_of(self, "SIGNINT", 0) == 1;
    if (self->products == 0 || self->channels == 0 ||
        self->channels > MOST_VALUES / self->products || self->row_spectra == 0 ||
        self->row_spectra > INT32_MAX || self->bits == 0 || 32 % self->bits != 0)
        return "its NPOL, NCHAN, NSBLK or NBITS is missing or out of range";
    size_t values = self->products * self->channels;
    for (size_t i = 0; i < COLUMNS; i++) {
        self->columns[i] = column_of(self, names[i], &self->lengths[i]);
        if (i == DATA || !self->columns[i])
            continue;
        /* Some writers give one scale for all products. */
        if (self->lengths[i] != self->channels && self->lengths[i] != values)
            return "its weights, offsets or scales are not one for each channel";
        if (!(self->tables[i] = calloc(self->lengths[i], sizeof(float))))
            return "out of memory";
    }
    int type = 0;
    fits_get_coltype(self->file, self->columns[DATA], &type, NULL, NULL, &self->status);
    size_t codes = values * self->row_spectra;
    if (!self->columns[DATA] || (self->bits <= 8) != (type == TBYTE || type == TBIT) ||
        self->lengths[DATA] != (self->bits <= 8 ? codes * self->bits / 8 : codes))
        return "its DATA is not of the size and type that NPOL, NCHAN, NSBLK and NBITS say";
    self->bytes = malloc(self->channels + 2);
    return self->bytes ? NULL : "out of memory";
}

static const char *read_axes(psrfits *self, long long rows, tw_stored_spectra *found) {
    double steps = (double)self->channels - 1;
    found->first_megahertz = cell_of(self, "DAT_FREQ", 1, 1);
    double span = cell_of(self, "DAT_FREQ", 1, self->channels) - found->first_megahertz;
    /* DAT_FREQ may be floats, which CHAN_BW then improves on. */
    double stated = copysign(number_of(self, "CHAN_BW", NAN), span);
    found->step_megahertz =
        steps == 0 || fabs(stated * steps - span) < 3e-7 * fabs(found->first_megahertz)
            ? stated
            : span / steps;
    size_t middle = self->channels / 2;
    if (fabs(cell_of(self, "DAT_FREQ", 1, middle + 1) - found->first_megahertz -
             (double)middle * found->step_megahertz) >
        0.1 * fabs(found->step_megahertz) + 3e-7 * fabs(found->first_megahertz))
        return "its channels are not evenly spaced";
    found->time_step = number_of(self, "TBIN", NAN);
    double row_seconds = (double)self->row_spectra * found->time_step;
    double first = cell_of(self, "OFFS_SUB", 1, 1);
    double last = cell_of(self, "OFFS_SUB", rows, 1);
    if (last > 0 && fabs(last - first - (double)(rows - 1) * row_seconds) > row_seconds / 2)
        return "its OFFS_SUB shows rows that are missing, and its times would be wrong";
    found->later_seconds +=
        first > 0 ? first - row_seconds / 2 : number_of(self, "NSUBOFFS", 0) * row_seconds;
    return NULL;
}

/* Whether the first row's scales and offsets leave every number as it is stored. */
static bool has_no_scales(psrfits *self) {
    for (size_t table = OFFSETS; table <= SCALES; table++) {
        float *values = self->tables[table];
        if (!values)
            continue;
        fits_read_col_flt(self->file, self->columns[table], 1, 1, (LONGLONG)self->lengths[table], 0,
                          values, NULL, &self->status);
        for (size_t i = 0; i < self->lengths[table]; i++) {
            if (values[i] != (table == SCALES ? 1.0F : 0.0F))
                return false;
        }
    }
    return true;
}

static const char *open_psrfits(const char *path, tw_stored_spectra *found, void **file) {
    psrfits *self = *file = calloc(1, sizeof *self);
    if (!self)
        return "out of memory";
    if (fits_open_diskfile(&self->file, path, READONLY, &self->status) != 0)
        return tw_fits_cause(self->status);
    const char *cause = read_primary(self, found);
    LONGLONG rows = 0;
    if (cause)
        return cause;
    fits_movnam_hdu(self->file, BINARY_TBL, "SUBINT", 0, &self->status);
    if (fits_get_num_rowsll(self->file, &rows, &self->status) != 0 || rows <= 0)
        return "it has no table SUBINT with a row in it";
    if ((cause = read_layout(self)) || (cause = read_axes(self, rows, found)))
        return cause;
    text_of(self, "POL_TYPE", found->polarisation);
    found->has_bare_integers = self->bits < 32 && has_no_scales(self);
    found->products = self->products;
    found->channels = self->channels;
    found->reference_megahertz = number_of(self, "REFFREQ", NAN);
    found->spectra = (uint64_t)rows * self->row_spectra;
    size_t stated = count_of(self, "NSTOT");
    if (stated < found->spectra && found->spectra - stated < self->row_spectra)
        found->spectra = stated;
    fits_clear_errmsg();
    return NULL;
}

/* `first` counts the codes of the row. */
static void read_codes(psrfits *self, size_t first, size_t count, float *values) {
    size_t bits = self->bits;
    if (bits > 8) {
        fits_read_col_flt(self->file, self->columns[DATA], self->row, (LONGLONG)first + 1,
                          (LONGLONG)count, 0, values, NULL, &self->status);
        return;
    }
    size_t bit = first * bits % 8;
    fits_read_col_byt(self->file, self->columns[DATA], self->row, (LONGLONG)(first * bits / 8) + 1,
                      (LONGLONG)((bit + count * bits + 7) / 8), 0, self->bytes, NULL,
                      &self->status);
    int wrap = self->is_signed ? 1 << bits : 0;
    for (size_t i = 0; i < count; i++, bit += bits) {
        int code = self->bytes[bit / 8] >> (8 - bits - bit % 8) & ((1 << bits) - 1);
        values[i] = (float)(code - (code >> (bits - 1)) * wrap);
    }
}

static const float *table_at(const psrfits *self, size_t table, size_t place) {
    return self->tables[table] ? self->tables[table] + place % self->lengths[table] : NULL;
}

static void scale_codes(const psrfits *self, size_t first, size_t count, float *values) {
    const float *weights = table_at(self, WEIGHTS, first);
    const float *offsets = table_at(self, OFFSETS, first);
    const float *scales = table_at(self, SCALES, first);
    for (size_t i = 0; i < count; i++) {
        float value =
            (values[i] - (float)self->zero) * (scales ? scales[i] : 1) + (offsets ? offsets[i] : 0);
        values[i] = weights && weights[i] == 0 ? NAN : value;
    }
}

static const char *read_part(void *file, tw_stored_part part, float *values) {
    psrfits *self = file;
    self->status = 0;
    for (uint64_t spectrum = part.first; spectrum < part.first + part.count && !self->status;
         spectrum++) {
        long long row = (long long)(spectrum / self->row_spectra) + 1;
        for (size_t i = 0; i < DATA && row != self->row; i++) {
            if (self->tables[i])
                fits_read_col_flt(self->file, self->columns[i], row, 1, (LONGLONG)self->lengths[i],
                                  0, self->tables[i], NULL, &self->status);
        }
        self->row = self->status ? 0 : row;
        size_t before = (size_t)(spectrum % self->row_spectra) * self->products * self->channels;
        for (size_t product = 0; product < self->products; product++, values += part.channels) {
            size_t first = product * self->channels + part.first_channel;
            read_codes(self, before + first, part.channels, values);
            scale_codes(self, first, part.channels, values);
        }
    }
    return tw_fits_cause(self->status);
}

static void close_psrfits(void *file) {
    psrfits *self = file;
    if (!self)
        return;
    if (self->file)
        fits_close_file(self->file, &(int){0});
    for (size_t i = 0; i < DATA; i++)
        free(self->tables[i]);
    free(self->bytes);
    free(self);
}

TWITE_API const tw_reading_module twite_reading_module_1 = {open_psrfits, read_part, close_psrfits};
