/* The further outputs of `twite spectrum`. */
#ifndef TW_APP_RADIO_ALSO_H
#define TW_APP_RADIO_ALSO_H

#include "app/radio/job.h"

/* Adds the output of one --also: FILE:CHANNELS:INTEGRATE, and then any of its own settings, as
 * ,bits=8. Its texts live in `arena`. */
twite_status tw_add_also(tw_radio_request *request, const char *text, tw_arena *arena);

/* Gives the further outputs the main one's options, but for their own. Bits and gain are for each
 * format that rounds, or else for the main output to refuse. */
twite_status tw_share_options(tw_radio_request *request);

/* A number, or 0 for "all". */
twite_status tw_parse_frames(const char *text, uint64_t *frames);

#endif
