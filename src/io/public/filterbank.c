/* Reads SIGPROC filterbank files, Twite's own and other programs'. A keyword's value carries no
 * type, so a keyword that is not known here cannot be passed over. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/public/spectra.h"
#include "io/write/axes.h"

enum { MOST_STRING_BYTES = 4096, MOST_HEADER_BYTES = 1 << 20 };

typedef struct header {
    int32_t telescope_id, data_type, nchans, nbits, nifs, barycentric, pulsarcentric;
    double fch1, foff, tstart, tsamp, src_raj, src_dej, refdm;
    const char *source_name, *rawdatafile;
    int8_t is_signed;
    double unused;
} header;

/* From its spectrum on, a code of the channel stands for offset + scale x code. */
typedef struct scale_row {
    double spectrum, product, channel, offset, scale;
} scale_row;

typedef struct filterbank {
    size_t bits;
    bool is_signed;
    const scale_row *rows; /* In order of time. */
    size_t row_count, rows_used;
    uint64_t latest;       /* The spectrum that they have been used up to. */
    const scale_row **own; /* For each value, in the file's order; NULL before its first row. */
} filterbank;

static twite_status take(twite_spectra *self, void *value, size_t bytes) {
    if (self->offset + bytes > self->file.size || self->offset > MOST_HEADER_BYTES)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its header has no end; copy it again",
                       self->file.name);
    self->offset += bytes;
    return tw_input_read_at(&self->file, self->offset - bytes, bytes, value);
}

static twite_status take_string(twite_spectra *self, char text[MOST_STRING_BYTES]) {
    uint32_t length = 0;
    TW_TRY(take(self, &length, sizeof length));
    if (length >= MOST_STRING_BYTES)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its header is damaged before byte %" PRIu64,
                       self->file.name, self->offset);
    text[length] = '\0';
    return take(self, text, length);
}

#define KEY(name)                                                                                  \
    { #name, offsetof(header, name), sizeof(((header *)0)->name) }
#define UNUSED(name, type)                                                                         \
    { name, offsetof(header, unused), sizeof(type) }

static twite_status take_value(twite_spectra *self, char text[MOST_STRING_BYTES], header *found) {
    static const struct {
        const char *name;
        size_t offset, bytes;
    } keys[] = {KEY(telescope_id),
                KEY(data_type),
                KEY(nchans),
                KEY(nbits),
                KEY(nifs),
                KEY(fch1),
                KEY(foff),
                KEY(tstart),
                KEY(tsamp),
                KEY(src_raj),
                KEY(src_dej),
                KEY(refdm),
                KEY(pulsarcentric),
                KEY(barycentric),
                {"signed", offsetof(header, is_signed), 1},
                UNUSED("machine_id", int32_t),
                UNUSED("nbeams", int32_t),
                UNUSED("ibeam", int32_t),
                UNUSED("nsamples", int32_t),
                UNUSED("az_start", double),
                UNUSED("za_start", double),
                UNUSED("period", double)};
    for (size_t i = 0; i < TW_COUNT(keys); i++) {
        if (strcmp(text, keys[i].name) == 0)
            return take(self, (char *)found + keys[i].offset, keys[i].bytes);
    }
    const char **name = strcmp(text, "source_name") == 0   ? &found->source_name
                        : strcmp(text, "rawdatafile") == 0 ? &found->rawdatafile
                                                           : NULL;
    char clean[MOST_STRING_BYTES];
    if (!name)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: its header has the keyword '%s', which is not supported",
                       self->file.name, tw_clean_text(clean, 64, text));
    TW_TRY(take_string(self, text));
    *name = tw_arena_text(&self->arena, tw_clean_text(clean, sizeof clean, text));
    return *name ? TWITE_OK : TWITE_ERROR_MEMORY;
}

/* From 123456.7 for 12:34:56.7. */
static double unpacked_angle(double packed) {
    double size = fabs(packed);
    return copysign(floor(size / 1e4) + fmod(floor(size / 100), 100) / 60 + fmod(size, 100) / 3600,
                    packed);
}

static void describe(twite_spectra *self, const header *found) {
    tw_stored_spectra stored = tw_nothing_stored();
    stored.first_megahertz = found->fch1;
    stored.step_megahertz = found->foff;
    stored.mjd = found->tstart;
    stored.time_step = found->tsamp;
    stored.ra_hours = unpacked_angle(found->src_raj);
    stored.dec_degrees = unpacked_angle(found->src_dej);
    stored.dm = found->refdm;
    stored.reference_megahertz = 0;
    stored.is_barycentric = found->barycentric || found->pulsarcentric;
    stored.telescope_id = (size_t)found->telescope_id;
    tw_clean_text(stored.source, sizeof stored.source, found->source_name);
    tw_clean_text(stored.input, sizeof stored.input, found->rawdatafile);
    tw_spectra_describe(self, &stored);
}

static twite_status read_scales(twite_spectra *self, filterbank *own, tw_input_file *side) {
    tw_npy_array array;
    TW_TRY(tw_npy_read_header(side, &array));
    bool fits = array.dimensions == 2 && array.shape[1] * sizeof(double) == sizeof(scale_row) &&
                !array.fortran_order && array.type.kind == 'f' && array.type.number_bytes == 8 &&
                array.type.parts == 1 && !array.type.swapped &&
                array.offset + array.bytes <= side->size &&
                array.shape[0] >= tw_axes_numbers(&self->axes);
    own->row_count = fits ? (size_t)array.shape[0] : 0;
    scale_row *rows = tw_arena_array(&self->arena, own->row_count + 1, sizeof *rows);
    own->rows = rows;
    own->own = tw_arena_array(&self->arena, tw_axes_numbers(&self->axes), sizeof(scale_row *));
    if (!rows || !own->own)
        return TWITE_ERROR_MEMORY;
    TW_TRY(tw_input_read_at(side, array.offset, own->row_count * sizeof *rows, rows));
    for (size_t i = 0; i < own->row_count; i++)
        fits = fits && rows[i].spectrum >= (i > 0 ? rows[i - 1].spectrum : 0) &&
               rows[i].product >= 0 && rows[i].product < (double)self->axes.products &&
               rows[i].channel >= 0 && rows[i].channel < (double)self->axes.channels;
    return fits ? TWITE_OK
                : TW_FAIL(TWITE_ERROR_DATA,
                          "%s: does not hold the scales of %s; copy it again, or move it away",
                          side->name, self->file.name);
}

static void follow_scales(const twite_axes *axes, filterbank *own, uint64_t index) {
    if (index < own->latest) {
        own->rows_used = 0;
        memset((void *)own->own, 0, axes->products * axes->channels * sizeof(scale_row *));
    }
    own->latest = index;
    for (; own->rows_used < own->row_count && own->rows[own->rows_used].spectrum <= (double)index;
         own->rows_used++) {
        const scale_row *row = &own->rows[own->rows_used];
        own->own[(size_t)row->product * axes->channels + (size_t)row->channel] = row;
    }
}

/* Numbers that share a byte have the first in its lowest bits. */
static void read_codes(const filterbank *own, const char *bytes, size_t bit, size_t count,
                       float *restrict values) {
    size_t bits = own->bits;
    int wrap = own->is_signed ? 1 << bits : 0;
    for (size_t i = 0; bits == 8 && i < count; i++)
        values[i] = (float)((uint8_t)bytes[i] - ((uint8_t)bytes[i] >> 7) * wrap);
    for (size_t i = 0; bits != 8 && i < count; i++, bit += bits) {
        uint16_t word = (uint8_t)bytes[bit / 8];
        if (bits == 16)
            memcpy(&word, bytes + 2 * i, sizeof word);
        int code = word >> bit % 8 & ((1 << bits) - 1);
        values[i] = (float)(code - (code >> (bits - 1)) * wrap);
    }
}

static void decode(twite_spectra *self, uint64_t index, size_t place, size_t count,
                   const char *bytes, void *values) {
    filterbank *own = self->state;
    float *floats = values;
    if (own->bits == 32)
        memcpy(values, bytes, count * sizeof(float));
    else
        read_codes(own, bytes, place * own->bits % 8, count, values);
    if (!own->own)
        return;
    follow_scales(&self->axes, own, index);
    for (size_t i = 0; i < count; i++) {
        const scale_row *row = own->own[place + i];
        floats[i] = row ? (float)(row->offset + row->scale * (double)floats[i]) : NAN;
    }
}

static twite_status find_scales(twite_spectra *self, filterbank *own) {
    tw_input_file side = {0};
    twite_status status =
        own->bits < 32 ? tw_spectra_open_beside(self, ".scales.npy", &side) : TWITE_OK;
    if (status == TWITE_OK && side.name)
        status = read_scales(self, own, &side);
    else if (own->bits < 32)
        tw_note(&self->notes, "%s: has no scales beside it, so the values are its %zu-bit integers",
                self->file.name, own->bits);
    self->axes.unit = own->bits < 32 && !own->own ? TW_COUNTS : NULL;
    tw_input_close(&side);
    return status;
}

twite_status tw_open_filterbank(twite_spectra *self) {
    const char *name = self->file.name;
    header found = {
        .data_type = 1, .nifs = 1, .fch1 = NAN, .foff = NAN, .source_name = "", .rawdatafile = ""};
    char text[MOST_STRING_BYTES];
    TW_TRY(take_string(self, text));
    for (;;) {
        TW_TRY(take_string(self, text));
        if (strcmp(text, "HEADER_END") == 0)
            break;
        TW_TRY(take_value(self, text, &found));
    }
    if (found.data_type < 0 || found.data_type > 2)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: its data_type is %d, and not that of a filterbank", name,
                       found.data_type);
    TW_TRY(tw_spectra_set_shape(self, (uint32_t)found.nifs, (uint32_t)found.nchans));
    size_t bits = (uint32_t)found.nbits;
    size_t values = self->axes.products * self->axes.channels;
    if (bits == 0 || bits > 32 || !tw_is_power_of_two(bits) || values * bits % 8 != 0)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "%s: its nbits is %d; it must be 1, 2, 4, 8, 16 or 32, and fill a spectrum's last byte",
            name, found.nbits);
    describe(self, &found);
    self->value_bits = bits;
    self->decode = decode;
    self->axes.expected_spectra = (self->file.size - self->offset) / tw_stored_row_bytes(self);
    if ((self->file.size - self->offset) % tw_stored_row_bytes(self) != 0)
        tw_note(&self->notes, "%s: ends inside a spectrum, which is left out", name);
    filterbank *own = self->state = tw_arena_array(&self->arena, 1, sizeof *own);
    if (!own)
        return TWITE_ERROR_MEMORY;
    *own = (filterbank){bits, .is_signed = found.is_signed > 0};
    return find_scales(self, own);
}
