/* A run on ranks, split by time. */
#ifndef TW_APP_RADIO_RANKS_SPECTRUM_H
#define TW_APP_RADIO_RANKS_SPECTRUM_H

#include "app/radio/job.h"

struct tw_team;

/* Opens and drives the job, with the same results as alone. `threads` is those of each rank, and is
 * not 0. */
twite_status tw_radio_job_on_ranks(tw_radio_job *job, const tw_radio_request *request, size_t ranks,
                                   tw_notes *notes);

/* The same, where all ranks call it. The job, the notes and the status are the leader's. */
twite_status tw_radio_job_in_team(struct tw_team *team, tw_radio_job *job,
                                  const tw_radio_request *request, tw_notes *notes);

#endif
