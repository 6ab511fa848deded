/* TIFF and BigTIFF. The first page is read through libtiff. */
#include <stdio.h>
#include <string.h>
#include <tiffio.h>

#include "app/image/formats/reader.h"
#include "app/image/formats/tiff_header.h"
#include "core/error.h"
#include "core/integer.h"

enum { MESSAGE_BYTES = 1024 }; /* As TIFFRGBAImageBegin() wants. */

typedef enum method {
    SCANLINES, /* Strips of whole pixels, which may be of any height. */
    BLOCKS,    /* Tiles, and strips of separate planes. */
    RGBA       /* Colour spaces that only libtiff's conversion to 8 bits knows. */
} method;

/* Of samples that are not plain numbers of 1, 2, 4 or 8 bytes: those of other widths, places in a
 * palette, and those whose zero is white. */
typedef struct sample_coding {
    unsigned bits; /* At most 32. */
    bool is_signed, inverted;
    const uint8_t *palette; /* A gray for each value, or NULL. */
} sample_coding;

typedef struct decoding {
    TIFF *file;
    char fault[MESSAGE_BYTES]; /* libtiff's first complaint. */
    method method;
    TIFFRGBAImage rgba;

    tw_samples samples; /* In a row of `decoded` or, if they are coded, of `unpacked`. */
    sample_coding coding;
    bool coded;
    size_t planes; /* That are read. */
    size_t block_width, block_height, block_row_bytes;
    uint8_t *decoded, *unpacked;
    /* Finished rows from `band_start` to `band_end`, which is the next that libtiff decodes. */
    char *band;
    size_t band_start, band_end;
} decoding;

static bool recognise(const char *start, size_t bytes) {
    return bytes >= 4 && (memcmp(start, "II*", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
                          memcmp(start, "II+", 4) == 0 || memcmp(start, "MM\0+", 4) == 0);
}

__attribute__((format(printf, 4, 0))) static int
record_error(TIFF *file, void *context, const char *module, const char *format, va_list arguments) {
    (void)file;
    (void)module;
    decoding *self = context;
    if (!self->fault[0])
        vsnprintf(self->fault, sizeof self->fault, format, arguments);
    return 1;
}

/* These decoders only warn, and make up the pixels that they lack. */
__attribute__((format(printf, 4, 0))) static int record_warning(TIFF *file, void *context,
                                                                const char *module,
                                                                const char *format,
                                                                va_list arguments) {
    static const char *const decoders[] = {"JPEGLib", "Fax3Decode", "Fax4Decode", "PackBitsDecode"};
    for (size_t i = 0; module && i < TW_COUNT(decoders); i++) {
        if (strncmp(module, decoders[i], strlen(decoders[i])) == 0)
            record_error(file, context, module, format, arguments);
    }
    return 1;
}

static twite_status checked(const tw_image_reader *reader, bool succeeded) {
    const decoding *self = reader->state;
    if (succeeded && !self->fault[0])
        return TWITE_OK;
    return tw_image_damaged(reader, self->fault[0] ? self->fault : "it cannot be decoded");
}

static twite_status unsupported(const tw_image_reader *reader, const char *what) {
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                   "%s: is a kind of TIFF that Twite does not read (%s); save it as gray or RGB",
                   reader->source.file.name, what);
}

static unsigned short_field(TIFF *file, uint32_t tag, uint16_t fallback) {
    TIFFGetFieldDefaulted(file, tag, &fallback);
    return fallback;
}

static size_t long_field(TIFF *file, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

static twite_status open_file(tw_image_reader *reader, decoding *self) {
    TW_TRY(tw_source_make_seekable(&reader->source));
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return TW_OUT_OF_MEMORY();
    TIFFOpenOptionsSetErrorHandlerExtR(options, record_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, record_warning, self);
    /* "m": a mapping would count as memory, up to the size of the file. */
    self->file = TIFFFdOpenExt(reader->source.file.descriptor, "TIFF", "rm", options);
    TIFFOpenOptionsFree(options);
    /* Complaints about tags that it could do without. */
    if (self->file)
        self->fault[0] = '\0';
    return checked(reader, self->file != NULL);
}

static tw_npy_type unpacked_type(sample_coding coding) {
    size_t bytes = coding.palette || coding.bits <= 8 ? 1 : coding.bits <= 16 ? 2 : 4;
    return (tw_npy_type){coding.is_signed ? 'i' : 'u', bytes, 1, false};
}

/* libtiff puts whole bytes in this machine's order. Other widths start with their highest bit. */
static uint32_t load(const uint8_t *from, size_t index, unsigned bits) {
    size_t first = index * bits;
    size_t end = (first + bits + 7) / 8;
    uint64_t value = 0;
    if (bits % 8 == 0 && TW_LITTLE_ENDIAN) {
        for (size_t at = end; at-- > first / 8;)
            value = value << 8 | from[at];
        return (uint32_t)value;
    }
    for (size_t at = first / 8; at < end; at++)
        value = value << 8 | from[at];
    return (uint32_t)(value >> (8 * end - first - bits));
}

/* Unsigned samples of fewer than 8 bits are stretched to 255, and the others keep their values. */
static void unpack(const uint8_t *from, sample_coding coding, size_t count, void *to) {
    uint32_t largest = UINT32_MAX >> (32 - coding.bits);
    uint32_t sign = largest / 2 + 1;
    size_t bytes = unpacked_type(coding).number_bytes;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = load(from, i, coding.bits);
        value = (coding.inverted ? ~value : value) & largest;
        if (coding.palette)
            value = coding.palette[value];
        else if (coding.is_signed)
            value = (value ^ sign) - sign;
        else if (coding.bits < 8)
            value = (value * UINT8_MAX + largest / 2) / largest;
        if (bytes == 1)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else if (bytes == 2)
            ((uint16_t *)to)[i] = (uint16_t)value;
        else
            ((uint32_t *)to)[i] = value;
    }
}

static twite_status begin_rgba(tw_image_reader *reader, decoding *self) {
    if (!TIFFRGBAImageBegin(&self->rgba, self->file, 1, self->fault))
        return unsupported(reader, self->fault);
    self->method = RGBA;
    self->rgba.req_orientation = self->rgba.orientation;
    self->samples = tw_big_endian_samples(1, 4);
    return TWITE_OK;
}

static twite_status read_palette(tw_image_reader *reader, decoding *self) {
    uint16_t *colours[3];
    if (self->coding.bits > 16 ||
        !TIFFGetField(self->file, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return tw_image_damaged(reader, "it has no palette");
    size_t count = (size_t)1 << self->coding.bits;
    uint8_t *grays = tw_image_hold(reader, count, 1);
    if (!grays)
        return TWITE_ERROR_MEMORY;
    /* Against the standard, some writers give colours of 8 bits. */
    unsigned all = 0;
    for (size_t i = 0; i < count; i++)
        all |= (unsigned)(colours[0][i] | colours[1][i] | colours[2][i]);
    int shift = all > UINT8_MAX ? 8 : 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t colour[3];
        for (size_t channel = 0; channel < 3; channel++)
            colour[channel] = (uint8_t)(colours[channel][i] >> shift);
        tw_make_gray(colour, tw_big_endian_samples(1, 3), 1, &grays[i]);
    }
    self->coding.palette = grays;
    self->coding.is_signed = false;
    return TWITE_OK;
}

static twite_status describe_samples(tw_image_reader *reader, decoding *self) {
    TIFF *file = self->file;
    unsigned bits = short_field(file, TIFFTAG_BITSPERSAMPLE, 1);
    unsigned format = short_field(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    unsigned count = short_field(file, TIFFTAG_SAMPLESPERPIXEL, 1);
    unsigned space = short_field(file, TIFFTAG_PHOTOMETRIC,
                                 count >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    unsigned compression = short_field(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    bool planar = count > 1 && short_field(file, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        return unsupported(reader, "its compression is unknown to libtiff");
    if (space == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !planar) {
        TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        space = PHOTOMETRIC_RGB;
    }
    self->planes = 1;
    bool keeps_palette = space == PHOTOMETRIC_PALETTE && reader->keeps_colour && bits <= 8;
    if (space > PHOTOMETRIC_PALETTE || keeps_palette)
        return begin_rgba(reader, self);

    bool real = format == SAMPLEFORMAT_IEEEFP;
    bool whole_bytes = bits >= 8 && bits <= 64 && tw_is_power_of_two(bits);
    self->coding = (sample_coding){bits, format == SAMPLEFORMAT_INT,
                                   space == PHOTOMETRIC_MINISWHITE && !real, NULL};
    self->coded = !whole_bytes || self->coding.inverted || space == PHOTOMETRIC_PALETTE;
    if (format > SAMPLEFORMAT_VOID)
        return unsupported(reader, "its samples are complex");
    if (bits == 0 || (real && bits == 8) || (self->coded && (real || bits > 32)))
        return unsupported(reader, "its samples have an unusual width");
    size_t channels = space == PHOTOMETRIC_RGB ? 3 : 1;
    if (count < channels)
        return tw_image_damaged(reader, "it has too few samples for a pixel");
    if (count > channels + 1)
        tw_image_note_more(reader, channels == 1 ? "channels" : "sets of three channels");
    if (space == PHOTOMETRIC_PALETTE)
        TW_TRY(read_palette(reader, self));
    tw_npy_type plain = {self->coding.is_signed ? 'i' : 'u', bits / 8, 1, false};
    if (real)
        plain.kind = 'f';
    self->samples = (tw_samples){self->coded ? unpacked_type(self->coding) : plain, channels,
                                 planar ? 1 : count, 1};
    self->planes = planar ? channels : 1;
    self->method = planar || TIFFIsTiled(file) ? BLOCKS : SCANLINES;
    return TWITE_OK;
}

static twite_status check_blocks(const tw_image_reader *reader, TIFF *file) {
    uint32_t count = TIFFIsTiled(file) ? TIFFNumberOfTiles(file) : TIFFNumberOfStrips(file);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset = TIFFGetStrileOffset(file, i);
        uint64_t bytes = TIFFGetStrileByteCount(file, i);
        if (bytes == 0 || offset > UINT64_MAX - bytes)
            return tw_image_damaged(reader, "a strip or tile is missing");
        TW_TRY(tw_source_check_size(&reader->source, offset + bytes));
    }
    return TWITE_OK;
}

static twite_status allocate(tw_image_reader *reader, decoding *self) {
    TIFF *file = self->file;
    bool tiled = TIFFIsTiled(file);
    size_t width = reader->stored.width;
    self->block_width = tiled && self->method != RGBA ? long_field(file, TIFFTAG_TILEWIDTH) : width;
    self->block_height =
        tw_clamp(long_field(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP), 1,
                 reader->stored.height);
    self->block_row_bytes = self->method == RGBA ? width * sizeof(uint32_t)
                            : tiled              ? (size_t)TIFFTileRowSize(file)
                                                 : (size_t)TIFFScanlineSize(file);
    TW_TRY(checked(reader, self->block_width > 0 && self->block_row_bytes > 0));
    size_t rows = self->method == SCANLINES ? 1 : self->block_height;
    size_t sample_bytes = self->samples.type.number_bytes;
    if (self->planes > 1)
        self->samples.channel_step =
            self->coded ? width : rows * self->block_row_bytes / sample_bytes;
    self->decoded = tw_image_hold(reader, self->planes * rows, self->block_row_bytes);
    self->band = tw_image_hold(reader, rows, tw_row_bytes(reader->stored));
    self->unpacked = tw_image_hold(reader, self->coded ? self->planes * width : 0,
                                   self->samples.pixel_step * sample_bytes);
    return self->decoded && self->band && self->unpacked ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static twite_status open_tiff(tw_image_reader *reader) {
    decoding *self = reader->state;
    TW_TRY(open_file(reader, self));
    TW_TRY(describe_samples(reader, self));
    TW_TRY(tw_image_set_shape(reader, long_field(self->file, TIFFTAG_IMAGEWIDTH),
                              long_field(self->file, TIFFTAG_IMAGELENGTH), self->samples.type,
                              self->samples.channels >= 3));
    TW_TRY(check_blocks(reader, self->file));
    reader->orientation = short_field(self->file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    reader->seeks = true;
    if (!TIFFLastDirectory(self->file) || long_field(self->file, TIFFTAG_IMAGEDEPTH) > 1)
        tw_image_note_more(reader, "pages");
    return allocate(reader, self);
}

/* The first `rows` x `columns` of the decoded block go into the band, at `x`. */
static void place_block(tw_image_reader *reader, decoding *self, size_t x, size_t rows) {
    size_t columns = tw_min(self->block_width, reader->stored.width - x);
    size_t unpacked_bytes = reader->stored.width * self->samples.type.number_bytes;
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *from = self->decoded + y * self->block_row_bytes;
        for (size_t plane = 0; self->coded && plane < self->planes; plane++)
            unpack(from + plane * self->block_height * self->block_row_bytes, self->coding,
                   columns * self->samples.pixel_step, self->unpacked + plane * unpacked_bytes);
        tw_image_make_pixels(reader, self->coded ? self->unpacked : from, self->samples, columns,
                             self->band + y * tw_row_bytes(reader->stored) +
                                 x * tw_whole_pixel_bytes(reader->stored));
    }
}

static bool decode_rgba(decoding *self, size_t y, size_t rows) {
    uint32_t *pixels = (uint32_t *)self->decoded;
    self->rgba.row_offset = (int)y;
    bool decoded =
        TIFFRGBAImageGet(&self->rgba, pixels, (uint32_t)self->block_width, (uint32_t)rows);
    if (!TW_LITTLE_ENDIAN)
        TIFFSwabArrayOfLong(pixels, (tmsize_t)(rows * self->block_width));
    return decoded;
}

static bool decode_block(decoding *self, uint32_t x, uint32_t y, size_t rows) {
    TIFF *file = self->file;
    if (self->method == SCANLINES)
        return TIFFReadScanline(file, self->decoded, y, 0) > 0;
    if (self->method == RGBA)
        return decode_rgba(self, y, rows);
    tmsize_t bytes = (tmsize_t)(rows * self->block_row_bytes);
    bool decoded = true;
    for (size_t plane = 0; decoded && plane < self->planes; plane++) {
        uint8_t *to = self->decoded + plane * self->block_height * self->block_row_bytes;
        uint16_t sample = (uint16_t)plane;
        decoded =
            bytes ==
            (TIFFIsTiled(file)
                 ? TIFFReadEncodedTile(file, TIFFComputeTile(file, x, y, 0, sample), to, bytes)
                 : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, y, sample), to, bytes));
    }
    return decoded;
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    decoding *self = reader->state;
    /* Decoding can start only at the top of a block. */
    size_t top = y - y % self->block_height;
    if (y < self->band_start || top > self->band_end)
        self->band_start = self->band_end = top;
    while (y >= self->band_end) {
        size_t first = self->band_end;
        size_t rows = self->method == SCANLINES
                          ? 1
                          : tw_min(self->block_height, reader->stored.height - first);
        for (size_t x = 0; x < reader->stored.width; x += self->block_width) {
            TW_TRY(checked(reader, decode_block(self, (uint32_t)x, (uint32_t)first, rows)));
            place_block(reader, self, x, rows);
        }
        self->band_start = first;
        self->band_end = first + rows;
    }
    size_t row_bytes = tw_row_bytes(reader->stored);
    memcpy(row, self->band + (y - self->band_start) * row_bytes, row_bytes);
    return TWITE_OK;
}

static void close_reader(tw_image_reader *reader) {
    decoding *self = reader->state;
    if (self->method == RGBA)
        TIFFRGBAImageEnd(&self->rgba);
    /* Unlike TIFFClose(), it leaves the descriptor to its owner. */
    if (self->file)
        TIFFCleanup(self->file);
}

const tw_image_format tw_tiff_format = {
    "TIFF",
    {"tiff", "tif", NULL},
    {sizeof(decoding), .recognise = recognise, open_tiff, read_row, .close = close_reader},
    {.holds_all_types = true, .begin = tw_write_tiff_header, .write_row = tw_image_write_native}};
