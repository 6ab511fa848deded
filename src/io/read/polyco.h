/* A pulsar's phase from a file of TEMPO's polynomials. */
#ifndef TW_IO_READ_POLYCO_H
#define TW_IO_READ_POLYCO_H

#include "core/memory.h"
#include "io/text/utc.h"
#include "twite/folder.h"

typedef struct tw_polyco {
    const char *path;
    const char *pulsar;
    double dm;
    bool is_barycentric;
    bool is_for_another;            /* The source has the name of a pulsar, and that differs. */
    struct tw_polyco_block *blocks; /* In order of time. */
    size_t count;
} tw_polyco;

/* Of a file with several pulsars, it takes the one that `source` names. It lives in `arena`. */
twite_status tw_polyco_read(tw_polyco *self, const char *path, const char *source, tw_arena *arena);

/* Makes its times count from `start`, and its phases those at `freq` Hz, unless that is 0. */
void tw_polyco_refer(tw_polyco *self, tw_utc start, double freq);

/* NaN outside every block's span. */
twite_rotation tw_polyco_rotation(const tw_polyco *self, double seconds);

/* Fails, and says what the file covers, unless that is all these seconds from `start`. */
twite_status tw_polyco_check_span(const tw_polyco *self, tw_utc start, double seconds);

#endif
