/* FITS. It is read through cfitsio, and written here, since cfitsio cannot stream into a pipe. Rows
 * are in the file's order, which viewers for astronomy show from the bottom up. */
#include <fitsio.h>
#include <math.h>
#include <string.h>

#include "app/image/formats/child.h"
#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/error.h"
#include "core/integer.h"

enum { CARD_BYTES = 80, BLOCK_BYTES = 2880, MOST_AXES = 9 };

typedef struct decoded_band {
    int status;
    double pixels[]; /* Or of another type: that of `datatype`. */
} decoded_band;

typedef struct decoding {
    fitsfile *file;
    int datatype;
    bool has_nulls;
    /* A row of tiles, or else one row. cfitsio would go through whole tiles for each row. */
    decoded_band *band;
    size_t band_rows, row_bytes, band_end;
    tw_child tiles; /* cfitsio's decoders read and write past the ends of a damaged tile. */
} decoding;

typedef struct axes {
    int bits, count;
    LONGLONG lengths[MOST_AXES];
} axes;

static twite_status checked(const tw_image_reader *reader, int status) {
    if (status == 0)
        return TWITE_OK;
    char text[FLEN_STATUS];
    fits_get_errstatus(status, text);
    return tw_image_damaged(reader,
                            status == END_OF_FILE || status == READ_ERROR ? "cut short" : text);
}

/* Stays at this unit or moves on to the first with an image. END_OF_FILE if there is none. */
static int find_image(fitsfile *file, axes *image) {
    int status = 0;
    for (; status == 0; fits_movrel_hdu(file, 1, NULL, &status)) {
        int kind = ANY_HDU;
        if (fits_get_hdu_type(file, &kind, &status) == 0 && kind == IMAGE_HDU &&
            fits_get_img_paramll(file, MOST_AXES, &image->bits, &image->count, image->lengths,
                                 &status) == 0 &&
            image->count >= 2 && image->lengths[0] > 0 && image->lengths[1] > 0)
            break;
    }
    return status;
}

static bool has_key(fitsfile *file, const char *key) {
    char card[FLEN_CARD];
    int status = 0;
    return fits_read_card(file, key, card, &status) == 0;
}

/* The others tell of the file's structure, or of values that the steps change. */
static bool describes_scene(char *card) {
    int class = fits_get_keyclass(card);
    bool other_key = strncmp(card, "INHERIT ", 8) == 0 || strncmp(card, "END     ", 8) == 0 ||
                     strncmp(card, "ZBLANK  ", 8) == 0;
    return !other_key && strspn(card, " ") < CARD_BYTES &&
           (class == TYP_WCS_KEY || class == TYP_REFSYS_KEY || class == TYP_COMM_KEY ||
            class == TYP_USER_KEY);
}

static twite_status keep_cards(tw_image_reader *reader, fitsfile *file) {
    char *header = NULL;
    int count = 0;
    int status = 0;
    TW_TRY(checked(reader, fits_convert_hdr2str(file, 0, NULL, 0, &header, &count, &status)));
    size_t bytes = strlen(header);
    char *kept = tw_image_hold(reader, 1, bytes + 1);
    reader->cards = kept;
    bool keeps = false;
    for (size_t at = 0; kept && at + CARD_BYTES <= bytes; at += CARD_BYTES) {
        char card[FLEN_CARD] = "";
        for (size_t i = 0; i < CARD_BYTES; i++) {
            char character = header[at + i];
            card[i] = (char)(character >= ' ' && character <= '~' ? character : '?');
        }
        /* The rest of a long value stays or goes with its start. */
        if (strncmp(card, "CONTINUE", 8) != 0)
            keeps = describes_scene(card);
        if (keeps)
            kept = stpcpy(kept, card);
    }
    fits_free_memory(header, &status);
    return kept ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static twite_status choose_type(tw_image_reader *reader, decoding *self, const axes *image) {
    int status = 0;
    int scaled = 0;
    TW_TRY(checked(reader, fits_get_img_equivtype(self->file, &scaled, &status)));
    /* Asked to look for nulls among plain floats, cfitsio would take infinities for them. */
    self->has_nulls = image->bits > 0
                          ? has_key(self->file, "BLANK") || has_key(self->file, "ZBLANK")
                          : fits_is_compressed_image(self->file, &status);
    twite_pixel_type type = TWITE_PIXEL_F32;
    if (!self->has_nulls && scaled == BYTE_IMG)
        type = TWITE_PIXEL_U8;
    if (!self->has_nulls && scaled == USHORT_IMG)
        type = TWITE_PIXEL_U16;
    if (!self->has_nulls && (scaled == SHORT_IMG || scaled == SBYTE_IMG))
        type = TWITE_PIXEL_I16;
    static const int datatypes[] = {[TWITE_PIXEL_U8] = TBYTE,
                                    [TWITE_PIXEL_U16] = TUSHORT,
                                    [TWITE_PIXEL_I16] = TSHORT,
                                    [TWITE_PIXEL_F32] = TDOUBLE};
    /* Quantized floats have no more digits than a float, whatever cfitsio computes for them. */
    self->datatype = image->bits == FLOAT_IMG && self->has_nulls ? TFLOAT : datatypes[type];
    return tw_image_set_shape(reader, (uint64_t)image->lengths[0], (uint64_t)image->lengths[1],
                              tw_pixel_number(type), false);
}

static twite_status note_the_rest(tw_image_reader *reader, fitsfile *file, const axes *image) {
    for (int axis = 2; axis < image->count && axis < MOST_AXES; axis++) {
        if (image->lengths[axis] > 1)
            tw_image_note_more(reader, "planes");
    }
    int unit = 0;
    int status = 0;
    fits_get_hdu_num(file, &unit);
    if (fits_movrel_hdu(file, 1, NULL, &status) == 0 && find_image(file, &(axes){0}) == 0)
        tw_image_note_more(reader, "image HDUs");
    status = 0;
    return checked(reader, fits_movabs_hdu(file, unit, NULL, &status));
}

static twite_status read_headers(tw_image_reader *reader) {
    decoding *self = reader->state;
    const tw_input_file *input = &reader->source.file;
    /* cfitsio never sees the user's name, in which it would find URLs, filters and homes. */
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", input->descriptor);
    int status = 0;
    TW_TRY(checked(reader, fits_open_diskfile(&self->file, path, READONLY, &status)));
    axes image = {0};
    status = find_image(self->file, &image);
    if (status == END_OF_FILE && input->size % BLOCK_BYTES == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has no HDU with an image of two axes or more",
                       input->name);
    TW_TRY(checked(reader, status));
    if (image.count > MOST_AXES)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: has %d axes, and the limit is %d; save one plane",
                       input->name, image.count, MOST_AXES);
    TW_TRY(choose_type(reader, self, &image));
    LONGLONG end = 0;
    TW_TRY(checked(reader, fits_get_hduaddrll(self->file, NULL, NULL, &end, &status)));
    TW_TRY(tw_source_check_size(&reader->source, (uint64_t)end));
    TW_TRY(keep_cards(reader, self->file));
    return note_the_rest(reader, self->file, &image);
}

static void try_headers(void *reader, size_t question) {
    (void)question;
    read_headers(reader);
}

/* cfitsio divides by the sizes of tiles and blocks as soon as it sees them. */
static twite_status check_headers(tw_image_reader *reader) {
    tw_child trial = {try_headers, reader, &(char){0}, .answer_bytes = 1};
    TW_TRY(tw_child_start(&trial, reader->source.file.name));
    bool lives = tw_child_ask(&trial, 0);
    tw_child_stop(&trial);
    return lives ? TWITE_OK : tw_image_damaged(reader, "a header cannot be decoded");
}

static twite_status check_data_sum(const tw_image_reader *reader, fitsfile *file) {
    int status = 0;
    int data_verdict = 0;
    int unit_verdict = 0;
    if (has_key(file, "DATASUM"))
        fits_verify_chksum(file, &data_verdict, &unit_verdict, &status);
    return data_verdict < 0 ? tw_image_damaged(reader, "its data do not match DATASUM")
                            : checked(reader, status);
}

static void decode_band(void *context, size_t top) {
    const tw_image_reader *reader = context;
    decoding *self = reader->state;
    LONGLONG first[MOST_AXES] = {1, (LONGLONG)top + 1, 1, 1, 1, 1, 1, 1, 1};
    size_t rows = tw_min(self->band_rows, reader->stored.height - top);
    void *null = self->datatype == TFLOAT ? (void *)&(float){NAN} : &(double){NAN};
    int any_null = 0;
    self->band->status = 0;
    fits_read_pixll(self->file, self->datatype, first,
                    (LONGLONG)rows * (LONGLONG)reader->stored.width, self->has_nulls ? null : NULL,
                    self->band->pixels, &any_null, &self->band->status);
}

/* cfitsio keeps a row of tiles. For a gzip stream that lacks its end, it asks for more memory until
 * it is refused. */
static size_t memory_for_tiles(const FITSfile *image) {
    enum { BYTES_PER_PIXEL = 48, SPARE_BYTES = 256 << 20 };
    size_t tiles = (size_t)image->znaxis[0] / tw_max((size_t)image->tilesize[0], 1) + 1;
    size_t pixels = tw_saturating_product(tiles, (size_t)image->maxtilelen);
    return tw_saturating_sum(tw_saturating_product(pixels, BYTES_PER_PIXEL), SPARE_BYTES);
}

/* cfitsio would take the bits of 64-bit integers for those of doubles, and it looks for tiles that
 * are stored as they are in only one of the two columns that writers use. */
static twite_status check_tile_coding(const tw_image_reader *reader, const FITSfile *image) {
    bool wide = image->zbitpix == LONGLONG_IMG;
    if (!wide && (image->compress_type != NOCOMPRESS || image->cn_uncompressed > 0))
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                   "%s: is a kind of FITS that Twite does not read (%s); save it without tiles",
                   reader->source.file.name,
                   wide ? "tiles of 64-bit integers" : "NOCOMPRESS tiles");
}

static twite_status open_fits(tw_image_reader *reader) {
    decoding *self = reader->state;
    TW_TRY(tw_source_make_seekable(&reader->source));
    TW_TRY(check_headers(reader));
    TW_TRY(read_headers(reader));
    reader->seeks = reader->forks = true;
    const FITSfile *image = self->file->Fptr;
    bool compressed = fits_is_compressed_image(self->file, &(int){0});
    self->band_rows =
        compressed ? tw_clamp((size_t)image->tilesize[1], 1, reader->stored.height) : 1;
    self->row_bytes = self->datatype == TDOUBLE ? reader->stored.width * sizeof(double)
                                                : tw_row_bytes(reader->stored);
    size_t bytes = tw_saturating_sum(sizeof *self->band,
                                     tw_saturating_product(self->band_rows, self->row_bytes));
    self->band = tw_image_hold(reader, 1, bytes);
    if (!self->band)
        return TWITE_ERROR_MEMORY;
    if (!compressed)
        return TWITE_OK;
    TW_TRY(check_tile_coding(reader, image));
    TW_TRY(check_data_sum(reader, self->file));
    self->tiles =
        (tw_child){decode_band, reader, self->band, bytes, .memory = memory_for_tiles(image)};
    return tw_child_start(&self->tiles, reader->source.file.name);
}

static twite_status load_band(tw_image_reader *reader, size_t top) {
    decoding *self = reader->state;
    if (!self->tiles.call)
        decode_band(reader, top);
    else if (!tw_child_ask(&self->tiles, top) || self->band->status != 0)
        return tw_image_damaged(reader, "a tile cannot be decoded");
    TW_TRY(checked(reader, self->band->status));
    self->band_end = top + self->band_rows;
    return TWITE_OK;
}

static twite_status read_row(tw_image_reader *reader, size_t y, void *row) {
    decoding *self = reader->state;
    size_t top = y - y % self->band_rows;
    if (self->band_end != top + self->band_rows)
        TW_TRY(load_band(reader, top));
    const char *pixels = (const char *)self->band->pixels + (y - top) * self->row_bytes;
    if (self->datatype == TDOUBLE)
        tw_image_make_pixels(reader, pixels, (tw_samples){{'f', sizeof(double), 1, false}, 1, 1, 1},
                             reader->stored.width, row);
    else
        memcpy(row, pixels, self->row_bytes);
    return TWITE_OK;
}

static void close_reader(tw_image_reader *reader) {
    decoding *self = reader->state;
    int status = 0;
    tw_child_stop(&self->tiles);
    if (self->file)
        fits_close_file(self->file, &status);
    fits_clear_errmsg();
}

static twite_status put_number(tw_image_writer *writer, const char *key, long value) {
    char card[CARD_BYTES + 1];
    snprintf(card, sizeof card, "%-8.8s= %20ld%50s", key, value, "");
    return tw_output_write(writer->file, card, CARD_BYTES);
}

/* A FITS file holds one image, so its blocks count from the file's start. */
static twite_status fill_block(tw_image_writer *writer, char filler) {
    char block[BLOCK_BYTES];
    memset(block, filler, sizeof block);
    size_t used = writer->file->size % BLOCK_BYTES;
    return tw_output_write(writer->file, block, (BLOCK_BYTES - used) % BLOCK_BYTES);
}

static twite_status begin(tw_image_writer *writer) {
    twite_pixel_type type = writer->shape.type;
    char card[CARD_BYTES + 1];
    snprintf(card, sizeof card, "SIMPLE  = %20s%50s", "T", "");
    TW_TRY(tw_output_write(writer->file, card, CARD_BYTES));
    TW_TRY(put_number(writer, "BITPIX",
                      type == TWITE_PIXEL_F32 ? FLOAT_IMG : 8 * (long)tw_pixel_bytes(type)));
    TW_TRY(put_number(writer, "NAXIS", 2));
    TW_TRY(put_number(writer, "NAXIS1", (long)writer->shape.width));
    TW_TRY(put_number(writer, "NAXIS2", (long)writer->shape.height));
    if (type == TWITE_PIXEL_U16) {
        TW_TRY(put_number(writer, "BSCALE", 1));
        TW_TRY(put_number(writer, "BZERO", -(long)INT16_MIN));
    }
    if (writer->cards)
        TW_TRY(tw_output_write(writer->file, writer->cards, strlen(writer->cards)));
    TW_TRY(tw_output_write(writer->file, "END", 3));
    return fill_block(writer, ' ');
}

static twite_status write_row(tw_image_writer *writer, const void *row) {
    if (writer->shape.type == TWITE_PIXEL_U16) {
        for (size_t x = 0; x < writer->shape.width; x++)
            ((uint16_t *)writer->scratch)[x] = ((const uint16_t *)row)[x] ^ 0x8000U;
        row = writer->scratch;
    }
    return tw_image_write_native(writer, tw_image_big_endian(writer, row));
}

static twite_status end(tw_image_writer *writer) {
    return fill_block(writer, 0);
}

const tw_image_format tw_fits_format = {
    "FITS",
    {"fits", "fit", "fts", NULL},
    {sizeof(decoding), "SIMPLE  ", .open = open_fits, read_row, .close = close_reader},
    {.holds_all_types = true,
     .begin = begin,
     .write_row = write_row,
     .end = end,
     .only_gray = true}};
