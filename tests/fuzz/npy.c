/* Reads the input as a .npy file. An odd size comes through a pipe. */
#include "fuzzing.h"
#include "io/file/npy_reader.h"

enum { ROWS = 3, LENGTH = 50, MOST_MEMORY = 1 << 20, MOST_PIECES = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double numbers[2 * ROWS * LENGTH] = {0};
    tw_npy_piece piece = {numbers, ROWS, LENGTH, {'f', sizeof(double), 2, false}};
    tw_npy_reader reader;
    bool readable = tw_npy_open(&reader, offer("input.npy", size % 2, data, size)) == TWITE_OK &&
                    reader.rows > 0 && tw_npy_memory(&reader, &piece) <= MOST_MEMORY;
    for (size_t i = 0, rows = ROWS; readable && rows == ROWS && i < MOST_PIECES; i++) {
        readable = tw_npy_read(&reader, &piece, &rows) == TWITE_OK;
        REQUIRE(!readable || (rows <= ROWS && reader.rows_read <= reader.rows));
    }
    tw_npy_close(&reader);
    return 0;
}
