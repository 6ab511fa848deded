/* The energy job with an external meter: a whole log, or the rows that come while a command runs.
 */
#ifndef TW_APP_ENERGY_LOG_JOB_H
#define TW_APP_ENERGY_LOG_JOB_H

#include "app/energy/state.h"

/* The job's log is open. Once a command has started, a fault in the log costs only a note. */
twite_status tw_energy_from_log(tw_energy_job *job, const tw_energy_request *request,
                                tw_notes *notes);

#endif
