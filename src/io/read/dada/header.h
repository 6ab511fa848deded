/* The text of a PSRDADA header: lines of KEY and value, up to the first NUL. */
#ifndef TW_IO_READ_DADA_HEADER_H
#define TW_IO_READ_DADA_HEADER_H

#include "io/read/recording.h"

enum { TW_DADA_USUAL_HEADER_BYTES = 4096, TW_DADA_MOST_HEADER_BYTES = 16 << 20 };

typedef struct tw_dada_text {
    const char *start;
    size_t bytes;
} tw_dada_text;

typedef struct tw_dada_value {
    char text[TW_NAME_BYTES]; /* Without comment, quotes or blanks around it; cut to fit. */
    bool disputed;            /* A later line gives the key another value. */
} tw_dada_value;

/* Finds the first line that sets the whole key, in any letter case. A value that is empty, "unset"
 * or "None" sets nothing. */
bool tw_dada_find(tw_dada_text header, const char *key, tw_dada_value *value);

/* Writes the header of a file that holds `data_bytes` of the recording, or 0 if that is
 * unknown. `more` is further whole lines, or empty. */
void tw_dada_compose(char header[TW_DADA_USUAL_HEADER_BYTES], const tw_recording *recording,
                     uint64_t data_bytes, const char *instrument, const char *more);

#endif
