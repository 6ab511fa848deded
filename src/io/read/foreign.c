#include "io/read/foreign.h"

#include <string.h>

#include "core/integer.h"
#include "io/text/text.h"

static const struct {
    const char *name, *extension;
    const char *mark; /* Too long for samples to spell by chance; or NULL. */
    size_t within;    /* It ends within this many bytes of the start. */
} known[] = {
    {"numpy", "npy", "\x93NUMPY", 6},
    {"SIGPROC filterbank", "fil", "HEADER_START", 16},
    {"HDF5", "h5", "\x89HDF\r\n\x1a\n", 8},
    {"FITS", "fits", "SIMPLE  =       ", 16},
    {"FITS", "sf", NULL, 0},
    {"CSV", "csv", NULL, 0},
    {"compressed", "gz", NULL, 0},
    {"compressed", "xz", NULL, 0},
    {"compressed", "zip", NULL, 0},
    {"compressed", "zst", NULL, 0},
};

const char *tw_foreign_kind(const char *path, const char *head, size_t bytes) {
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        const char *mark = known[i].mark;
        if (mark && memmem(head, tw_min(bytes, known[i].within), mark, strlen(mark)))
            return known[i].name;
    }
    return tw_foreign_extension(path);
}

const char *tw_foreign_extension(const char *path) {
    for (size_t i = 0; i < TW_COUNT(known); i++) {
        if (tw_has_extension(path, known[i].extension))
            return known[i].name;
    }
    return NULL;
}
