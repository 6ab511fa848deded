/* A block is two lines of facts, and then its coefficients. Real files stray from TEMPO's columns,
 * so fields are split at blanks. */
#include "io/read/polyco.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/file/input_file.h"
#include "io/text/number.h"
#include "io/text/text.h"

enum { MOST_COEFFICIENTS = 32, MOST_BYTES = 16 << 20, LEAST_BLOCK_BYTES = 24, MOST_FIELDS = 6 };

/* Blocks that should meet can miss each other by the rounding of their times. */
static const double slack_seconds = 0.01;

typedef struct tw_polyco_block {
    const char *pulsar;
    tw_utc mjd;
    double dm, megahertz;
    double phase; /* Only the fraction: a double cannot hold that beside 10^10 turns. */
    double frequency, half_span;
    double middle; /* In seconds from the start. */
    bool is_barycentric;
    size_t count;
    double coefficients[MOST_COEFFICIENTS];
} block;

typedef struct scanner {
    const char *name;
    char *rest;
    size_t line;
    char *fields[MOST_FIELDS];
    size_t count;
} scanner;

/* Passes over empty lines. False at the end. */
static bool next_line(scanner *self) {
    for (self->count = 0; self->rest && self->count == 0; self->line++) {
        char *line = strsep(&self->rest, strchr(self->rest, '\n') ? "\n" : "\r");
        for (char *field; self->count < MOST_FIELDS && (field = strsep(&line, " \t\r"));) {
            if (*field)
                self->fields[self->count++] = field;
        }
    }
    return self->count > 0;
}

static twite_status refuse(const scanner *self, const char *expected) {
    if (self->count == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is cut short before %s; copy it again", self->name,
                       expected);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: line %zu does not have %s; give a polyco file as TEMPO, tempo2 -tempo1 or "
                   "PINT writes it, in plain text",
                   self->name, self->line, expected);
}

static bool parse_fraction(const char *text, double *fraction) {
    const char *point = strchr(text, '.');
    if (!tw_parse_header_number(text, fraction))
        return false;
    if (point && !strpbrk(text, "eEdD"))
        *fraction = copysign(strtod(point, NULL), *fraction);
    *fraction = fmod(*fraction, 1);
    return true;
}

/* The scanner has its first line. */
static twite_status read_block(scanner *self, block *own) {
    char **fields = self->fields;
    own->pulsar = fields[0];
    if (self->count < 5 || !tw_utc_parse_mjd(fields[3], &own->mjd) ||
        !tw_parse_header_number(fields[4], &own->dm) || own->dm < 0)
        return refuse(self, "a name, a date, a time, an MJD and a DM");
    uint64_t count = 0;
    double minutes = 0;
    if (!next_line(self) || self->count < 6 || !parse_fraction(fields[0], &own->phase) ||
        !tw_parse_header_number(fields[1], &own->frequency) || own->frequency <= 0 ||
        !tw_parse_header_number(fields[3], &minutes) || minutes <= 0 ||
        !tw_parse_header_count(fields[4], &count) || count == 0 || count > MOST_COEFFICIENTS ||
        !tw_parse_header_number(fields[5], &own->megahertz))
        return refuse(self, "a phase, a spin, a site, a span, up to 32 terms and a frequency");
    own->half_span = 30 * minutes;
    own->is_barycentric =
        tw_find_word((const char *const[]){"@", "bat", "ssb", NULL}, fields[2]) >= 0;
    while (own->count < count) {
        bool fits = next_line(self) && own->count + self->count <= count;
        for (size_t i = 0; fits && i < self->count; i++)
            fits = tw_parse_header_number(fields[i], &own->coefficients[own->count++]);
        if (!fits)
            return refuse(self, "the rest of a block's coefficients");
    }
    return TWITE_OK;
}

/* TEMPO leaves the B or J out, and recorders may put PSR before it. */
static const char *digits_of(const char *name) {
    return name + strcspn(name, "0123456789");
}

static twite_status choose_pulsar(tw_polyco *self, const char *source) {
    size_t alike = 0;
    while (alike < self->count && strcmp(self->blocks[alike].pulsar, self->blocks->pulsar) == 0)
        alike++;
    if (alike == self->count)
        return TWITE_OK;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (strcasecmp(digits_of(self->blocks[i].pulsar), digits_of(source)) == 0)
            self->blocks[kept++] = self->blocks[i];
    }
    self->count = kept;
    return kept ? TWITE_OK
                : TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: has several pulsars; name one with `source`",
                          self->path);
}

static twite_status read_text(tw_polyco *self, tw_input_file *file, tw_arena *arena) {
    TW_TRY(tw_input_open(file, self->path));
    TW_TRY(tw_input_peek(file, MOST_BYTES + 1));
    if (file->buffered > MOST_BYTES || memchr(file->buffer, 0, file->buffered))
        return TW_FAIL(
            TWITE_ERROR_DATA,
            "%s: is not plain text of up to 16 MiB; give a polyco file, in ASCII or UTF-8",
            self->path);
    size_t mark = strncmp(file->buffer, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    scanner lines = {self->path, .rest = tw_arena_text(arena, file->buffer + mark)};
    self->blocks = tw_arena_array(arena, file->buffered / LEAST_BLOCK_BYTES + 1, sizeof(block));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    while (next_line(&lines))
        TW_TRY(read_block(&lines, &self->blocks[self->count++]));
    return self->count ? TWITE_OK : TW_FAIL(TWITE_ERROR_DATA, "%s: is empty", self->path);
}

static int by_time(const void *a, const void *b) {
    double later = tw_utc_mjd(((const block *)a)->mjd) - tw_utc_mjd(((const block *)b)->mjd);
    return (later > 0) - (later < 0);
}

twite_status tw_polyco_read(tw_polyco *self, const char *path, const char *source,
                            tw_arena *arena) {
    *self = (tw_polyco){.path = path};
    tw_input_file file = {0};
    twite_status status = read_text(self, &file, arena);
    tw_input_close(&file);
    TW_TRY(status);
    TW_TRY(choose_pulsar(self, source));
    qsort(self->blocks, self->count, sizeof(block), by_time);
    char name[64];
    self->pulsar = tw_arena_text(arena, tw_clean_text(name, sizeof name, self->blocks->pulsar));
    self->dm = self->blocks->dm;
    self->is_for_another =
        *digits_of(source) && strncmp(digits_of(source), digits_of(name), strlen("0531+21")) != 0;
    self->is_barycentric = self->blocks->is_barycentric;
    return self->pulsar ? TWITE_OK : TWITE_ERROR_MEMORY;
}

/* 0 stands for an infinite frequency. */
static double seconds_late(double dm, double megahertz) {
    return megahertz > 0 ? TWITE_DISPERSION_CONSTANT * dm / (megahertz * megahertz) : 0;
}

void tw_polyco_refer(tw_polyco *self, tw_utc start, double freq) {
    /* A pulsar's MJD has days of 86400 s, even where one ends with a leap second. */
    double into_day = tw_utc_seconds_between((tw_utc){.day = start.day}, start);
    for (block *own = self->blocks; own < self->blocks + self->count; own++) {
        own->middle = 86400 * (own->mjd.day - start.day) - into_day + 86400 * own->mjd.fraction;
        if (freq > 0)
            own->middle +=
                seconds_late(own->dm, freq / 1e6) - seconds_late(own->dm, own->megahertz);
    }
}

static bool covers(const block *own, double seconds) {
    return fabs(seconds - own->middle) <= own->half_span + slack_seconds;
}

/* The nearer of the blocks on either side that covers the time, or NULL. */
static const block *block_at(const tw_polyco *self, double seconds) {
    size_t after = 0;
    for (size_t end = self->count - 1; after < end;) {
        size_t half = (after + end) / 2;
        if (self->blocks[half].middle < seconds)
            after = half + 1;
        else
            end = half;
    }
    const block *later = &self->blocks[after];
    const block *earlier = after > 0 ? later - 1 : later;
    bool is_late = later->middle - seconds < seconds - earlier->middle;
    if (covers(later, seconds) && (is_late || !covers(earlier, seconds)))
        return later;
    return covers(earlier, seconds) ? earlier : NULL;
}

twite_rotation tw_polyco_rotation(const tw_polyco *self, double seconds) {
    const block *own = block_at(self, seconds);
    if (!own)
        return (twite_rotation){NAN, NAN};
    double minutes = (seconds - own->middle) / 60;
    double sum = 0;
    double slope = 0;
    for (size_t i = own->count; i-- > 0;) {
        slope = slope * minutes + sum;
        sum = sum * minutes + own->coefficients[i];
    }
    return (twite_rotation){own->phase + (seconds - own->middle) * own->frequency + sum,
                            own->frequency + slope / 60};
}

twite_status tw_polyco_check_span(const tw_polyco *self, tw_utc start, double seconds) {
    double reached = 0;
    for (const block *own; (own = block_at(self, reached));) {
        if (covers(own, seconds))
            return TWITE_OK;
        reached = own->middle + own->half_span + 2 * slack_seconds;
    }
    const block *last = &self->blocks[self->count - 1];
    double mjd = tw_utc_mjd(start);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: does not cover MJD %.6f, which the recording has; its blocks are from %.6f "
                   "to %.6f; make one for the whole observation",
                   self->path, mjd + reached / 86400,
                   mjd + (self->blocks->middle - self->blocks->half_span) / 86400,
                   mjd + (last->middle + last->half_span) / 86400);
}
