/* What the first header of a GUPPI RAW file says about its recording. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "formats/number.h"
#include "formats/radio/guppi_fetch.h"

/* Their ratio is 3.335875. The codes fall as the levels rise. */
enum { SMALL_LEVEL = 8000, LARGE_LEVEL = 26687 };

static const uint64_t most_block_bytes = (uint64_t)1 << 32;

/* Within this, OBSBW and TBIN say the same. */
static const double rounding_tolerance = 1e-5;

/* For 2 and 4 bits, and whether they are complex. */
static const tw_dtype narrow_dtypes[2][2] = {
    {{"r2", TWITE_SAMPLE_I16, false, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE},
     {"c2", TWITE_SAMPLE_I16, true, 2, 1.0 / SMALL_LEVEL, TW_CODING_NATIVE}},
    {{"ri4", TWITE_SAMPLE_I8, false, 4, 1, TW_CODING_NATIVE},
     {"ci4", TWITE_SAMPLE_I8, true, 4, 1, TW_CODING_NATIVE}}};

typedef struct parser {
    tw_radio_file *file;
    tw_guppi *guppi;
    tw_guppi_header header;
    const char *key; /* The one that was looked for last. */
    char value[TW_GUPPI_CARD_BYTES];
    uint64_t runs; /* Channels of all antennas. */
    uint64_t antennas, npol;
} parser;

static bool find(parser *self, const char *key) {
    self->key = key;
    return tw_guppi_find(self->header, key, self->value);
}

/* The key is missing or wrong. `flag` can stand in for it, or is NULL. */
static twite_status refuse(const parser *self, const char *expected, const char *flag) {
    const char *name = self->file->input.name;
    if (!self->value[0])
        return TW_FAIL(TWITE_ERROR_DATA, "%s: the header has no %s; %s%s", name, self->key,
                       flag ? "give " : "add it", flag ? flag : "");
    return TW_FAIL(TWITE_ERROR_DATA, "%s: %s is '%.40s', not %s; correct the header%s%s", name,
                   self->key, self->value, expected, flag ? " or give " : "", flag ? flag : "");
}

static bool is_number(const parser *self, double lowest, double highest, double *number) {
    return tw_guppi_parse_number(self->value, number) && *number >= lowest && *number <= highest;
}

static bool is_count(const parser *self, uint64_t lowest, uint64_t highest, uint64_t *count) {
    return tw_guppi_parse_count(self->value, count) && *count >= lowest && *count <= highest;
}

/* 0 if there is none. */
static double number_of(parser *self, const char *key) {
    double number = 0;
    return find(self, key) && tw_guppi_parse_number(self->value, &number) ? number : 0;
}

static twite_status read_inputs(parser *self) {
    tw_recording *recording = &self->file->recording;
    if (!find(self, "OBSNCHAN") || !is_count(self, 1, TWITE_MAX_INPUTS, &self->runs))
        return refuse(self, "a number of channels up to 65536", NULL);
    self->antennas = 1;
    if (find(self, "NANTS") && (!is_count(self, 1, TW_MOST_STREAMS / 2, &self->antennas) ||
                                self->runs % self->antennas != 0))
        return refuse(self, "a number of antennas up to 512 that divides OBSNCHAN", NULL);
    recording->coarse_channels = (size_t)(self->runs / self->antennas);
    recording->origins.coarse_channels = self->antennas > 1 ? "OBSNCHAN / NANTS" : "OBSNCHAN";
    self->npol = recording->pols;
    if (!recording->origins.pols) {
        if (!find(self, "NPOL") || !is_count(self, 1, 4, &self->npol) || self->npol == 3)
            return refuse(self, "1, 2 or 4", "--pols");
        recording->origins.pols = self->antennas > 1 ? "NPOL x NANTS" : "NPOL";
    }
    self->guppi->pols = self->npol > 1 ? 2 : 1;
    recording->pols = self->guppi->pols * (size_t)self->antennas;
    return TWITE_OK;
}

/* Programs disagree on a lone channel. Its width tells: that of complex samples is their rate. */
static bool is_complex(parser *self) {
    return self->runs > 1 || self->npol == 4 ||
           fabs(number_of(self, "OBSBW") * 1e6 * number_of(self, "TBIN")) > 0.75;
}

static twite_status read_dtype(parser *self) {
    tw_recording *recording = &self->file->recording;
    if (recording->origins.dtype)
        return TWITE_OK;
    bool complex_samples = is_complex(self);
    uint64_t bits = 8;
    recording->origins.dtype = find(self, "NBITS") ? "NBITS" : "default";
    if (self->value[0] && (!is_count(self, 2, 16, &bits) || !tw_is_power_of_two((size_t)bits)))
        return refuse(self, "2, 4, 8 or 16", "--dtype");
    recording->dtype =
        bits < 8 ? &narrow_dtypes[bits == 4][complex_samples]
                 : tw_dtype_of(bits == 8 ? TWITE_SAMPLE_I8 : TWITE_SAMPLE_I16, complex_samples);
    return TWITE_OK;
}

static twite_status read_layout(parser *self) {
    tw_radio_file *file = self->file;
    tw_guppi *guppi = self->guppi;
    const tw_dtype *dtype = file->recording.dtype;
    if (find(self, "PKTFMT") && strcasecmp(self->value, "VDIF") == 0)
        snprintf(file->unsupported, sizeof file->unsupported,
                 "PKTFMT VDIF (packets inside blocks) is not supported");
    guppi->time_major = strcasecmp(self->value, "SIMPLE") == 0;
    size_t inputs = guppi->pols * (guppi->time_major ? (size_t)self->runs : 1);
    if (inputs > TW_MOST_PACKED_INPUTS)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "%s: has %zu inputs, above the limit of %d for PKTFMT SIMPLE",
                       file->input.name, inputs, TW_MOST_PACKED_INPUTS);
    guppi->packed = tw_packed_layout(
        file->isa, dtype, (tw_bit_coding){-SMALL_LEVEL, -LARGE_LEVEL, dtype->bits == 4, true},
        inputs);
    uint64_t runs = guppi->time_major ? 1 : self->runs;
    uint64_t bytes = 0;
    if (!find(self, "BLOCSIZE") || !is_count(self, 1, most_block_bytes, &bytes))
        return refuse(self, "a size up to 4 GiB", NULL);
    if (bytes % runs != 0 || bytes / runs * 8 % guppi->packed.step_bits != 0)
        return refuse(self, "whole samples of this OBSNCHAN, NPOL and NBITS", NULL);
    guppi->block_bytes = (size_t)bytes;
    guppi->run_bytes = (size_t)(bytes / runs);
    file->packet_steps = guppi->block_steps = guppi->run_bytes * 8 / guppi->packed.step_bits;
    uint64_t overlap = 0;
    if (find(self, "OVERLAP") && !is_count(self, 0, guppi->block_steps - 1, &overlap))
        return refuse(self, "fewer samples than a block has", NULL);
    guppi->stride = guppi->block_steps - (size_t)overlap;
    file->source_channels = guppi->time_major ? 0 : 1;
    return TWITE_OK;
}

static twite_status read_rate_and_centre(parser *self) {
    tw_recording *recording = &self->file->recording;
    double number = 0;
    if (!recording->origins.rate) {
        if (!find(self, "TBIN") ||
            !is_number(self, 1 / TW_HIGHEST_RATE, 1 / TW_LOWEST_RATE, &number))
            return refuse(self, "a sampling interval in seconds", "--rate");
        recording->rate = 1 / number;
        recording->origins.rate = "TBIN";
    }
    if (recording->origins.centre)
        return TWITE_OK;
    if (!find(self, "OBSFREQ")) {
        tw_note(self->file->notes,
                "%s: the header has no OBSFREQ, so frequencies are those of the baseband; give "
                "--freq",
                self->file->input.name);
        return TWITE_OK;
    }
    if (!is_number(self, 0, TW_HIGHEST_FREQUENCY / 1e6, &number))
        return refuse(self, "a frequency in MHz", "--freq");
    recording->centre = number * 1e6;
    recording->origins.centre = "OBSFREQ";
    return TWITE_OK;
}

static twite_status read_band(parser *self) {
    tw_recording *recording = &self->file->recording;
    bool whole = find(self, "OBSBW");
    if (!whole && !find(self, "CHAN_BW"))
        return TWITE_OK;
    double megahertz = 0;
    if (!is_number(self, -TW_HIGHEST_RATE / 1e6, TW_HIGHEST_RATE / 1e6, &megahertz) ||
        megahertz == 0)
        return recording->origins.sideband ? TWITE_OK
                                           : refuse(self, "a bandwidth in MHz", "--sideband");
    if (!recording->origins.sideband) {
        recording->lower_sideband = megahertz < 0;
        recording->origins.sideband = self->key;
    }
    if (self->file->reading->given.origins.rate)
        return TWITE_OK;
    double stated = fabs(megahertz) * 1e6 * (whole ? 1 : (double)recording->coarse_channels);
    double sampled = tw_recording_sampled_bandwidth(recording);
    if (fabs(stated / sampled - 1) <= rounding_tolerance) {
        recording->bandwidth = stated;
        recording->origins.bandwidth = self->key;
    } else {
        tw_note(self->file->notes,
                "%s: %s makes a band of %.9g MHz, but samples at this TBIN span %.9g MHz, which "
                "is used; if %s is right, give --rate %.12gM",
                self->file->input.name, self->key, stated / 1e6, sampled / 1e6, self->key,
                recording->rate * stated / sampled / 1e6);
    }
    return TWITE_OK;
}

/* The instant at which PKTIDX is 0: the start of the scan, or the last synchronisation. */
static twite_status read_epoch(parser *self) {
    enum { MJD_OF_1970 = 40587, DAY_SECONDS = 86400 };
    tw_recording *recording = &self->file->recording;
    if (recording->origins.start)
        return TWITE_OK;
    double synchronised = number_of(self, "PIPERBLK") > 0 ? number_of(self, "SYNCTIME") : 0;
    double seconds = 0;
    double fraction = 0;
    uint64_t day = 0;
    if (synchronised > 0 && synchronised < 1e11) {
        day = MJD_OF_1970 + (uint64_t)(synchronised / DAY_SECONDS);
        seconds = fmod(synchronised, DAY_SECONDS);
        recording->origins.start = "SYNCTIME + PKTIDX";
    } else if (find(self, "STT_IMJD")) {
        if (!is_count(self, 0, 1000000, &day))
            return refuse(self, "a modified Julian date", "--start");
        if (!find(self, "STT_SMJD") || !is_number(self, 0, DAY_SECONDS + 1, &seconds))
            return refuse(self, "a second of the day", "--start");
        if (find(self, "STT_OFFS") && !is_number(self, -DAY_SECONDS, DAY_SECONDS, &fraction))
            return refuse(self, "a fraction of a second", "--start");
        recording->origins.start = "STT_IMJD + STT_SMJD + STT_OFFS + PKTIDX";
    } else {
        return TWITE_OK;
    }
    recording->start = (tw_utc){.day = (double)day};
    return tw_utc_add(&recording->start, seconds + fraction)
               ? TWITE_OK
               : refuse(self, "a time in the calendar", "--start");
}

static const char *read_name(parser *self, const char *key, char name[TW_NAME_BYTES]) {
    if (!find(self, key))
        return NULL;
    tw_clean_text(name, TW_NAME_BYTES, self->value);
    return key;
}

static void read_labels(parser *self) {
    tw_recording *recording = &self->file->recording;
    recording->origins.source = read_name(self, "SRC_NAME", recording->source);
    recording->origins.telescope = read_name(self, "TELESCOP", recording->telescope);
    double *hours = &recording->right_ascension;
    double *degrees = &recording->declination;
    if (find(self, "RA_STR") && tw_parse_sexagesimal(self->value, hours) && *hours >= 0 &&
        *hours <= 24 && find(self, "DEC_STR") && tw_parse_sexagesimal(self->value, degrees) &&
        fabs(*degrees) <= 90) {
        recording->origins.position = "RA_STR, DEC_STR";
    } else if (find(self, "RA") && is_number(self, 0, 360, hours) && find(self, "DEC") &&
               is_number(self, -90, 90, degrees)) {
        *hours /= 15;
        recording->origins.position = "RA, DEC";
    } else {
        *hours = *degrees = 0;
        if (find(self, "RA_STR") || find(self, "RA"))
            tw_note(self->file->notes, "%s: its position is not a pair of angles; it is left out",
                    self->file->input.name);
    }
}

/* The header is not valid after this. */
static twite_status survey(parser *self) {
    const tw_guppi *guppi = self->guppi;
    double packet_bytes = number_of(self, "PKTSIZE");
    double share = (double)guppi->stride / (double)guppi->block_steps;
    double packets =
        packet_bytes >= 1 ? round((double)guppi->block_bytes * share) / packet_bytes : 0;
    /* GUPPI cuts samples to 2 bits after they have come in packets of 8. */
    bool cut = self->file->recording.dtype->bits == 2 && !guppi->time_major;
    const double stated[] = {number_of(self, "PIPERBLK"), cut ? 4 * packets : 0, packets};
    return tw_guppi_survey(self->file, stated, TW_COUNT(stated));
}

static twite_status add_index_to_start(tw_radio_file *file) {
    const tw_guppi *guppi = file->state;
    tw_recording *recording = &file->recording;
    if (file->reading->given.origins.start || guppi->first_index == 0)
        return TWITE_OK;
    if (guppi->index_step == 0) {
        if (recording->origins.start)
            tw_note(file->notes,
                    "%s: with no PKTSIZE or PIPERBLK, PKTIDX gives no start time; give --start",
                    file->input.name);
        recording->origins.start = NULL;
        return TWITE_OK;
    }
    /* In extended precision: from a synchronisation, this may be weeks. */
    long double seconds = (long double)guppi->first_index / (long double)guppi->index_step *
                          (long double)guppi->stride / (long double)recording->rate;
    long double whole = floorl(seconds);
    if (!recording->origins.start || (tw_utc_add(&recording->start, (double)whole) &&
                                      tw_utc_add(&recording->start, (double)(seconds - whole))))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA, "%s: PKTIDX puts the start after the year 9999; give --start",
                   file->input.name);
}

static twite_status open_file(tw_radio_file *file) {
    parser self = {file, .guppi = tw_arena_array(&file->arena, 1, sizeof(tw_guppi))};
    if (!self.guppi)
        return TWITE_ERROR_MEMORY;
    file->state = self.guppi;
    TW_TRY(tw_guppi_first_header(file, &self.header));
    TW_TRY(read_inputs(&self));
    TW_TRY(read_dtype(&self));
    TW_TRY(read_layout(&self));
    TW_TRY(read_rate_and_centre(&self));
    TW_TRY(read_band(&self));
    TW_TRY(read_epoch(&self));
    read_labels(&self);
    tw_recording_complete(&file->recording);
    TW_TRY(survey(&self));
    return add_index_to_start(file);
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
                                         .fetch = tw_guppi_fetch};
