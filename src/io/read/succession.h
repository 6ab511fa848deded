/* Whether one file of a recording follows on from another. */
#ifndef TW_IO_READ_SUCCESSION_H
#define TW_IO_READ_SUCCESSION_H

#include "io/read/radio_file.h"

/* Fails, and says why, unless it does. `*distance` is the time steps from the start of `before` to
 * that of `after`. Both have known lengths, and samples that can be read. */
twite_status tw_check_succession(const tw_radio_file *before, const tw_radio_file *after,
                                 uint64_t *distance);

/* What keeps two recordings from being parts of one, as "sample rate"; or NULL. Their streams are
 * not compared. */
const char *tw_recordings_differ(const tw_recording *a, const tw_recording *b, bool may_retune);

#endif
