/* Rounds spectra and profiles to the rows of a PSRFITS file. Each row has a scale and an offset for
 * each product of each channel, so a level that moves costs nothing. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "core/memory.h"
#include "core/module.h"
#include "io/container/fits.h"
#include "io/text/utc.h"
#include "io/write/codes.h"
#include "io/write/writer.h"

/* A row has a power of two of spectra, which PRESTO's downsampling must divide. */
enum { FEWEST_ROW_SPECTRA = 8, MOST_ROW_SPECTRA = 2048, MOST_ROW_VALUES = 4 << 20 };
static const double most_row_seconds = 1;

/* In standard deviations. A value further out is no part of the noise. */
static const double reach = 8;

typedef struct psrfits {
    const tw_fits_module *module;
    void *file;
    tw_arena arena;
    size_t width; /* Of a spectrum. */
    size_t row_spectra;
    uint64_t rows;
    tw_psrfits_row row;
    float *values; /* Of the open row. */
    float *means, *sigmas, *lowest, *highest;
    double *sums, *squares;
} psrfits;

static twite_status checked(const tw_spectra_writer *writer, const char *cause) {
    return cause ? TW_FAIL(TWITE_ERROR_IO, "%s: cannot write: %s", writer->file.name, cause)
                 : TWITE_OK;
}

static const char *polarisation_of(const twite_axes *axes) {
    if (axes->products == 4 && axes->signed_products > 0)
        return axes->signed_products == 3 ? "IQUV" : "AABBCRCI";
    return axes->products == 1 ? "AA+BB" : axes->products == 2 ? "AABB" : NULL;
}

static twite_status prepare(tw_spectra_writer *writer, const char *path) {
    const twite_axes *axes = writer->axes;
    if (isnan(axes->frequency_step))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: PSRFITS needs the sample rate; give `rate`",
                       path);
    if (!polarisation_of(axes))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%s: PSRFITS holds one or two polarisations, not %zu streams; pick them with "
            "`select`",
            path, axes->products);
    if (axes->channels * writer->storage.bits % 8 != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: %zu channels of %zu bits do not fill whole bytes; change `channels` or "
                       "`bits`",
                       path, axes->channels, writer->storage.bits);
    psrfits *self = writer->state = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    TW_TRY(tw_load_module("fits", "all", TW_FITS_ENTRY, (void **)&self->module));
    return self->module ? TWITE_OK : checked(writer, "libtwite-fits.so is of another version");
}

static size_t choose_row_spectra(const twite_axes *axes) {
    size_t spectra = MOST_ROW_SPECTRA;
    while (spectra > FEWEST_ROW_SPECTRA &&
           (spectra * tw_axes_numbers(axes) > MOST_ROW_VALUES ||
            (double)spectra * axes->time_step > most_row_seconds ||
            (axes->expected_spectra > 0 && spectra / 2 >= axes->expected_spectra)))
        spectra /= 2;
    return spectra;
}

static twite_status make_room(psrfits *self, const twite_axes *axes) {
    bool folds = axes->kind == TWITE_PROFILES;
    self->width = axes->products * axes->channels;
    self->row_spectra = folds ? 1 : choose_row_spectra(axes);
    float **arrays[] = {&self->row.weights, &self->row.offsets, &self->row.scales, &self->means,
                        &self->sigmas,      &self->lowest,      &self->highest};
    self->sums = tw_arena_array(&self->arena, self->width, sizeof(double));
    self->squares = tw_arena_array(&self->arena, self->width, sizeof(double));
    for (size_t i = 0; i < TW_COUNT(arrays); i++)
        *arrays[i] = tw_arena_array(&self->arena, self->width, sizeof(float));
    self->values = tw_arena_array(&self->arena, self->row_spectra * self->width, sizeof(float));
    self->row.codes = tw_arena_array(&self->arena, self->width,
                                     folds ? axes->bins * sizeof(int16_t) : self->row_spectra);
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

/* cfitsio makes no file that exists, so it is given an empty one to add to. */
static twite_status write_header(tw_spectra_writer *writer) {
    enum { RECORD_BYTES = 2880 };
    psrfits *self = writer->state;
    const twite_axes *axes = writer->axes;
    TW_TRY(make_room(self, axes));
    char empty[RECORD_BYTES + 1];
    snprintf(empty, sizeof empty, "%-29s%-51s%-29s%-51s%-29s%-51s%-29s%-51s%-2560s",
             "SIMPLE  =", "T", "BITPIX  =", "8", "NAXIS   =", "0", "EXTEND  =", "T", "END");
    TW_TRY(tw_spectra_seed_file(writer, empty, RECORD_BYTES));
    tw_utc start = axes->has_start ? axes->start : (tw_utc){0};
    char date[TW_UTC_TEXT_BYTES];
    tw_utc_format(start, 9, date)[strlen("2000-01-01T00:00:00")] = '\0';
    tw_psrfits_header header = {axes,
                                writer->storage.bits,
                                self->row_spectra,
                                tw_utc_seconds_between((tw_utc){.day = start.day}, start),
                                date,
                                polarisation_of(axes),
                                twite_version()};
    return checked(writer, self->module->create(writer->file.part_path, &header, &self->file));
}

static twite_status write_profiles(tw_spectra_writer *writer) {
    psrfits *self = writer->state;
    const twite_subint *subint = writer->subint;
    size_t bins = writer->axes->bins;
    int16_t *codes = self->row.codes;
    for (size_t i = 0; i < self->width; i++) {
        const float *profile = subint->unaligned + i * bins;
        float lowest = profile[0];
        float highest = profile[0];
        for (size_t bin = 1; bin < bins; bin++) {
            lowest = profile[bin] < lowest ? profile[bin] : lowest;
            highest = profile[bin] > highest ? profile[bin] : highest;
        }
        float offset = self->row.offsets[i] = lowest / 2 + highest / 2;
        float scale = fmaxf(highest - offset, offset - lowest) / (INT16_MAX - 1);
        scale = self->row.scales[i] = scale >= FLT_MIN ? scale : 1;
        for (size_t bin = 0; bin < bins; bin++)
            *codes++ = (int16_t)lrintf((profile[bin] - offset) / scale);
    }
    /* PSRCHIVE sums rows by their weights alone, so a short last one must weigh less. */
    float length = writer->spectra ? (float)(subint->seconds / writer->axes->time_step) : 1;
    for (size_t channel = 0; channel < writer->axes->channels; channel++)
        self->row.weights[channel] = length * subint->weights[channel];
    self->row.seconds = subint->seconds;
    self->row.offset = (double)writer->spectra * writer->axes->time_step + subint->epoch;
    self->row.period = subint->period;
    return checked(writer, self->module->write_row(self->file, &self->row));
}

/* The sums are of `count` deviations from the mean so far. */
static void set_noise(const psrfits *self, size_t i, double sum, double squares, double count) {
    double shift = sum / count;
    self->means[i] = (float)((double)self->means[i] + shift);
    self->sigmas[i] = (float)sqrt(fmax(squares / count - shift * shift, 0));
}

/* Takes a channel's noise anew, of the values that are within reach. Returns how many those are. */
static size_t refine(const psrfits *self, size_t i) {
    double sum = 0;
    double squares = 0;
    size_t count = 0;
    for (size_t row = 0; row < self->row.spectra; row++) {
        double deviation = (double)self->values[row * self->width + i] - (double)self->means[i];
        if (fabs(deviation) > reach * (double)self->sigmas[i])
            continue;
        sum += deviation;
        squares += deviation * deviation;
        count++;
    }
    if (count > 0)
        set_noise(self, i, sum, squares, (double)count);
    return count;
}

static void measure(const psrfits *self) {
    size_t width = self->width;
    const float *restrict means = memcpy(self->means, self->values, width * sizeof(float));
    float *restrict lowest = memcpy(self->lowest, self->values, width * sizeof(float));
    float *restrict highest = memcpy(self->highest, self->values, width * sizeof(float));
    double *restrict sums = memset(self->sums, 0, width * sizeof(double));
    double *restrict squares = memset(self->squares, 0, width * sizeof(double));
    for (size_t row = 1; row < self->row.spectra; row++) {
        const float *values = self->values + row * width;
        for (size_t i = 0; i < width; i++) {
            double deviation = (double)values[i] - (double)means[i];
            sums[i] += deviation;
            squares[i] += deviation * deviation;
            lowest[i] = values[i] < lowest[i] ? values[i] : lowest[i];
            highest[i] = values[i] > highest[i] ? values[i] : highest[i];
        }
    }
}

static void find_noise(const psrfits *self, size_t i) {
    enum { MOST_ROUNDS = 8 };
    size_t count = self->row.spectra;
    set_noise(self, i, self->sums[i], self->squares[i], (double)count);
    float furthest = fmaxf(self->highest[i] - self->means[i], self->means[i] - self->lowest[i]);
    for (size_t round = 0, before = 0; round < MOST_ROUNDS && count != before &&
                                       (double)furthest > reach * (double)self->sigmas[i];
         round++) {
        before = count;
        count = refine(self, i);
    }
    /* Without noise, the scale is for the rare values. */
    if (self->sigmas[i] == 0)
        self->sigmas[i] = furthest;
}

/* 8 bits span all the row's values, as long as that leaves two steps for a standard deviation. */
static void choose_scale(psrfits *self, size_t i, size_t bits) {
    tw_coding_range range = tw_coding_range_of(bits);
    float lowest = self->lowest[i];
    float span = self->highest[i] - lowest;
    float step = bits == 8 ? fminf(span / range.highest, self->sigmas[i] / 2)
                           : self->sigmas[i] / range.steps_a_sigma;
    float offset = self->means[i] - range.highest / 2 * step;
    if (bits == 8)
        offset = fmaxf(lowest, fminf(offset, self->highest[i] - range.highest * step));
    bool is_flat = span == 0 || step < FLT_MIN;
    self->row.scales[i] = is_flat ? fmaxf(FLT_EPSILON * fabsf(lowest), FLT_MIN) : step;
    self->row.offsets[i] = is_flat ? lowest : offset;
}

static twite_status write_spectra(tw_spectra_writer *writer) {
    psrfits *self = writer->state;
    tw_psrfits_row *row = &self->row;
    size_t bits = writer->storage.bits;
    size_t width = self->width;
    float highest = tw_coding_range_of(bits).highest;
    measure(self);
    for (size_t i = 0; i < width; i++) {
        find_noise(self, i);
        choose_scale(self, i, bits);
    }
    uint32_t clipped = 0;
    for (size_t spectrum = 0; spectrum < self->row_spectra; spectrum++) {
        /* Rows are whole, so the last is padded. */
        const float *values =
            spectrum < row->spectra ? self->values + spectrum * width : self->means;
        uint8_t *restrict codes = (uint8_t *)row->codes + spectrum * width;
        const float *offsets = row->offsets;
        const float *scales = row->scales;
        for (size_t i = 0; i < width; i++)
            codes[i] = (uint8_t)tw_to_code((values[i] - offsets[i]) / scales[i], highest, &clipped);
    }
    writer->clipped += clipped;
    tw_pack_codes(row->codes, self->row_spectra * width, bits, true);
    row->seconds = (double)self->row_spectra * writer->axes->time_step;
    row->offset = ((double)self->rows++ + 0.5) * row->seconds;
    twite_status status = checked(writer, self->module->write_row(self->file, row));
    row->spectra = 0;
    memset(row->weights, 0, width * sizeof(float));
    return status;
}

/* Readers multiply by the weights, so one is 0 only where a channel has nothing but stand-ins. */
static twite_status write_row(tw_spectra_writer *writer, const void *values, const float *filled) {
    psrfits *self = writer->state;
    if (writer->axes->kind == TWITE_PROFILES)
        return write_profiles(writer);
    size_t channels = writer->axes->channels;
    float *restrict weights = self->row.weights;
    for (const float *marked = values; marked < (const float *)values + self->width;
         marked += channels) {
        for (size_t i = 0; i < channels; i++)
            weights[i] = isnan(marked[i]) ? weights[i] : 1;
    }
    memcpy(self->values + self->row.spectra++ * self->width, filled, self->width * sizeof(float));
    return self->row.spectra == self->row_spectra ? write_spectra(writer) : TWITE_OK;
}

static twite_status finish_rows(tw_spectra_writer *writer) {
    psrfits *self = writer->state;
    if (!self)
        return TWITE_OK;
    twite_status status = self->row.spectra > 0 ? write_spectra(writer) : TWITE_OK;
    const char *cause = self->module ? self->module->close(self->file) : NULL;
    tw_arena_free(&self->arena);
    free(self);
    writer->state = NULL;
    return status == TWITE_OK ? checked(writer, cause) : status;
}

static void note(const tw_spectra_writer *writer, const twite_result *result, tw_notes *notes) {
    /* Noise alone clips about 5% of its values in 2 bits. */
    if (result->clipped_share >= (result->bits == 2 ? 0.15 : 5e-3))
        tw_note(notes,
                "%s: %.3g%% of the values were clipped; they are glitches or brief changes of "
                "level, which floats in a .fil keep",
                result->path, 100 * result->clipped_share);
    if (writer->storage.naming->tuning == 0)
        tw_note_unknown_axes(writer->axes, result->path, notes);
}

const tw_spectra_format tw_psrfits_format = {.name = "fits",
                                             .binary = true,
                                             .prepare = prepare,
                                             .write_header = write_header,
                                             .write_row = write_row,
                                             .finish_rows = finish_rows,
                                             .note = note,
                                             .cannot_mark_gaps = true,
                                             .power_bits = 2 + 4 + 8,
                                             .usual_bits = 8,
                                             .other_extension = "sf",
                                             .owns_file = true};
