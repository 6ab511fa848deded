/* Reads the input as an image in FORMAT, or as frames. An odd size comes through a pipe. */
#include <string.h>

#include "app/image/formats/reader.h"
#include "fuzzing.h"

enum { MOST_ROWS = 64, MOST_FRAMES = 8 };

/* AddressSanitizer touches whatever is allocated, and a pipe's header may claim gigabytes. */
const char *__asan_default_options(void);  /* NOLINT */
const char *__asan_default_options(void) { /* NOLINT */
    return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

/* Where the format seeks, the first row is the same when it is read again. */
static bool read_rows(tw_image_reader *reader, char *first, char *row) {
    if (tw_image_read(reader, first, 1) != TWITE_OK)
        return false;
    if (reader->seeks) {
        REQUIRE(tw_image_seek(reader, 0) == TWITE_OK && tw_image_read(reader, row, 1) == TWITE_OK);
        REQUIRE(memcmp(first, row, tw_row_bytes(reader->shape)) == 0);
    }
    while (reader->row < reader->shape.height) {
        if (reader->row == MOST_ROWS || tw_image_read(reader, row, 1) != TWITE_OK)
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tw_notes notes;
    notes.count = 0;
    tw_image_reader reader;
    bool more = tw_image_open(&reader, offer("input", size % 2, data, size), FORMAT, size / 2 % 2,
                              &notes) == TWITE_OK;
    while (more && reader.frame < MOST_FRAMES) {
        tw_image_shape shape = reader.shape;
        REQUIRE(shape.width >= 1 && shape.width <= TWITE_IMAGE_MAX_SIDE && shape.height >= 1 &&
                (uint64_t)shape.width * shape.height <= TWITE_IMAGE_MAX_PIXELS);
        char *first = tw_image_hold(&reader, 1, tw_row_bytes(shape));
        char *row = tw_image_hold(&reader, 1, tw_row_bytes(shape));
        more = first && row && read_rows(&reader, first, row) &&
               tw_image_next_frame(&reader, &more) == TWITE_OK && more;
    }
    tw_image_close(&reader);
    return 0;
}
