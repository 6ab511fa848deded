/* A file of spectra that is being read back. */
#ifndef TW_IO_PUBLIC_SPECTRA_H
#define TW_IO_PUBLIC_SPECTRA_H

#include "core/memory.h"
#include "io/file/npy.h"
#include "io/text/text.h"
#include "twite/io.h"

struct twite_spectra {
    tw_input_file file;
    twite_axes axes;
    uint64_t offset; /* Of the first spectrum. */
    size_t row_bytes;
    /* Turns a spectrum as the file has it into values. */
    void (*decode)(twite_spectra *self, uint64_t index, const char *row, void *values);
    void *state; /* The format's, in the arena. */
    tw_notes notes;
    tw_arena arena;
};

/* Each reads a header, and sets all from the axes to the state. The axes start with nothing known.
 */
twite_status tw_open_filterbank(twite_spectra *self);
twite_status tw_open_npy_spectra(twite_spectra *self);

/* For those. */

/* Sets the numbers of products and channels, within the limits, and names the products by their
 * places. */
twite_status tw_spectra_set_shape(twite_spectra *self, uint64_t products, uint64_t channels);

/* Opens the file that has the suffix added to this one's name, if it is there. Even on failure, it
 * must be closed. */
twite_status tw_spectra_open_beside(twite_spectra *self, const char *suffix, tw_input_file *side);

#endif
