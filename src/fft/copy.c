#include "fft/copy.h"

#include <string.h>

#include "core/integer.h"

/* Tiles of this many elements by all the lines use whole cache lines on both sides. */
enum { TILE = 8 };

static inline void copy_elements(size_t bytes, char *to, tw_steps to_steps, const char *from,
                                 tw_steps from_steps, size_t length, size_t lines) {
    size_t tile = lines == 1 ? length : TILE;
    for (size_t first = 0; first < length; first += tile) {
        ptrdiff_t end = (ptrdiff_t)tw_min(first + tile, length);
        for (ptrdiff_t line = 0; line < (ptrdiff_t)lines; line++) {
            for (ptrdiff_t i = (ptrdiff_t)first; i < end; i++)
                memcpy(to + (line * to_steps.line + i * to_steps.element),
                       from + (line * from_steps.line + i * from_steps.element), bytes);
        }
    }
}

void tw_copy_lines(char *to, tw_steps to_steps, const char *from, tw_steps from_steps,
                   size_t element_bytes, size_t length, size_t lines) {
    if (element_bytes == 4)
        copy_elements(4, to, to_steps, from, from_steps, length, lines);
    else if (element_bytes == 8)
        copy_elements(8, to, to_steps, from, from_steps, length, lines);
    else
        copy_elements(16, to, to_steps, from, from_steps, length, lines);
}
