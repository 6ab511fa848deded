/* One file of a recording, and what a format must do to read it.
 *
 * A format hands over stretches of time, one after another. While a stretch is the latest, any
 * thread may fetch any part of it, as planes of the type that the recording's dtype names. Lost
 * time steps keep their place.
 */
#ifndef TW_FORMATS_RADIO_RADIO_FILE_H
#define TW_FORMATS_RADIO_RADIO_FILE_H

#include "core/isa.h"
#include "core/memory.h"
#include "formats/claims.h"
#include "formats/input_file.h"
#include "formats/radio/recording.h"
#include "formats/text.h"

#define TW_UNKNOWN_STEPS UINT64_MAX

/* Enough of a file to recognise it. */
enum { TW_PROBE_BYTES = 4096 };

/* Within a time step, which of polarisation and frequency changes more slowly. */
typedef enum tw_order { TW_ORDER_UNSAID, TW_ORDER_TPF, TW_ORDER_TFP } tw_order;

typedef enum tw_wav_channels { TW_WAV_UNSAID, TW_WAV_IQ, TW_WAV_QI, TW_WAV_REAL } tw_wav_channels;

/* What the flags say about every file. */
typedef struct tw_reading {
    const char *format; /* Or NULL. */
    tw_recording given;
    tw_order order;
    tw_wav_channels wav;
    bool is_signed;
    tw_streams select;   /* Ids, in the order wanted; none for all. */
    bool once;           /* Stretches are fetched several times, so they must be buffered. */
    tw_streams expected; /* Ids that the last of several files may be too short to hold. */
} tw_reading;

/* With no steps and no flag set, it only says that nothing has come for a moment. */
typedef struct tw_stretch {
    uint64_t first, count; /* Counted from the start of the file. */
    bool lost;             /* All of it, in every stream. There is nothing to fetch. */
    bool buffered;         /* Fetching reads only memory. */
    /* It lies as twite_spectrometer_push() takes it: at `samples` if it is buffered, or else from
     * `offset` in the file. */
    bool plain;
    const char *samples;
    uint64_t offset;
    uint64_t steps_before, steps_after; /* So many beyond its ends may be fetched too. */
    /* These two come with no steps. After a retune, the file's recording has the centre from
     * `first` on, and a start that makes start + first / rate the time of that step. */
    bool retuned, ended;
} tw_stretch;

typedef struct tw_radio_file {
    /* The reader sets these first. */
    const tw_reading *reading;
    tw_notes *notes;
    tw_claims *claims; /* A format adds each further file that it opens. */
    tw_isa isa;
    tw_input_file input; /* Open, with its first TW_PROBE_BYTES buffered. */
    const struct tw_radio_format *format;
    const char *format_origin; /* What told the format. */

    /* The format sets these when it opens the file. */
    tw_recording recording; /* It starts as what is given. Its pols count all streams. */
    tw_streams streams;     /* Their ids, in the format's order. None means 0 to pols - 1. */
    /* Why the samples cannot be read although the header can, in words that follow the file's
     * name; or empty. The recording may then lack a dtype or a rate. */
    char unsupported[TW_NOTE_BYTES];
    twite_status unsupported_status; /* TWITE_ERROR_ARGUMENT where a flag would mend that. */
    const char *shortfall;           /* As "is cut short of its FILE_SIZE", once known; or NULL. */
    uint64_t steps;                  /* Lost ones included. TW_UNKNOWN_STEPS for a pipe. */
    size_t retunes;
    size_t source_channels; /* As in twite_spectrometer_options. */
    bool loses_streams;     /* A fetch may lose one stream alone. */
    /* For joining files. The next may overlap this one by a packet, or leave out a few. */
    uint64_t packet_steps;   /* 0 where samples do not come in packets. */
    uint64_t mingled_steps;  /* It may overlap by so many, if the format has read_on(). */
    double start_resolution; /* Seconds by which the header may have rounded its start. */
    bool indexed;            /* The header counts the steps of the recording before this file, */
    uint64_t steps_before;   /* and this is their number. */
    tw_arena arena;          /* Freed after the format's close. */
    void *state;

    tw_streams selected; /* For each stream of the planes, its place among `streams`. */
} tw_radio_file;

/* Errors name the file. Each call adds its own notes. */
typedef struct tw_radio_format {
    const char *name;
    const char *const *extensions; /* Ends with NULL. */
    /* `head` is the file's first bytes, with a NUL after them. NULL if nothing gives it away. */
    bool (*recognise)(const char *head, size_t bytes);
    /* Refuses at once whatever can be known at once. It ends with tw_recording_complete(), if there
     * is a dtype. */
    twite_status (*open)(tw_radio_file *file);
    /* Gives up to `most` steps from `first`, which is never before the end of the last stretch. It
     * waits no longer than tw_input_read_some(). With 0 for `most`, it only tells of a retune. */
    twite_status (*next)(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch);
    twite_status (*fetch)(const tw_radio_file *file, const twite_planes *planes);
    /* Optional, before any stretch. Some packets of the file's last steps are in the next file. */
    twite_status (*read_on)(tw_radio_file *file, const char *next_path);
    /* Optional. It also follows an open that failed. */
    void (*close)(tw_radio_file *file);
    bool gapless;          /* One file of it never loses a sample, but in dropouts. */
    bool fills_with_zeros; /* Its recorders write zeros for the samples that they lose. */
} tw_radio_format;

extern const tw_radio_format tw_dada_format, tw_guppi_format, tw_raw_format, tw_sigmf_format,
    tw_vdif_format, tw_wav_format;

#define TW_RADIO_FORMAT_NAMES "dada, vdif, guppi, sigmf, wav or raw"

/* The file must stay in place, and be closed even on failure. */
twite_status tw_radio_open(tw_radio_file *file, const char *path, const tw_reading *reading,
                           tw_notes *notes, tw_claims *claims);
void tw_radio_close(tw_radio_file *file);

/* For formats. */

/* Sets `selected` from the streams. It follows the format's open, unless that has called it. */
twite_status tw_radio_select(tw_radio_file *file);

/* Whether stretches must be buffered. */
static inline bool tw_radio_must_buffer(const tw_radio_file *file) {
    return !file->input.seekable || file->reading->once;
}

/* Refuses a jump in time that is more likely a fault of the file than lost data. `lost` counts all
 * gaps so far, this one included, and `held` the steps that the file has: so far, for a pipe. */
twite_status tw_radio_check_gap(const tw_radio_file *file, double gap, double lost, double held);

#endif
