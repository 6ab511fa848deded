#include "app/image/formats/tiff_header.h"

#include <string.h>
#include <tiff.h>

#include "core/error.h"
#include "core/integer.h"

/* The directory, the shorts for each channel and two fractions fit before the strips' tables. */
enum {
    BITS_OFFSET = 352,
    FORMATS_OFFSET = 360,
    RESOLUTION_OFFSET = 368,
    TABLES_OFFSET = 384,
    STRIP_BYTES = 256 << 10
};

typedef struct entry {
    uint16_t tag, type;
    uint64_t count, value; /* Or the offset of the values, if they do not fit. */
} entry;

/* In this machine's byte order. */
static char *put(char *to, uint64_t value, size_t bytes) {
    memcpy(to, (const char *)&value + (TW_LITTLE_ENDIAN ? 0 : sizeof value - bytes), bytes);
    return to + bytes;
}

static void put_directory(char *to, const entry *entries, size_t count, size_t word) {
    bool big = word == sizeof(uint64_t);
    to = put(to, TW_LITTLE_ENDIAN ? TIFF_LITTLEENDIAN : TIFF_BIGENDIAN, 2);
    to = put(to, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big)
        to = put(put(to, word, 2), 0, 2);
    to = put(to, 2 * word, word);
    to = put(to, count, big ? word : 2);
    for (const entry *at = entries; at < entries + count; at++, to += word) {
        to = put(put(put(to, at->tag, 2), at->type, 2), at->count, word);
        if (at->type == TIFF_RATIONAL && big)
            put(put(to, 1, 4), 1, 4);
        else
            put(to, at->value,
                at->type == TIFF_SHORT && at->count == 1 ? 2
                : at->type == TIFF_LONG                  ? 4
                                                         : word);
    }
}

/* An entry with the same short for each channel. Three are too long for a classic directory, so
 * they go to `offset`. */
static entry for_each_channel(uint16_t tag, uint16_t value, size_t channels, bool big, char *header,
                              size_t offset) {
    if (channels == 1)
        return (entry){tag, TIFF_SHORT, 1, value};
    for (size_t i = 0; i < channels; i++)
        put(header + offset + 2 * i, value, 2);
    uint64_t values = 0;
    memcpy(&values, header + offset, sizeof values);
    return (entry){tag, TIFF_SHORT, channels, big ? values : offset};
}

static twite_status write_word(tw_output_file *file, uint64_t value, size_t word) {
    char bytes[sizeof value];
    put(bytes, value, word);
    return tw_output_write(file, bytes, word);
}

twite_status tw_write_tiff_header(tw_image_writer *writer) {
    tw_image_shape shape = writer->shape;
    size_t strip_rows = tw_clamp(STRIP_BYTES / tw_row_bytes(shape), 1, shape.height);
    uint64_t strips = tw_divide_up(shape.height, strip_rows);
    uint64_t strip_bytes = (uint64_t)strip_rows * tw_row_bytes(shape);
    uint64_t bytes = (uint64_t)shape.height * tw_row_bytes(shape);
    bool big = TABLES_OFFSET + 2 * strips * sizeof(uint32_t) + bytes > UINT32_MAX;
    size_t word = big ? sizeof(uint64_t) : sizeof(uint32_t);
    uint16_t word_type = big ? TIFF_LONG8 : TIFF_LONG;
    uint64_t start = TABLES_OFFSET + 2 * strips * word;
    char kind = tw_pixel_number(shape.type).kind;
    uint16_t format = kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                      : kind == 'i' ? SAMPLEFORMAT_INT
                                    : SAMPLEFORMAT_UINT;
    char header[TABLES_OFFSET] = {0};
    const entry entries[] = {
        {TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, shape.width},
        {TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, shape.height},
        for_each_channel(TIFFTAG_BITSPERSAMPLE, (uint16_t)(8 * tw_pixel_bytes(shape.type)),
                         shape.channels, big, header, BITS_OFFSET),
        {TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE},
        {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1,
         shape.channels > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_STRIPOFFSETS, word_type, strips, strips > 1 ? TABLES_OFFSET : start},
        {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, shape.channels},
        {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, strip_rows},
        {TIFFTAG_STRIPBYTECOUNTS, word_type, strips,
         strips > 1 ? TABLES_OFFSET + strips * word : bytes},
        {TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET},
        {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET + 8},
        {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE},
        for_each_channel(TIFFTAG_SAMPLEFORMAT, format, shape.channels, big, header,
                         FORMATS_OFFSET)};
    put_directory(header, entries, TW_COUNT(entries), word);
    for (char *to = header + RESOLUTION_OFFSET; to < header + TABLES_OFFSET;)
        to = put(to, 1, 4);
    TW_TRY(tw_output_write(writer->file, header, sizeof header));
    for (uint64_t i = 0; i < strips; i++)
        TW_TRY(write_word(writer->file, start + i * strip_bytes, word));
    for (uint64_t i = 0; i < strips; i++)
        TW_TRY(
            write_word(writer->file, i + 1 < strips ? strip_bytes : bytes - i * strip_bytes, word));
    return TWITE_OK;
}
