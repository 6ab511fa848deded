/* The energy of a command or of a meter's log, and perhaps a plot. */
#ifndef TW_APP_ENERGY_JOB_H
#define TW_APP_ENERGY_JOB_H

#include "app/energy/state.h"

/* Files are opened first, so that no long run is lost to a wrong name. */
twite_status tw_energy_run(tw_energy_job *job, const tw_energy_request *request, tw_notes *notes);
void tw_energy_free(tw_energy_job *job);

#endif
