/* An image reader that seeks gives the rows of one that reads them all. */
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

#include "app/image/formats/reader.h"
#include "app/image/formats/writer.h"
#include "core/integer.h"
#include "support/testing.h"

enum { WIDTH = 32, HEIGHT = 48, BLOCK = 16 };

static char path[] = P_tmpdir "/twite-rows-XXXXXX";
static uint8_t pixels[HEIGHT][WIDTH];
static tw_notes notes;

static int make_file(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i / WIDTH][i % WIDTH] = (uint8_t)(i * i / 7);
    return close(mkstemp(path));
}

static int remove_file(void **state) {
    (void)state;
    return unlink(path);
}

static void assert_seeks(bool backwards) {
    uint8_t whole[HEIGHT][WIDTH];
    uint8_t part[2][WIDTH];
    tw_image_reader reader;
    assert_ok(tw_image_open(&reader, path, NULL, false, &notes));
    assert_ok(tw_image_read(&reader, whole, HEIGHT));
    tw_image_close(&reader);

    assert_ok(tw_image_open(&reader, path, NULL, false, &notes));
    static const size_t rows[] = {3, 7, 31, 46, 40, 17, 16, 0};
    for (size_t i = 0; i < TW_COUNT(rows); i++) {
        if (rows[i] < reader.row && !backwards) {
            assert_fails(tw_image_seek(&reader, rows[i]), TWITE_ERROR_ARGUMENT, "cannot go");
            continue;
        }
        assert_ok(tw_image_seek(&reader, rows[i]));
        assert_ok(tw_image_read(&reader, part, 2));
        assert_memory_equal(part, whole[rows[i]], sizeof part);
    }
    tw_image_close(&reader);
}

TEST(every_format_seeks_forwards_and_most_backwards) {
    static const char *const names[] = {"png", "jpeg", "tiff", "fits", "pnm", "npy"};
    for (size_t i = 0; i < TW_COUNT(names); i++) {
        tw_output_file file;
        tw_image_writer writer = {.file = &file,
                                  .format = tw_image_format_named(names[i]),
                                  .shape = {WIDTH, HEIGHT, TWITE_PIXEL_U8, 1}};
        assert_ok(tw_output_open(&file, path, (tw_output_rules){.force = true}));
        assert_ok(tw_image_begin(&writer));
        assert_ok(tw_image_write(&writer, pixels, HEIGHT));
        assert_ok(tw_image_end(&writer));
        assert_ok(tw_output_commit(&file));
        tw_image_writer_close(&writer);
        tw_output_close(&file);
        assert_seeks(i >= 2);
    }
}

static void write_compressed_tiff(bool tiled, int orientation) {
    TIFF *file = TIFFOpen(path, "w");
    assert_non_null(file);
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, WIDTH);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, HEIGHT);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(file, TIFFTAG_ORIENTATION, orientation);
    TIFFSetField(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, BLOCK);
    if (tiled)
        TIFFSetField(file, TIFFTAG_TILEWIDTH, WIDTH);
    for (uint32_t i = 0; i < HEIGHT / BLOCK; i++) {
        tmsize_t written = (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
            file, i, pixels[i * BLOCK], BLOCK * WIDTH);
        assert_int_equal(written, BLOCK * WIDTH);
    }
    TIFFClose(file);
}

TEST(a_compressed_tiff_seeks_within_its_strips_and_tiles) {
    for (int orientation = ORIENTATION_TOPLEFT; orientation <= ORIENTATION_BOTLEFT; orientation++) {
        write_compressed_tiff(false, orientation);
        assert_seeks(true);
        write_compressed_tiff(true, orientation);
        assert_seeks(true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_seeks_forwards_and_most_backwards),
        cmocka_unit_test(a_compressed_tiff_seeks_within_its_strips_and_tiles)};
    return cmocka_run_group_tests(tests, make_file, remove_file);
}
