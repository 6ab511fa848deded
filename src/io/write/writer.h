/* Writes spectra, of powers, complex voltages or flags, in any format. */
#ifndef TW_IO_WRITE_WRITER_H
#define TW_IO_WRITE_WRITER_H

#include "io/file/output_file.h"
#include "io/read/recording.h"

typedef enum tw_value_kind { TW_VALUES_POWERS, TW_VALUES_VOLTAGES, TW_VALUES_FLAGS } tw_value_kind;

/* What the spectra of a run are. Times and frequencies are NaN where the rate is unknown. */
typedef struct tw_spectra_axes {
    const tw_recording *recording;
    const tw_streams *streams;
    const char *input_name;
    const char *window;
    size_t taps;
    size_t products, channels;
    size_t signed_products;           /* The last this many can be negative. */
    const char *const *product_names; /* NULL where they are the streams. */
    double lowest_frequency;          /* The centre of channel 0, in Hz. */
    double channel_width;
    double frame_seconds;
    bool has_start;
    tw_utc start;              /* The recording's, plus the delay of a filter bank. */
    uint64_t frames;           /* In each spectrum; 0 for all. */
    size_t summed_streams;     /* In each power; 0 stands for 1. */
    bool channels_before_pols; /* The order of voltages in the file. */
    uint64_t expected_spectra; /* 0 where the input's length is not known. */
    tw_value_kind kind;
    size_t bits; /* Of each number in the file: 8 or 32. */
    double gain; /* A stored number is this times the true one. 0 has one chosen for voltages,
                  * and a scale for each channel of powers. */
} tw_spectra_axes;

static inline size_t tw_spectra_row_bytes(const tw_spectra_axes *axes) {
    size_t parts = axes->kind == TW_VALUES_VOLTAGES ? 2 : 1;
    return axes->products * axes->channels * parts * (axes->bits / 8);
}

/* Text that lasts to the end of the statement that asks for it. */
typedef struct tw_product_name {
    char text[16];
} tw_product_name;

tw_product_name tw_spectra_product_name(const tw_spectra_axes *axes, size_t product);

typedef struct tw_spectra_writer {
    const struct tw_spectra_format *format;
    const tw_spectra_axes *axes;
    tw_output_file file;
    tw_output_file side_file; /* Open where the format has one. */
    float *row, *marked_row;  /* For a format that reorders values, */
    uint8_t *bytes;           /* and for one that rounds them. */
    struct tw_byte_scaler *scaler;
    double gain; /* That of the axes, or the one chosen. */
    uint64_t clipped, underflowed;
    uint64_t described; /* The spectra that the side file knows of. */
    uint64_t header_bytes;
    uint64_t text_bytes; /* Of a text file, up to its last whole spectrum. */
    uint64_t spectra;
    uint64_t frames; /* In each spectrum. Known once there is one. */
} tw_spectra_writer;

typedef struct tw_spectra_format {
    const char *name; /* Also its extension. */
    bool binary;      /* A header, then rows of one size. */
    /* Optional. Runs once the file is open, before any samples are read. */
    twite_status (*prepare)(tw_spectra_writer *writer, const char *path, tw_output_rules rules);
    /* Runs just before the first row. */
    twite_status (*write_header)(tw_spectra_writer *writer);
    /* As tw_spectra_write(). */
    twite_status (*write_row)(tw_spectra_writer *writer, const void *values, const float *filled);
    /* Optional. Writes the rows that it has held back. */
    twite_status (*finish_rows)(tw_spectra_writer *writer);
    /* Optional. Makes the file say that it holds `writer->spectra` rows. */
    twite_status (*count_rows)(tw_spectra_writer *writer);
    /* Optional. Brings the side file up to date. */
    twite_status (*describe)(tw_spectra_writer *writer);
    const char *side_suffix; /* What the side file adds to the name. */
    bool cannot_mark_gaps;   /* A NaN would spread through its readers' sums. */
    bool may_end_early;      /* Readers take fewer rows than the header counts. */
} tw_spectra_format;

extern const tw_spectra_format tw_sigproc_format, tw_npy_spectra_format, tw_csv_spectra_format;
extern const tw_spectra_format tw_dada_voltages_format;

/* For powers and for voltages: by `name` or, where that is NULL, by the path. */
twite_status tw_spectra_format_for(const char *path, const char *name,
                                   const tw_spectra_format **format);
twite_status tw_voltage_format_for(const char *path, const char *name,
                                   const tw_spectra_format **format);

/* The writer must be closed even on failure. `axes` must outlive it. */
twite_status tw_spectra_open(tw_spectra_writer *writer, const tw_spectra_format *format,
                             const char *path, tw_output_rules rules, const tw_spectra_axes *axes);

/* For a format's prepare. An output that is written directly gets none. */
twite_status tw_spectra_open_side_file(tw_spectra_writer *writer, const char *path,
                                       tw_output_rules rules);

/* `values` are flags, or floats with NaN for what is missing. A format that cannot mark that stores
 * `filled`, which has none. */
twite_status tw_spectra_write(tw_spectra_writer *writer, const void *values, const float *filled,
                              uint64_t frames);

/* Writes what is held back, and flushes. No spectrum may follow, but after a rewind. */
twite_status tw_spectra_finish(tw_spectra_writer *writer);

/* The next spectrum replaces those so far, in an output that is not written directly. */
twite_status tw_spectra_rewind(tw_spectra_writer *writer);

/* The spectra of `count` frames, as the file holds them. They are not copied. */
twite_status tw_spectra_write_voltages(tw_spectra_writer *writer, const void *rows, size_t count);

/* Puts every spectrum that is not held back where a reader, or a crash, will find it. */
twite_status tw_spectra_flush(tw_spectra_writer *writer);

/* There is at least one spectrum. */
twite_status tw_spectra_commit(tw_spectra_writer *writer);

/* Keeps nothing of a file that is not worth having. */
void tw_spectra_discard(tw_spectra_writer *writer);

/* Without a commit, the whole spectra stay in NAME.part, and the error message says so. */
void tw_spectra_close(tw_spectra_writer *writer);

static inline double tw_spectra_interval(const tw_spectra_writer *writer) {
    return (double)writer->frames * writer->axes->frame_seconds;
}

#endif
