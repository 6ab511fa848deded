/* The sink that writes spectra, of powers, complex voltages or flags, to a file of any format. */
#ifndef TW_IO_WRITE_WRITER_H
#define TW_IO_WRITE_WRITER_H

#include "io/write/axes.h"
#include "io/write/naming.h"

/* Where and how values are stored. */
typedef struct tw_storage {
    const struct tw_spectra_format *format;
    const char *path;
    size_t bits; /* Of each number in the file. */
    double gain; /* Of powers in 8 bits; 0 for a scale for each channel. */
    twite_order order;
    tw_naming *naming;
} tw_storage;

/* The caller sets `storage`, and the rest to zeros. */
typedef struct tw_spectra_writer {
    tw_storage storage;
    const twite_axes *axes;
    tw_output_file file;
    tw_output_file side_file; /* Open where the format has one. */
    float *row, *marked_row;  /* For a format that reorders values, */
    uint8_t *bytes;           /* and for one that rounds them. */
    struct tw_byte_scaler *scaler;
    void *state;                /* Of a format that owns its file. */
    const twite_subint *subint; /* Of the profiles that are being written. */
    uint64_t clipped, underflowed;
    uint64_t described; /* The spectra that the side file knows of. */
    uint64_t header_bytes;
    uint64_t text_bytes; /* Of a text file, up to its last whole spectrum. */
    uint64_t spectra;
    bool has_draft;
} tw_spectra_writer;

typedef struct tw_spectra_format {
    const char *name; /* Also its extension. */
    bool binary;      /* A header, then rows of one size. */
    /* Optional. Runs once the file is open, before any samples are read. */
    twite_status (*prepare)(tw_spectra_writer *writer, const char *path);
    /* Runs just before the first row, and with `counts_rows` again after each flush. */
    twite_status (*write_header)(tw_spectra_writer *writer);
    /* `values` have NaN for what is missing, and `filled` the same values with none. Without this
     * call, rows are stored as they come, as are voltages unless the writer has `bytes` to reorder
     * them in. */
    twite_status (*write_row)(tw_spectra_writer *writer, const void *values, const float *filled);
    /* Optional. Writes the rows that it has held back. */
    twite_status (*finish_rows)(tw_spectra_writer *writer);
    /* Optional. Brings the side file up to date. */
    twite_status (*describe)(tw_spectra_writer *writer);
    /* Optional. Adds what the user should know of a file that is whole. */
    void (*note)(const tw_spectra_writer *writer, const twite_result *result, tw_notes *notes);
    const char *side_suffix; /* What the side file adds to the name. */
    bool cannot_mark_gaps;   /* A NaN would spread through its readers' sums. */
    bool counts_rows;   /* The header says that the file holds `spectra` rows, once it has any. */
    bool may_end_early; /* Readers take fewer rows than the header counts. */
    /* The sum of the sizes, in bits, that powers may have; and the default. 0 stands for 32. */
    size_t power_bits, usual_bits;
    const char *other_extension; /* Or NULL. */
    /* A library writes NAME.part by itself. `finish_rows` closes it, and frees the `state`. */
    bool owns_file;
} tw_spectra_format;

extern const tw_spectra_format tw_sigproc_format, tw_npy_spectra_format, tw_csv_spectra_format;
extern const tw_spectra_format tw_dada_voltages_format, tw_psrfits_format, tw_fbh5_format;

/* By the options' file. It refuses the bits, gain or order that its format does not take. */
twite_status tw_choose_storage(const twite_output_options *options, tw_storage *storage);

/* Once it is abandoned, the whole spectra stay in NAME.part, and the error message says so. */
twite_sink tw_writer_sink(tw_spectra_writer *writer, tw_naming *naming);

/* Before the commit: writes what is held back, and adds to the result how the values were stored.
 */
twite_status tw_writer_sum_up(tw_spectra_writer *writer, twite_result *result);

/* For a format's prepare. An output that is written directly gets none. */
twite_status tw_spectra_open_side_file(tw_spectra_writer *writer, const char *path);

/* For a format that owns its file: starts NAME.part with these bytes, in place of any old ones. */
twite_status tw_spectra_seed_file(tw_spectra_writer *writer, const void *seed, size_t bytes);

/* For formats that have no way to say that the start, the frequency or the position is unknown. */
void tw_note_unknown_axes(const twite_axes *axes, const char *name, tw_notes *notes);

/* In the file. */
static inline size_t tw_spectra_row_bytes(const tw_spectra_writer *writer) {
    return tw_axes_numbers(writer->axes) * writer->storage.bits / 8;
}

#endif
