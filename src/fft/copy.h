/* Strided copies, for the layouts that no kernel reads. */
#ifndef TW_FFT_COPY_H
#define TW_FFT_COPY_H

#include <stddef.h>

/* Bytes from one element of a line to the next, and from one line to the next. */
typedef struct tw_steps {
    ptrdiff_t element, line;
} tw_steps;

/* Copies `lines` lines of `length` elements of 4, 8 or 16 bytes, at any address. */
void tw_copy_lines(char *to, tw_steps to_steps, const char *from, tw_steps from_steps,
                   size_t element_bytes, size_t length, size_t lines);

#endif
