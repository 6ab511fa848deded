/* PSRFITS, as PSRCHIVE's template defines it: an empty primary HDU, and the table SUBINT. */
#include <fitsio.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/container/fits/module.h"

enum { TSUBINT = 1, OFFS_SUB, RA_SUB, DEC_SUB, DAT_FREQ, DAT_WTS, DAT_OFFS, DAT_SCL, DATA, PERIOD };

typedef struct psrfits {
    fitsfile *file;
    int status; /* cfitsio does nothing more once it is set. */
    tw_psrfits_header header;
    double *megahertz;
    long long rows, spectra;
} psrfits;

const char *tw_fits_cause(int status) {
    static _Thread_local char text[FLEN_STATUS];
    fits_get_errstatus(status, text);
    fits_clear_errmsg();
    return status ? text : NULL;
}

static bool folds(const psrfits *self) {
    return self->header.axes->kind == TWITE_PROFILES;
}

/* A header holds printable ASCII alone. */
static void put_text(psrfits *self, const char *key, const char *text) {
    char ascii[FLEN_VALUE / 2] = "";
    for (size_t length = 0; *text && length + 1 < sizeof ascii; text++) {
        if ((*text & 0xC0) != 0x80)
            ascii[length++] = (char)(*text < ' ' || *text > '~' ? '?' : *text);
    }
    fits_write_key_str(self->file, key, *ascii ? ascii : "unknown", NULL, &self->status);
}

static void put_number(psrfits *self, const char *key, double value) {
    fits_write_key_dbl(self->file, key, value, -17, NULL, &self->status);
}

static void put_integer(psrfits *self, const char *key, size_t value) {
    fits_write_key_lng(self->file, key, (LONGLONG)value, NULL, &self->status);
}

static void put_angle(psrfits *self, const char *key, double angle, const char *plus) {
    char text[48];
    long long ticks = isnan(angle) ? 0 : llround(fabs(angle) * 3600e4);
    snprintf(text, sizeof text, "%s%02lld:%02lld:%02lld.%04lld", angle < 0 ? "-" : plus,
             ticks / 36000000, ticks / 600000 % 60, ticks / 10000 % 60, ticks % 10000);
    put_text(self, key, text);
}

static void write_primary(psrfits *self) {
    const tw_psrfits_header *header = &self->header;
    const twite_axes *axes = header->axes;
    const char *const texts[][2] = {{"HDRVER", "6.1"},
                                    {"FITSTYPE", "PSRFITS"},
                                    {"OBS_MODE", folds(self) ? "PSR" : "SEARCH"},
                                    {"TELESCOP", axes->telescope},
                                    {"OBSERVER", ""},
                                    {"PROJID", ""},
                                    {"FRONTEND", ""},
                                    {"BACKEND", "twite"},
                                    {"BECONFIG", header->software},
                                    {"FD_POLN", "LIN"},
                                    {"SRC_NAME", axes->source},
                                    {"COORD_MD", "J2000"},
                                    {"TRK_MODE", "TRACK"},
                                    {"DATE-OBS", header->date}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        put_text(self, texts[i][0], texts[i][1]);
    put_number(self, "EQUINOX", 2000);
    put_angle(self, "RA", axes->ra_hours, "");
    put_angle(self, "DEC", axes->dec_degrees, "+");
    put_number(self, "OBSFREQ", (self->megahertz[0] + self->megahertz[axes->channels - 1]) / 2);
    put_number(self, "OBSBW", (double)axes->channels * axes->frequency_step / 1e6);
    put_integer(self, "OBSNCHAN", axes->channels);
    put_number(self, "CHAN_DM", axes->dm);
    put_number(self, "BMAJ", 0);
    put_number(self, "BMIN", 0);
    put_number(self, "BPA", 0);
    put_integer(self, "STT_IMJD", axes->has_start ? (size_t)axes->start.day : 0);
    put_integer(self, "STT_SMJD", (size_t)header->start_seconds);
    put_number(self, "STT_OFFS", fmod(header->start_seconds, 1));
}

static size_t code_count(const psrfits *self) {
    const twite_axes *axes = self->header.axes;
    return axes->products * axes->channels *
           (folds(self) ? axes->bins : self->header.row_spectra * self->header.bits / 8);
}

static void create_table(psrfits *self) {
    const twite_axes *axes = self->header.axes;
    size_t values = axes->products * axes->channels;
    const struct {
        const char *name;
        size_t count;
        char type;
        const char *unit;
    } columns[PERIOD] = {{"TSUBINT", 1, 'D', "s"},
                         {"OFFS_SUB", 1, 'D', "s"},
                         {"RA_SUB", 1, 'D', "deg"},
                         {"DEC_SUB", 1, 'D', "deg"},
                         {"DAT_FREQ", axes->channels, 'D', "MHz"},
                         {"DAT_WTS", axes->channels, 'E', ""},
                         {"DAT_OFFS", values, 'E', ""},
                         {"DAT_SCL", values, 'E', ""},
                         {"DATA", code_count(self), folds(self) ? 'I' : 'B', ""},
                         {"PERIOD", 1, 'D', "s"}};
    char forms[PERIOD][32];
    char *lists[3][PERIOD];
    for (size_t i = 0; i < PERIOD; i++) {
        snprintf(forms[i], sizeof forms[i], "%zu%c", columns[i].count, columns[i].type);
        lists[0][i] = (char *)columns[i].name;
        lists[1][i] = forms[i];
        lists[2][i] = (char *)columns[i].unit;
    }
    fits_create_tbl(self->file, BINARY_TBL, 0, folds(self) ? PERIOD : DATA, lists[0], lists[1],
                    lists[2], "SUBINT", &self->status);
    long shape[] = {(long)axes->bins, (long)axes->channels, (long)axes->products,
                    (long)(code_count(self) / values)};
    fits_write_tdim(self->file, DATA, 3, shape + !folds(self), &self->status);
}

static void describe_table(psrfits *self) {
    const tw_psrfits_header *header = &self->header;
    const twite_axes *axes = header->axes;
    put_text(self, "INT_TYPE", "TIME");
    put_text(self, "INT_UNIT", "SEC");
    put_text(self, "SCALE", "FluxDen");
    put_text(self, "POL_TYPE", header->polarisation);
    put_integer(self, "NPOL", axes->products);
    put_number(self, "TBIN", folds(self) ? axes->period / (double)axes->bins : axes->time_step);
    put_integer(self, "NBIN", folds(self) ? axes->bins : 1);
    put_integer(self, "NCHAN", axes->channels);
    put_number(self, "CHAN_BW", axes->frequency_step / 1e6);
    put_number(self, "DM", axes->dm);
    put_number(self, "RM", 0);
    put_integer(self, "NBITS", folds(self) ? 1 : header->bits);
    put_integer(self, "NSBLK", header->row_spectra);
    put_integer(self, "NSUBOFFS", 0);
    put_integer(self, "NCHNOFFS", 0);
    if (folds(self)) {
        put_text(self, "EPOCHS", "VALID");
        return;
    }
    /* Some readers ignore ZERO_OFF, so the offsets have all of it. */
    put_number(self, "ZERO_OFF", 0);
    put_integer(self, "SIGNINT", 0);
    put_integer(self, "NSTOT", 0);
    if (axes->reference_freq > 0)
        fits_write_key_dbl(self->file, "REFFREQ", axes->reference_freq / 1e6, -17,
                           "[MHz] Channels are aligned to this, for DM", &self->status);
}

static const char *create_psrfits(const char *path, const tw_psrfits_header *header, void **file) {
    const twite_axes *axes = header->axes;
    psrfits *self = *file = calloc(1, sizeof *self);
    if (!self || !(self->megahertz = calloc(axes->channels, sizeof(double))))
        return "out of memory";
    self->header = *header;
    for (size_t i = 0; i < axes->channels; i++)
        self->megahertz[i] = (axes->frequency_start + (double)i * axes->frequency_step) / 1e6;
    if (fits_open_diskfile(&self->file, path, READWRITE, &self->status) != 0)
        return tw_fits_cause(self->status);
    write_primary(self);
    create_table(self);
    describe_table(self);
    fits_flush_file(self->file, &self->status);
    return tw_fits_cause(self->status);
}

static void put_column(psrfits *self, int column, int type, size_t count, void *values) {
    fits_write_col(self->file, type, column, self->rows, 1, (LONGLONG)count, values, &self->status);
}

static const char *write_row(void *file, const tw_psrfits_row *row) {
    psrfits *self = file;
    const twite_axes *axes = self->header.axes;
    bool is_placed = !isnan(axes->ra_hours);
    double numbers[] = {row->seconds, row->offset, is_placed ? 15 * axes->ra_hours : 0,
                        is_placed ? axes->dec_degrees : 0};
    self->rows++;
    for (int column = TSUBINT; column <= DEC_SUB; column++)
        put_column(self, column, TDOUBLE, 1, &numbers[column - TSUBINT]);
    put_column(self, DAT_FREQ, TDOUBLE, axes->channels, self->megahertz);
    put_column(self, DAT_WTS, TFLOAT, axes->channels, row->weights);
    put_column(self, DAT_OFFS, TFLOAT, axes->products * axes->channels, row->offsets);
    put_column(self, DAT_SCL, TFLOAT, axes->products * axes->channels, row->scales);
    put_column(self, DATA, folds(self) ? TSHORT : TBYTE, code_count(self), row->codes);
    if (folds(self))
        put_column(self, PERIOD, TDOUBLE, 1, &(double){row->period});
    /* The row reaches the file before the header counts it. */
    fits_flush_buffer(self->file, 0, &self->status);
    self->spectra += (long long)row->spectra;
    if (!folds(self))
        fits_update_key_lng(self->file, "NSTOT", self->spectra, NULL, &self->status);
    fits_flush_file(self->file, &self->status);
    return tw_fits_cause(self->status);
}

static const char *close_psrfits(void *file) {
    psrfits *self = file;
    int status = self ? self->status : 0;
    if (self && self->file)
        fits_close_file(self->file, &status);
    if (self)
        free(self->megahertz);
    free(self);
    return tw_fits_cause(status);
}

TWITE_API const tw_fits_module twite_fits_module_1 = {create_psrfits, write_row, close_psrfits};
