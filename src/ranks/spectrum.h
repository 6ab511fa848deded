/* The spectrum job on ranks, split by time. */
#ifndef TW_RANKS_SPECTRUM_H
#define TW_RANKS_SPECTRUM_H

#include "jobs/spectrum.h"
#include "ranks/team.h"

/* All ranks call it. The result, the notes and the status are the leader's. */
twite_status tw_spectrum_in_team(tw_team *team, const tw_spectrum_request *request,
                                 tw_framing_result *result, tw_notes *notes);

#endif
