/* The header of numpy's .npy format. It is read in versions 1.0 to 3.0, and written in 1.0. */
#ifndef TW_IO_FILE_NPY_H
#define TW_IO_FILE_NPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "io/file/input_file.h"

enum {
    TW_NPY_MOST_DIMENSIONS = 64, /* As in numpy 2. */
    TW_NPY_HEADER_BYTES = 192,   /* Of any shape of up to 4 dimensions. */
    TW_NPY_MOST_HEADER_BYTES = 1536
};

/* Writes the header of a C-ordered array whose type numpy calls `type`, such as "<f4", and returns
 * its size. That depends on `dimensions` alone, so a header can be patched as rows arrive. */
size_t tw_npy_header(char *header, const char *type, const uint64_t *shape, size_t dimensions);

/* A complex element is two floating-point numbers. */
typedef struct tw_npy_type {
    char kind;           /* 'b' for bool, 'i', 'u' or 'f'. */
    size_t number_bytes; /* 1, 2, 4 or 8. */
    size_t parts;        /* 1 or 2. */
    bool swapped;        /* Its byte order is not this machine's. */
} tw_npy_type;

typedef struct tw_npy_array {
    tw_npy_type type;
    bool fortran_order;
    size_t dimensions;
    uint64_t shape[TW_NPY_MOST_DIMENSIONS];
    uint64_t offset, bytes; /* Of the data. Their sum is below 2^63. */
} tw_npy_array;

/* Consumes the header of an input that was just opened. Only arrays of numbers are accepted. */
twite_status tw_npy_read_header(tw_input_file *file, tw_npy_array *array);

/* As "float32". */
const char *tw_npy_type_name(tw_npy_type type);

/* As "<f4", for tw_npy_header(). Returns `code`. */
enum { TW_NPY_CODE_BYTES = 8 };
char *tw_npy_type_code(tw_npy_type type, char code[TW_NPY_CODE_BYTES]);

/* The inverse of that. The message of a failure does not name the file. */
twite_status tw_npy_parse_type(const char *code, tw_npy_type *type);

/* Converts to this machine's float or double, exactly but for integers above 2^53. Where `to_type`
 * is float, so is `from_type`, or it is narrower. Imaginary parts that are new are not written. */
void tw_npy_convert(const void *from, tw_npy_type from_type, size_t count, void *to,
                    tw_npy_type to_type);

static inline size_t tw_npy_element_bytes(tw_npy_type type) {
    return type.parts * type.number_bytes;
}

#endif
