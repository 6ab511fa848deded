/* The spectrum job on ranks, split by time. */
#ifndef TW_APP_RADIO_RANKS_SPECTRUM_H
#define TW_APP_RADIO_RANKS_SPECTRUM_H

#include "app/radio/spectrum_job.h"

struct tw_team;

/* All ranks call it. The result, the notes and the status are the leader's. */
twite_status tw_spectrum_in_team(struct tw_team *team, const tw_spectrum_request *request,
                                 tw_framing_result *result, tw_notes *notes);

/* As tw_spectrum_run(), with the same results. `threads` is those of each rank, and defaults to 1.
 */
twite_status tw_spectrum_on_ranks(const tw_spectrum_request *request, size_t ranks,
                                  tw_framing_result *result, tw_notes *notes);

#endif
