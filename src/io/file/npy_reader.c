#include "io/file/npy_reader.h"

#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"

/* Between two looks for an interrupt. */
enum { READ_BYTES = 1 << 20 };

/* Rows and columns of the tiles that Fortran order is transposed in. */
enum { TILE = 64 };

static twite_status cut_short(const tw_npy_reader *reader, uint64_t bytes) {
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is cut short, with %" PRIu64 " of its %" PRIu64
                   " bytes of data; copy or save it again",
                   reader->file.name, bytes, reader->array.bytes);
}

twite_status tw_npy_open(tw_npy_reader *reader, const char *path) {
    *reader = (tw_npy_reader){.rows = 1};
    tw_npy_array *array = &reader->array;
    TW_TRY(tw_input_open(&reader->file, path));
    TW_TRY(tw_npy_read_header(&reader->file, array));
    if (array->dimensions == 0)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: holds one number, and has no axis; save numpy.atleast_1d(array)",
                       reader->file.name);
    reader->length = array->shape[array->dimensions - 1];
    if (reader->length == 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: its last axis is empty; give it one value at least",
                       reader->file.name);
    size_t long_axes = reader->length > 1;
    for (size_t i = 0; i + 1 < array->dimensions; i++) {
        reader->rows *= array->shape[i];
        long_axes += array->shape[i] > 1;
    }
    array->fortran_order = array->fortran_order && long_axes > 1;
    if (reader->file.seekable && reader->file.size < array->offset + array->bytes)
        return cut_short(reader, reader->file.size - array->offset);
    return TWITE_OK;
}

void tw_npy_close(tw_npy_reader *reader) {
    tw_input_close(&reader->file);
    tw_arena_free(&reader->arena);
}

static bool needs_conversion(const tw_npy_reader *reader, const tw_npy_piece *piece) {
    tw_npy_type stored = reader->array.type;
    return stored.swapped || stored.kind != piece->type.kind || stored.parts != piece->type.parts ||
           stored.number_bytes != piece->type.number_bytes || reader->length != piece->length;
}

static size_t stored_row_bytes(const tw_npy_reader *reader) {
    return tw_at_most(SIZE_MAX, reader->length * tw_npy_element_bytes(reader->array.type));
}

static size_t whole_bytes(const tw_npy_reader *reader) {
    return tw_at_most(SIZE_MAX, reader->array.bytes);
}

size_t tw_npy_memory(const tw_npy_reader *reader, const tw_npy_piece *piece) {
    size_t rows = needs_conversion(reader, piece) ? piece->rows : 0;
    return tw_saturating_sum(tw_saturating_product(rows, stored_row_bytes(reader)),
                             reader->array.fortran_order ? whole_bytes(reader) : 0);
}

/* `*done` is less than `bytes` only after an interrupt. */
static twite_status read_bytes(tw_npy_reader *reader, char *to, size_t bytes, size_t *done) {
    tw_input_file *file = &reader->file;
    for (*done = 0; *done < bytes && !tw_cancelled();) {
        size_t count = tw_min(bytes - *done, READ_BYTES);
        if (file->seekable) {
            TW_TRY(tw_input_read_at(file, reader->array.offset + reader->bytes_read, count,
                                    to + *done));
        } else {
            TW_TRY(tw_input_read_some(file, count));
            /* Ctrl-C also ends the program that feeds the pipe. */
            if (file->ended && !tw_cancelled())
                return cut_short(reader, reader->bytes_read);
            count = file->buffered;
            memcpy(to + *done, file->buffer, count);
            tw_input_consume(file, count);
        }
        *done += count;
        reader->bytes_read += count;
    }
    return TWITE_OK;
}

/* The element at which a row starts in Fortran order. Its next ones are `reader->rows` apart. */
static size_t fortran_start(const tw_npy_reader *reader, uint64_t row) {
    uint64_t start = 0;
    for (size_t axis = reader->array.dimensions - 1; axis-- > 0;) {
        uint64_t extent = reader->array.shape[axis];
        start = start * extent + row % extent;
        row /= extent;
    }
    return (size_t)start;
}

static inline void copy_spaced(char *to, const char *from, size_t step, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * step, size);
}

/* With a constant size, a copy is one instruction. */
static void gather(char *to, const char *from, size_t step, size_t count, size_t size) {
    if (size == 1)
        copy_spaced(to, from, step, count, 1);
    else if (size == 2)
        copy_spaced(to, from, step, count, 2);
    else if (size == 4)
        copy_spaced(to, from, step, count, 4);
    else if (size == 8)
        copy_spaced(to, from, step, count, 8);
    else
        copy_spaced(to, from, step, count, 16);
}

static void transpose(const tw_npy_reader *reader, size_t rows, char *to) {
    size_t size = tw_npy_element_bytes(reader->array.type);
    size_t length = (size_t)reader->length;
    size_t step = (size_t)reader->rows * size;
    for (size_t first = 0; first < rows; first += TILE) {
        size_t count = tw_min(TILE, rows - first);
        const char *starts[TILE];
        for (size_t i = 0; i < count; i++)
            starts[i] = reader->whole + fortran_start(reader, reader->rows_read + first + i) * size;
        for (size_t column = 0; column < length; column += TILE) {
            for (size_t i = 0; i < count; i++)
                gather(to + ((first + i) * length + column) * size, starts[i] + column * step, step,
                       tw_min(TILE, length - column), size);
        }
    }
}

/* Lowers `*rows` after an interrupt. */
static twite_status read_stored(tw_npy_reader *reader, char *to, size_t *rows) {
    size_t done = 0;
    if (!reader->array.fortran_order) {
        TW_TRY(read_bytes(reader, to, *rows * stored_row_bytes(reader), &done));
        *rows = done / stored_row_bytes(reader);
        return TWITE_OK;
    }
    if (!reader->whole) {
        reader->whole = tw_arena_array(&reader->arena, whole_bytes(reader), 1);
        if (!reader->whole)
            return TWITE_ERROR_MEMORY;
        TW_TRY(read_bytes(reader, reader->whole, whole_bytes(reader), &done));
    }
    *rows = tw_cancelled() ? 0 : *rows;
    transpose(reader, *rows, to);
    return TWITE_OK;
}

static void convert(const tw_npy_reader *reader, const tw_npy_piece *piece, size_t rows) {
    tw_npy_type stored = reader->array.type;
    if (reader->length == piece->length) {
        tw_npy_convert(reader->stored_rows, stored, rows * piece->length, piece->data, piece->type);
        return;
    }
    size_t row_bytes = piece->length * tw_npy_element_bytes(piece->type);
    for (size_t row = 0; row < rows; row++)
        tw_npy_convert(reader->stored_rows + row * stored_row_bytes(reader), stored,
                       tw_at_most(piece->length, reader->length),
                       (char *)piece->data + row * row_bytes, piece->type);
}

twite_status tw_npy_read(tw_npy_reader *reader, const tw_npy_piece *piece, size_t *rows) {
    *rows = tw_at_most(piece->rows, reader->rows - reader->rows_read);
    bool converts = needs_conversion(reader, piece);
    if (converts && !reader->stored_rows) {
        reader->stored_rows = tw_arena_array(&reader->arena, piece->rows, stored_row_bytes(reader));
        if (!reader->stored_rows)
            return TWITE_ERROR_MEMORY;
    }
    TW_TRY(read_stored(reader, converts ? reader->stored_rows : piece->data, rows));
    if (converts)
        convert(reader, piece, *rows);
    reader->rows_read += *rows;
    return TWITE_OK;
}
