/* A file of spectra that is being read back. */
#ifndef TW_IO_PUBLIC_SPECTRA_H
#define TW_IO_PUBLIC_SPECTRA_H

#include "core/memory.h"
#include "io/container/reading.h"
#include "io/file/npy.h"
#include "io/text/text.h"
#include "io/write/axes.h"
#include "twite/io.h"

struct twite_spectra {
    tw_input_file file;
    twite_axes axes;
    const char *format; /* As "fil". */
    bool falls;         /* The file's channels go down in frequency. */
    /* Of a format whose rows follow a header. */
    uint64_t offset;   /* Of the first spectrum. */
    size_t value_bits; /* Of both parts, if it is complex. */
    /* Turns `count` values of a spectrum, from `place` on, into floats or flags. `bytes` has the
     * first.
     */
    void (*decode)(twite_spectra *self, uint64_t index, size_t place, size_t count,
                   const char *bytes, void *values);
    const tw_reading_module *module; /* Of any other. `state` is then its file. */
    void *state;                     /* The format's, in the arena. */
    tw_notes notes;
    tw_arena arena;
};

/* Each reads a header, and sets all from the axes to the state. The axes start with nothing known.
 */
twite_status tw_open_filterbank(twite_spectra *self);
twite_status tw_open_npy_spectra(twite_spectra *self);

twite_status tw_open_container(twite_spectra *self, const char *module);

/* Whether the path is of a file that starts as one of spectra does. */
bool tw_holds_spectra(const char *path);

/* For those that open. */

/* Sets the axes, but for the shape and the length, from a header. */
void tw_spectra_describe(twite_spectra *self, const tw_stored_spectra *found);

tw_stored_spectra tw_nothing_stored(void);

static inline size_t tw_stored_row_bytes(const twite_spectra *self) {
    return self->axes.products * self->axes.channels * self->value_bits / 8;
}

/* Sets the numbers of products and channels, within the limits, and names the products by their
 * places. */
twite_status tw_spectra_set_shape(twite_spectra *self, uint64_t products, uint64_t channels);

/* Opens the file that has the suffix added to this one's name, if it is there. Even on failure, it
 * must be closed. */
twite_status tw_spectra_open_beside(twite_spectra *self, const char *suffix, tw_input_file *side);

#endif
