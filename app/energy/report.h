/* What `twite energy` says of a finished job. */
#ifndef TW_APP_ENERGY_REPORT_H
#define TW_APP_ENERGY_REPORT_H

#include <stdio.h>

#include "app/energy/state.h"
#include "io/text/json.h"

/* NULL if memory ran out. */
json_object *tw_energy_report_as_json(const tw_energy_job *job, const tw_energy_request *request);

void tw_print_energy_report(FILE *stream, const tw_energy_job *job,
                            const tw_energy_request *request);

#endif
