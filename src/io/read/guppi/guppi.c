/* What the first header of a GUPPI RAW file says about its recording. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/read/fields.h"
#include "io/read/guppi/blocks.h"
#include "io/read/sample_check.h"
#include "io/text/number.h"

/* Their ratio is 3.335875. The codes fall as the levels rise. */
enum { SMALL_LEVEL = 8000, LARGE_LEVEL = 26687 };

enum { MOST_CHANNELS = 65536, MOST_ANTENNAS = TW_MOST_STREAMS / 2 };

static const uint64_t most_block_bytes = (uint64_t)1 << 32;

/* Within this, OBSBW and TBIN say the same. */
static const double rounding_tolerance = 1e-5;

/* For 2 and 4 bits, and whether they are complex. */
static const tw_dtype narrow_dtypes[2][2] = {
    {{"r2", TWITE_SAMPLE_I16, false, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE, false},
     {"c2", TWITE_SAMPLE_I16, true, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE, false}},
    {{"ri4", TWITE_SAMPLE_I8, false, 4, 1, TW_CODING_NATIVE, false},
     {"ci4", TWITE_SAMPLE_I8, true, 4, 1, TW_CODING_NATIVE, false}}};

typedef struct parser {
    tw_radio_file *file;
    tw_guppi *guppi;
    tw_guppi_header header;
    tw_fields fields;
    uint64_t runs; /* Channels of all antennas. */
    uint64_t antennas, npol;
    int64_t first_index; /* PKTIDX in the first header. */
    double start_index;  /* The PKTIDX at the recording's stated time. */
} parser;

static void look_up(tw_fields *fields) {
    tw_guppi_find(*(const tw_guppi_header *)fields->header, fields->key, fields->value);
}

/* 0 if there is none. */
static double number_of(parser *self, const char *key) {
    double number = 0;
    return tw_field_find(&self->fields, key) && tw_parse_header_number(self->fields.value, &number)
               ? number
               : 0;
}

static twite_status read_inputs(parser *self) {
    tw_fields *fields = &self->fields;
    tw_recording *recording = &self->file->recording;
    if (tw_field_count(fields, "OBSNCHAN", 1, MOST_CHANNELS, &self->runs) != TW_FIELD_GOOD)
        return tw_field_refuse(fields, "a number of channels up to 65536", NULL);
    self->antennas = 1;
    if (tw_field_count(fields, "NANTS", 1, MOST_ANTENNAS, &self->antennas) == TW_FIELD_WRONG ||
        self->runs % self->antennas != 0)
        return tw_field_refuse(fields, "a number of antennas up to 512 that divides OBSNCHAN",
                               NULL);
    recording->coarse_channels = (size_t)(self->runs / self->antennas);
    recording->origins.coarse_channels = self->antennas > 1 ? "OBSNCHAN / NANTS" : "OBSNCHAN";
    self->npol = recording->streams;
    if (!recording->origins.streams) {
        if (tw_field_count(fields, "NPOL", 1, 4, &self->npol) != TW_FIELD_GOOD || self->npol == 3)
            return tw_field_refuse(fields, "1, 2 or 4", "`pols`");
        recording->origins.streams = self->antennas > 1 ? "NPOL x NANTS" : "NPOL";
    }
    self->guppi->pols = self->npol > 1 ? 2 : 1;
    recording->streams = self->guppi->pols * (size_t)self->antennas;
    return TWITE_OK;
}

/* Programs disagree on a lone channel. Its width tells: that of complex samples is their rate. */
static bool is_complex(parser *self) {
    return self->runs > 1 || self->npol == 4 ||
           fabs(number_of(self, "OBSBW") * 1e6 * number_of(self, "TBIN")) > 0.75;
}

/* The ATA's beamformer writes floats, and says so in either of two keys. */
static bool has_floats(parser *self) {
    static const char *const voltages[] = {"CF16", "CF32", "CI4", "CI8", "CI16", NULL};
    tw_fields *fields = &self->fields;
    bool is_float = tw_field_find(fields, "DATATYPE") && strcasecmp(fields->value, "FLOAT") == 0;
    if (fields->value[0] && !is_float && strcasecmp(fields->value, "INTEGER") != 0)
        tw_radio_unsupported(self->file, TWITE_ERROR_UNSUPPORTED, "DATATYPE %.40s is not supported",
                             fields->value);
    if (tw_field_find(fields, "SMPLTYPE") && tw_find_word(voltages, fields->value) < 0)
        tw_radio_unsupported(self->file, TWITE_ERROR_UNSUPPORTED,
                             "SMPLTYPE %.40s (detected powers) is not supported", fields->value);
    return is_float || strncasecmp(fields->value, "CF", 2) == 0;
}

static twite_status read_dtype(parser *self) {
    tw_fields *fields = &self->fields;
    tw_recording *recording = &self->file->recording;
    if (recording->origins.dtype)
        return TWITE_OK;
    bool complex_samples = is_complex(self);
    bool floats = has_floats(self);
    uint64_t bits = 8;
    tw_field_state state =
        tw_field_count(fields, "NBITS", floats ? 16 : 2, floats ? 32 : 16, &bits);
    bool is_stated = state != TW_FIELD_ABSENT;
    recording->origins.dtype = floats ? "NBITS, DATATYPE" : is_stated ? "NBITS" : "default";
    if ((is_stated || floats) && (state != TW_FIELD_GOOD || !tw_is_power_of_two((size_t)bits)))
        return tw_field_refuse(
            fields, floats ? "16 or 32, as floats have" : "2, 4, 8 or 16, as integers have", NULL);
    char name[16];
    snprintf(name, sizeof name, "%c%c%d", complex_samples ? 'c' : 'r', floats ? 'f' : 'i',
             (int)bits);
    recording->dtype = bits < 8 ? &narrow_dtypes[bits == 4][complex_samples] : tw_dtype_named(name);
    return TWITE_OK;
}

/* No key names the order of the numbers in a byte. The recorders put the first of 2 bits lowest, as
 * guppi_daq does when NBITSREQ is 2, and the first of 4 bits highest. */
static tw_bit_coding choose_coding(parser *self) {
    tw_bit_order order = self->file->reading->bit_order;
    size_t bits = self->file->recording.dtype->bits;
    if (bits == 2 && order == TW_BITS_UNSAID && number_of(self, "NBITSREQ") != 2)
        tw_radio_note(self->file, "its first 2-bit number is taken from the lowest bits of a byte; "
                                  "for the other order give `bit_order=high`");
    return (tw_bit_coding){-SMALL_LEVEL, -LARGE_LEVEL, bits == 4,
                           .high_first =
                               order == TW_BITS_UNSAID ? bits == 4 : order == TW_BITS_HIGH};
}

static twite_status read_layout(parser *self) {
    tw_fields *fields = &self->fields;
    tw_radio_file *file = self->file;
    tw_guppi *guppi = self->guppi;
    const tw_dtype *dtype = file->recording.dtype;
    /* That names what came over the network. The blocks hold bare samples. */
    if (tw_field_find(fields, "PKTFMT") && strcasecmp(fields->value, "VDIF") == 0 &&
        dtype->bits != 16 && !file->reading->given.origins.dtype)
        tw_radio_unsupported(
            file, TWITE_ERROR_UNSUPPORTED,
            "PKTFMT VDIF with NBITS %zu (whose coding its writers disagree on) is not supported",
            dtype->bits);
    guppi->time_major = strcasecmp(fields->value, "SIMPLE") == 0;
    size_t inputs = guppi->pols * (guppi->time_major ? (size_t)self->runs : 1);
    if (inputs > TW_MOST_PACKED_INPUTS)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has %zu inputs, above the limit of %d for PKTFMT SIMPLE",
                       file->input.name, inputs, TW_MOST_PACKED_INPUTS);
    guppi->packed = tw_packed_layout(file->isa, dtype, choose_coding(self), inputs);
    uint64_t runs = guppi->time_major ? 1 : self->runs;
    uint64_t bytes = 0;
    if (tw_field_count(fields, "BLOCSIZE", 1, most_block_bytes, &bytes) != TW_FIELD_GOOD)
        return tw_field_refuse(fields, "a size up to 4 GiB", NULL);
    if (bytes % runs != 0 || bytes / runs * 8 % guppi->packed.step_bits != 0)
        return tw_field_refuse(fields, "whole samples of this OBSNCHAN, NPOL and NBITS", NULL);
    uint64_t count = 0;
    if (tw_field_count(fields, "PKTIDX", 0, (uint64_t)1 << 59, &count) == TW_FIELD_WRONG)
        return tw_field_refuse(fields, "a whole number", NULL);
    count = 0;
    if (tw_field_count(fields, "DIRECTIO", 0, UINT64_MAX, &count) == TW_FIELD_WRONG)
        return tw_field_refuse(fields, "a whole number", NULL);
    guppi->framing.is_direct = count > 0;
    guppi->framing.block_bytes = (size_t)bytes;
    guppi->run_bytes = (size_t)(bytes / runs);
    file->packet_steps = guppi->block_steps = guppi->run_bytes * 8 / guppi->packed.step_bits;
    uint64_t overlap = 0;
    if (tw_field_count(fields, "OVERLAP", 0, guppi->block_steps - 1, &overlap) == TW_FIELD_WRONG)
        return tw_field_refuse(fields, "fewer samples than a block has", NULL);
    guppi->stride = guppi->block_steps - (size_t)overlap;
    file->source_channels = guppi->time_major ? 0 : 1;
    return TWITE_OK;
}

static twite_status read_frequencies(parser *self) {
    tw_fields *fields = &self->fields;
    TW_TRY(tw_fields_read_rate(fields, "TBIN", 1, "seconds"));
    TW_TRY(tw_fields_read_centre(fields, "OBSFREQ"));
    bool whole = tw_field_find(fields, "OBSBW");
    return tw_fields_read_band(fields, whole ? "OBSBW" : "CHAN_BW",
                               whole ? 1 : self->file->recording.coarse_channels,
                               rounding_tolerance);
}

/* The last synchronisation, at which PKTIDX is 0, or the start of the scan, at which it is
 * PKTSTART. */
static twite_status read_epoch(parser *self) {
    enum { DAY_SECONDS = 86400 };
    tw_fields *fields = &self->fields;
    tw_recording *recording = &self->file->recording;
    if (recording->origins.start)
        return TWITE_OK;
    double synchronised = number_of(self, "PIPERBLK") > 0 ? number_of(self, "SYNCTIME") : 0;
    if (synchronised > 0 && synchronised < 1e11 &&
        tw_utc_from_unix(synchronised, &recording->start)) {
        recording->origins.start = "SYNCTIME + PKTIDX";
        return TWITE_OK;
    }
    if (!tw_field_find(fields, "STT_IMJD"))
        return TWITE_OK;
    double seconds = 0;
    double fraction = 0;
    uint64_t day = 0;
    if (tw_field_count(fields, "STT_IMJD", 0, 1000000, &day) != TW_FIELD_GOOD)
        return tw_field_refuse(fields, "a modified Julian date", "`start`");
    if (tw_field_number(fields, "STT_SMJD", 0, DAY_SECONDS + 1, &seconds) != TW_FIELD_GOOD)
        return tw_field_refuse(fields, "a second of the day", "`start`");
    if (tw_field_number(fields, "STT_OFFS", -DAY_SECONDS, DAY_SECONDS, &fraction) == TW_FIELD_WRONG)
        return tw_field_refuse(fields, "a fraction of a second", "`start`");
    if (tw_field_number(fields, "PKTSTART", 0, 0x1p60, &self->start_index) == TW_FIELD_WRONG &&
        strcasecmp(fields->value, "unset") != 0)
        return tw_field_refuse(fields, "a packet's index", "`start`");
    recording->origins.start = self->start_index > 0
                                   ? "STT_IMJD + STT_SMJD + STT_OFFS + PKTIDX - PKTSTART"
                                   : "STT_IMJD + STT_SMJD + STT_OFFS + PKTIDX";
    recording->start = (tw_utc){.day = (double)day};
    return tw_utc_add(&recording->start, seconds + fraction)
               ? TWITE_OK
               : tw_field_refuse(fields, "a time in the calendar", "`start`");
}

static void read_labels(parser *self) {
    tw_fields *fields = &self->fields;
    tw_recording *recording = &self->file->recording;
    tw_fields_read_names(fields, "SRC_NAME", "TELESCOP");
    double *hours = &recording->right_ascension;
    double *degrees = &recording->declination;
    if (tw_field_find(fields, "RA_STR") && tw_parse_sexagesimal(fields->value, hours) &&
        *hours >= 0 && *hours <= 24 && tw_field_find(fields, "DEC_STR") &&
        tw_parse_sexagesimal(fields->value, degrees) && fabs(*degrees) <= 90) {
        recording->origins.position = "RA_STR, DEC_STR";
    } else if (tw_field_number(fields, "RA", 0, 360, hours) == TW_FIELD_GOOD &&
               tw_field_number(fields, "DEC", -90, 90, degrees) == TW_FIELD_GOOD) {
        *hours /= 15;
        recording->origins.position = "RA, DEC";
    } else {
        *hours = *degrees = 0;
        if (tw_field_find(fields, "RA_STR") || tw_field_find(fields, "RA"))
            tw_radio_note(self->file, "its position is not a pair of angles; it is left out");
    }
}

/* dspsr's 4-bit files are in offset binary, with the first number lowest, under the same keys. */
static twite_status check_samples(tw_radio_file *file, uint64_t offset) {
    tw_guppi *guppi = file->state;
    char room[TW_CHECKED_BYTES];
    const char *samples = NULL;
    size_t bytes = tw_min(sizeof room, guppi->framing.block_bytes);
    size_t bits = file->recording.dtype->bits;
    TW_TRY(tw_input_view(&file->input, offset, bytes, room, &samples));
    if (bits >= 8) {
        tw_check_dtype(file, samples, bytes);
    } else if (!file->reading->trusts_dtype &&
               tw_have_other_sign((tw_numbers){samples, bytes, .bits = bits})) {
        guppi->packed.coding.is_signed = false;
        guppi->packed.coding.high_first = file->reading->bit_order == TW_BITS_HIGH;
        tw_radio_note(
            file, "its 4-bit samples are plainly in offset binary, and are read as dspsr has them");
    }
    return TWITE_OK;
}

/* The header is not valid after this. */
static twite_status survey(parser *self) {
    const tw_guppi *guppi = self->guppi;
    double packet_bytes = number_of(self, "PKTSIZE");
    double share = (double)guppi->stride / (double)guppi->block_steps;
    double packets =
        packet_bytes >= 1 ? round((double)guppi->framing.block_bytes * share) / packet_bytes : 0;
    /* GUPPI cuts samples to 2 bits after they have come in packets of 8. */
    bool cut = self->file->recording.dtype->bits == 2 && !guppi->time_major;
    const double stated[TW_GUPPI_STATED_STEPS] = {number_of(self, "PIPERBLK"),
                                                  cut ? 4 * packets : 0, packets};
    uint64_t samples = 0;
    TW_TRY(tw_guppi_survey(self->file, self->first_index, stated, &samples));
    return samples > 0 ? check_samples(self->file, samples) : TWITE_OK;
}

static twite_status add_index_to_start(const parser *self) {
    tw_radio_file *file = self->file;
    const tw_guppi *guppi = self->guppi;
    int64_t first = guppi->places.first_index > 0 ? guppi->places.first_index : 0;
    long double index = (long double)first - (long double)self->start_index;
    tw_recording *recording = &file->recording;
    if (file->reading->given.origins.start || index == 0)
        return TWITE_OK;
    if (guppi->places.index_step == 0) {
        if (recording->origins.start)
            tw_radio_note(file,
                          "with no PKTSIZE or PIPERBLK, PKTIDX gives no start time; give `start`");
        recording->origins.start = NULL;
        return TWITE_OK;
    }
    /* In extended precision: from a synchronisation, this may be weeks. */
    long double seconds = index / (long double)guppi->places.index_step *
                          (long double)guppi->stride / (long double)recording->rate;
    long double whole = floorl(seconds);
    if (!recording->origins.start || (tw_utc_add(&recording->start, (double)whole) &&
                                      tw_utc_add(&recording->start, (double)(seconds - whole))))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: PKTIDX puts the start after the year 9999; give `start`",
                   file->input.name);
}

static twite_status open_file(tw_radio_file *file) {
    parser self = {file, .fields = {file, look_up, .header = &self.header},
                   .guppi = tw_arena_array(&file->arena, 1, sizeof(tw_guppi))};
    if (!self.guppi)
        return TWITE_ERROR_MEMORY;
    file->state = self.guppi;
    TW_TRY(tw_guppi_find_start(file, &self.guppi->framing, &self.guppi->cursor, &self.first_index,
                               &self.header));
    TW_TRY(read_inputs(&self));
    TW_TRY(read_dtype(&self));
    TW_TRY(read_layout(&self));
    TW_TRY(read_frequencies(&self));
    TW_TRY(read_epoch(&self));
    read_labels(&self);
    tw_recording_complete(&file->recording);
    TW_TRY(survey(&self));
    return add_index_to_start(&self);
}

/* A header may be longer than the probe, so no one key need be in it. */
static bool recognise(const char *head, size_t bytes) {
    static const char *const keys[] = {"BLOCSIZE", "OBSNCHAN", "PKTIDX",  "PKTFMT",   "PKTSIZE",
                                       "DIRECTIO", "BACKEND",  "OBSFREQ", "SRC_NAME", "DAQSTATE"};
    tw_guppi_header header;
    char value[TW_GUPPI_CARD_BYTES];
    tw_guppi_scan_header(head, bytes, &header);
    if (tw_guppi_find(header, "BITPIX", value))
        return false;
    for (size_t i = 0; i < TW_COUNT(keys); i++) {
        if (tw_guppi_find(header, keys[i], value) && !memchr(head, '\n', TW_GUPPI_CARD_BYTES - 1))
            return true;
    }
    return false;
}

const tw_radio_format tw_guppi_format = {.name = "guppi",
                                         .extensions = (const char *const[]){"guppi", NULL},
                                         .recognise = recognise,
                                         .open = open_file,
                                         .next = tw_guppi_next,
                                         .fetch = tw_guppi_fetch,
                                         .fills_with_zeros = true};
