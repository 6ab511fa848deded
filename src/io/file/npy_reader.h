/* A .npy file as rows along its last axis, in C order, and in float or double.
 *
 * A file in C order is read a piece at a time. One in Fortran order has every row spread over its
 * whole length, and is held in memory. Errors name the file.
 */
#ifndef TW_IO_FILE_NPY_READER_H
#define TW_IO_FILE_NPY_READER_H

#include "core/memory.h"
#include "io/file/npy.h"

/* All zeros is a reader that can be closed. */
typedef struct tw_npy_reader {
    tw_input_file file;
    tw_npy_array array; /* `fortran_order` is set only where the two orders differ. */
    uint64_t rows, length;
    uint64_t rows_read, bytes_read;
    tw_arena arena;
    char *stored_rows; /* A piece, as the file has its elements. */
    char *whole;       /* In Fortran order. */
} tw_npy_reader;

/* Rows for the reader to fill. All but the numbers that it writes must be zero. */
typedef struct tw_npy_piece {
    void *data;
    size_t rows;
    size_t length;    /* Longer rows are cropped, and shorter ones end in the zeros. */
    tw_npy_type type; /* As tw_npy_convert() takes it. */
} tw_npy_piece;

/* Refuses an array without a last axis, and a file that is seen to be too short. The reader must be
 * closed even on failure. */
twite_status tw_npy_open(tw_npy_reader *reader, const char *path);
void tw_npy_close(tw_npy_reader *reader);

/* The bytes that reading such pieces allocates. It saturates. */
size_t tw_npy_memory(const tw_npy_reader *reader, const tw_npy_piece *piece);

/* Every call takes the same piece. It reads fewer rows only at the end or after an interrupt. */
twite_status tw_npy_read(tw_npy_reader *reader, const tw_npy_piece *piece, size_t *rows);

#endif
