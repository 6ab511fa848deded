/* One file of a recording, and what a format must do to read it.
 *
 * A format hands over stretches of time, one after another. While a stretch is the latest, any
 * thread may fetch any part of it, as planes of the type that the recording's dtype names. Lost
 * time steps keep their place.
 */
#ifndef TW_IO_READ_RADIO_FILE_H
#define TW_IO_READ_RADIO_FILE_H

#include "core/isa.h"
#include "core/memory.h"
#include "io/file/claims.h"
#include "io/file/input_file.h"
#include "io/read/live/options.h"
#include "io/read/recording.h"
#include "io/text/text.h"

/* Enough of a file to recognise it. */
enum { TW_PROBE_BYTES = 4096 };

typedef enum tw_wav_channels { TW_WAV_UNSAID, TW_WAV_IQ, TW_WAV_QI, TW_WAV_REAL } tw_wav_channels;

/* Which of the numbers that share a byte is the earliest. */
typedef enum tw_bit_order { TW_BITS_UNSAID, TW_BITS_LOW, TW_BITS_HIGH } tw_bit_order;

/* What the flags say about every file. */
typedef struct tw_reading {
    const char *format; /* Or NULL. */
    tw_recording given;
    twite_order order;
    tw_wav_channels wav;
    tw_bit_order bit_order;
    bool is_signed;
    bool trusts_dtype; /* The samples are not checked against their type. */
    tw_streams select; /* Ids, in the order wanted; none for all. */
    tw_live_options live;
    /* For samples that no file holds: the format that gives them, and its state. Or NULL. */
    const struct tw_radio_format *source_format;
    void *source_state;
} tw_reading;

/* Files that are read as one, as `cat` would join them. */
typedef struct tw_paths {
    const char *const *list;
    size_t count;
} tw_paths;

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
    /* These two come with no steps. After a retune, the file's recording has the centre and
     * the rate from `first` on, and a start that makes start + first / rate the time of that step.
     */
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
    bool must_buffer; /* Several outputs fetch each stretch, so its bytes are read once and kept. */
    const char *format_origin; /* What told the format. */
    struct tw_live *live;      /* NULL unless the source is live. */

    /* The format sets these when it opens the file. */
    tw_recording recording; /* It starts as what is given. It counts all streams. */
    tw_streams streams;     /* Their ids, in the format's order. None: they count from 0. */
    /* Why the samples cannot be read although the header can, in words that follow the file's
     * name; or empty. The recording may then lack a dtype or a rate. */
    char unsupported[TW_NOTE_BYTES];
    twite_status unsupported_status; /* TWITE_ERROR_ARGUMENT where a flag would mend that. */
    const char *broken_promise;      /* A header field, as FILE_SIZE, that it is cut short of. */
    uint64_t steps;                  /* Lost ones included. TWITE_UNKNOWN_STEPS for a pipe. */
    size_t retunes;
    size_t source_channels; /* As in twite_spectrometer_options. */
    bool loses_streams;     /* A fetch may lose one stream alone. */
    bool loses_packets;     /* It may have gaps, although its format is gapless. */
    bool has_several_bands; /* Its selected streams are tuned differently. */
    bool changes_rate;      /* At some retune. */
    /* For joining files. The next may overlap this one by a packet, or leave out a few. */
    uint64_t packet_steps;   /* 0 where samples do not come in packets. */
    uint64_t overlap_steps;  /* The header says that it overlaps by so many. */
    double start_resolution; /* Seconds by which the header may have rounded its start. */
    bool has_host_clock;     /* The start is by a computer's clock, not by the sample clock. */
    bool is_dated_by_name;   /* The start is that in the file's name. */
    bool indexed;            /* The header counts the steps of the recording before this file, */
    uint64_t steps_before;   /* and this is their number. */
    tw_arena arena;          /* Freed when the file is closed. */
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
    /* Optional. It may refuse the dropout that starts at this step of the latest stretch. */
    twite_status (*check_dropout)(const tw_radio_file *file, uint64_t step);
    void (*close)(tw_radio_file *file); /* Only a live source has it. */
    bool gapless;                       /* One file of it never loses a sample, but in dropouts. */
    bool fills_with_zeros; /* Its recorders write zeros for the samples that they lose. */
} tw_radio_format;

#define TW_FORMAT(name) extern const tw_radio_format tw_##name##_format;
#include "io/read/formats.def"
#undef TW_FORMAT

/* For a path that starts with udp://, rtltcp:// or soapy://. Its `open` waits for the first
 * packets, and gives the file a format that has their name. */
extern const tw_radio_format tw_live_format;
bool tw_is_live(const char *path);

/* The file must stay in place, and be closed even on failure. */
twite_status tw_radio_open(tw_radio_file *file, tw_paths paths, const tw_reading *reading,
                           tw_notes *notes, tw_claims *claims);
void tw_radio_close(tw_radio_file *file);

/* The format that a file's first bytes show, with a NUL after them; or NULL. */
const tw_radio_format *tw_radio_format_of_content(const char *head, size_t bytes);

/* The format that has this extension, or NULL. */
const tw_radio_format *tw_radio_format_of_name(const char *path);

/* For formats. */

/* Of two counts that may not fit size_t. */
static inline uint64_t tw_lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* Adds a note, in words that follow the file's name. */
void tw_radio_note(const tw_radio_file *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says why the samples cannot be read, unless that has been said. */
void tw_radio_unsupported(tw_radio_file *file, twite_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails with that reason, if there is one. */
twite_status tw_radio_check_supported(const tw_radio_file *file);

/* Checks the limits, and sets `selected`. It follows the format's open, unless that has called it.
 */
twite_status tw_radio_select(tw_radio_file *file);

/* Whether stretches must be buffered. */
static inline bool tw_radio_must_buffer(const tw_radio_file *file) {
    return !file->input.seekable || file->must_buffer;
}

/* Whether tw_radio_check_gap() takes it. */
bool tw_radio_is_gap(const tw_radio_file *file, double gap, double lost, double held);

/* Refuses a jump in time that is more likely a fault of the file than lost data. `lost` counts all
 * gaps so far, this one included, and `held` the steps that the file has: so far, for a pipe. */
twite_status tw_radio_check_gap(const tw_radio_file *file, double gap, double lost, double held);

/* Refuses a file that starts so many steps after the one before it ends. */
twite_status tw_radio_refuse_gap(const char *before, const char *after, double steps, double rate);

#endif
