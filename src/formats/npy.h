/* The header of numpy's .npy format, version 1.0. */
#ifndef TW_FORMATS_NPY_H
#define TW_FORMATS_NPY_H

#include <stddef.h>
#include <stdint.h>

/* The same for every shape, so that a header can be patched as rows arrive. */
enum { TW_NPY_HEADER_BYTES = 192, TW_NPY_MOST_DIMENSIONS = 4 };

/* For a C-ordered array whose type numpy calls `type`, such as "<f4". */
void tw_npy_header(char header[TW_NPY_HEADER_BYTES], const char *type, const uint64_t *shape,
                   size_t dimensions);

#endif
