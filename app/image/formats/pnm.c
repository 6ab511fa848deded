/* PBM, PGM and PPM (P1 to P6), of which any number may follow each other. It writes P5 and P6. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"

enum { LARGEST_NUMBER = 2000000000 };

typedef struct decoding {
    bool plain, bitmap;
    uint32_t maxval;
    tw_samples samples;
    uint64_t offset;  /* Of the first sample. */
    size_t row_bytes; /* Of a row that is not plain. */
    uint8_t *row;
} decoding;

static bool recognise(const char *start, size_t bytes) {
    return bytes >= 3 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (isspace((unsigned char)start[2]) || start[2] == '#');
}

static inline twite_status look(tw_source *source, int *character) {
    if (tw_source_ready(source) == 0)
        TW_TRY(tw_source_peek(source, 1));
    *character = tw_source_ready(source) ? (unsigned char)*tw_source_next(source) : EOF;
    return TWITE_OK;
}

/* Stops at the end of the line. */
static twite_status skip_comment(tw_source *source, int *next) {
    while (*next != '\n' && *next != '\r' && *next != EOF) {
        source->used++;
        TW_TRY(look(source, next));
    }
    return TWITE_OK;
}

static twite_status skip_blanks(tw_source *source, int *next) {
    for (;; source->used++) {
        TW_TRY(look(source, next));
        if (*next == '#')
            TW_TRY(skip_comment(source, next));
        if (!isspace(*next))
            return TWITE_OK;
    }
}

/* The digits of a plain bitmap need nothing between them. */
static twite_status take_number(tw_image_reader *reader, bool one_digit, uint64_t *value) {
    tw_source *source = &reader->source;
    int next = EOF;
    TW_TRY(skip_blanks(source, &next));
    TW_TRY(tw_source_need(source));
    if (!isdigit(next))
        return tw_image_damaged(reader, "something else stands where a whole number should");
    for (*value = 0; isdigit(next);) {
        if (*value > LARGEST_NUMBER)
            return tw_image_damaged(reader, "a number is past every limit");
        *value = *value * 10 + (uint64_t)(next - '0');
        source->used++;
        if (one_digit)
            break;
        TW_TRY(look(source, &next));
    }
    return TWITE_OK;
}

/* One blank ends a binary header. CR LF counts as one if the header's first line ended so, since a
 * first sample may well be 10. */
static twite_status end_header(tw_image_reader *reader, bool two_byte_newlines) {
    tw_source *source = &reader->source;
    int next = EOF;
    TW_TRY(look(source, &next));
    if (next == '#')
        TW_TRY(skip_comment(source, &next));
    TW_TRY(tw_source_need(source));
    if (!isspace(next))
        return tw_image_damaged(reader, "no blank ends its header");
    source->used++;
    if (next == '\r' && two_byte_newlines) {
        TW_TRY(look(source, &next));
        source->used += next == '\n';
    }
    return TWITE_OK;
}

static twite_status open_pnm(tw_image_reader *reader) {
    decoding *self = reader->state;
    tw_source *source = &reader->source;
    int kind = tw_source_next(source)[1] - '1';
    bool two_byte_newlines = strncmp(tw_source_next(source) + 2, "\r\n", 2) == 0;
    source->used += 2;
    self->plain = kind < 3;
    self->bitmap = kind % 3 == 0;
    uint64_t width = 0;
    uint64_t height = 0;
    uint64_t maxval = 1;
    TW_TRY(take_number(reader, false, &width));
    TW_TRY(take_number(reader, false, &height));
    if (!self->bitmap)
        TW_TRY(take_number(reader, false, &maxval));
    if (maxval == 0 || maxval > UINT16_MAX)
        return tw_image_damaged(reader, "its maxval is not from 1 to 65535");
    self->maxval = (uint32_t)maxval;
    self->samples = tw_big_endian_samples(maxval > UINT8_MAX ? 2 : 1, kind % 3 == 2 ? 3 : 1);
    TW_TRY(
        tw_image_set_shape(reader, width, height, self->samples.type, self->samples.channels > 1));
    TW_TRY(end_header(reader, two_byte_newlines));

    size_t count = reader->stored.width * self->samples.channels;
    self->row_bytes =
        self->bitmap && !self->plain ? (count + 7) / 8 : count * self->samples.type.number_bytes;
    self->offset = tw_source_offset(source);
    TW_TRY(tw_source_check_size(source,
                                self->offset + height * (self->plain ? count : self->row_bytes)));
    reader->seeks = source->file.seekable && !self->plain;
    if (!self->bitmap && maxval != UINT8_MAX && maxval != UINT16_MAX)
        tw_note(reader->notes, "%s: its samples keep their values, so white is %u",
                source->file.name, self->maxval);
    self->row = tw_image_hold(reader, 1, self->row_bytes);
    return self->row ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static twite_status above_maxval(const tw_image_reader *reader) {
    return tw_image_damaged(reader, "a sample is above its maxval");
}

static twite_status read_plain_row(tw_image_reader *reader, decoding *self) {
    for (uint8_t *to = self->row; to < self->row + self->row_bytes;) {
        uint64_t value = 0;
        TW_TRY(take_number(reader, self->bitmap, &value));
        if (value > self->maxval)
            return above_maxval(reader);
        if (self->maxval > UINT8_MAX)
            *to++ = (uint8_t)(value >> 8);
        *to++ = (uint8_t)value;
    }
    return TWITE_OK;
}

static bool is_within_maxval(const decoding *self) {
    if (self->bitmap || self->maxval == UINT8_MAX || self->maxval == UINT16_MAX)
        return true;
    size_t bytes = self->samples.type.number_bytes;
    bool within = true;
    for (const uint8_t *at = self->row; at < self->row + self->row_bytes; at += bytes)
        within &= (bytes == 1 ? at[0] : at[0] * 256U + at[1]) <= self->maxval;
    return within;
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    decoding *self = reader->state;
    if (reader->seeks)
        TW_TRY(tw_source_seek(&reader->source, self->offset + (uint64_t)y * self->row_bytes));
    TW_TRY(self->plain ? read_plain_row(reader, self)
                       : tw_source_read(&reader->source, self->row, self->row_bytes));
    if (!is_within_maxval(self))
        return above_maxval(reader);
    if (!self->bitmap)
        tw_image_make_pixels(reader, self->row, self->samples, reader->stored.width, row);
    for (size_t x = 0; self->bitmap && x < reader->stored.width; x++) {
        bool black = self->plain ? self->row[x] : self->row[x / 8] & 0x80 >> x % 8;
        ((uint8_t *)row)[x] = black ? 0 : UINT8_MAX;
    }
    return TWITE_OK;
}

static twite_status find_frame(tw_image_reader *reader, bool *found) {
    tw_source *source = &reader->source;
    int next = EOF;
    TW_TRY(skip_blanks(source, &next));
    if (next == EOF)
        return TWITE_OK;
    TW_TRY(tw_source_peek(source, TW_IMAGE_MARK_BYTES));
    *found = recognise(tw_source_next(source), tw_source_ready(source));
    return *found ? TWITE_OK
                  : tw_image_damaged(reader, "what follows the pixels that its header counts is "
                                             "not another frame");
}

static twite_status begin(tw_image_writer *writer) {
    char header[64];
    int bytes =
        snprintf(header, sizeof header, "P%d\n%zu %zu\n%d\n", writer->shape.channels > 1 ? 6 : 5,
                 writer->shape.width, writer->shape.height,
                 writer->shape.type == TWITE_PIXEL_U8 ? UINT8_MAX : UINT16_MAX);
    return tw_output_write(writer->file, header, (size_t)bytes);
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    return tw_image_write_native(writer, tw_image_big_endian(writer, row));
}

const tw_image_format tw_pnm_format = {
    "PNM",
    {"pnm", "pgm", "ppm", "pbm", NULL},
    {sizeof(decoding), .recognise = recognise, open_pnm, read_row, .find_frame = find_frame},
    {.holds_u16 = true, .begin = begin, .write_row = write_row}};
