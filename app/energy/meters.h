/* The options and figures that the commands which measure energy share. */
#ifndef TW_APP_ENERGY_METERS_H
#define TW_APP_ENERGY_METERS_H

#include <stdio.h>

#include "app/cli/options.h"
#include "app/energy/metering.h"
#include "io/text/json.h"

/* Their target is a tw_metering_request. */
extern const tw_option tw_meter_options[];

tw_metering_request tw_default_metering(void);
bool tw_is_default_metering(const tw_metering_request *request);

/* With the five keys of the struct. NULL if memory ran out. */
json_object *tw_energy_as_json(const tw_energy_use *use);

/* One line with the joules and what they cover, or none if they were not measured. */
void tw_print_energy(FILE *stream, const tw_energy_use *use, const tw_metering *metering);

#endif
