/* The headers that opening a VDIF file has seen. */
#ifndef TW_IO_READ_VDIF_SIGHTINGS_H
#define TW_IO_READ_VDIF_SIGHTINGS_H

#include "io/read/vdif/file.h"

typedef struct tw_sighting {
    int64_t stamp, position;
    size_t thread;
} tw_sighting;

/* Finds the value that most packets have, so that one damaged header decides nothing. */
typedef struct tw_vote {
    uint64_t value, lead;
} tw_vote;

typedef struct tw_sighted_thread {
    uint64_t valid, invalid;  /* Packets. */
    int64_t earliest, latest; /* Stamps. */
    tw_vote details;
} tw_sighted_thread;

/* All zeros but for `file` is a start. */
typedef struct tw_sightings {
    tw_radio_file *file;
    tw_sighting *list; /* Of valid headers. The caller frees it. */
    size_t count, capacity;
    tw_sighted_thread threads[TW_MOST_STREAMS];
    tw_vote version_and_rate;
    uint64_t head_end; /* All has been seen up to here, */
    bool complete;     /* and that is the end. */
    bool any_whole;
} tw_sightings;

/* Looks at all of a small file, both ends of a large one, or the start of a pipe. That is a horizon
 * from the first valid header on. */
twite_status tw_sight_ends(tw_sightings *self);

enum { TW_VDIF_PIPE_SEARCH_BYTES = 64 << 20 };

/* Looks where the first few seconds end. In a pipe it reads up to so many bytes, until a second has
 * ended or the frames have come to `telling_number`. */
twite_status tw_sight_new_seconds(tw_sightings *self, int64_t telling_number);

/* What the selected threads' frame numbers say of the rate. */
typedef struct tw_numbering {
    int64_t highest_stamp; /* One with the highest number that its neighbours bear out. */
    bool ends_a_second;    /* Two packets side by side show where one ends. */
    int64_t usual_second;
} tw_numbering;

twite_status tw_sighted_numbering(const tw_sightings *self, tw_numbering *numbering);

#endif
