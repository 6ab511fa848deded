/* NVIDIA Grace has several ACPI power meters for each socket, and some contain others. */
#ifndef TW_MEASURE_ENERGY_GRACE_H
#define TW_MEASURE_ENERGY_GRACE_H

#include "measure/energy/meter.h"

/* Among the hwmon domains found, makes the outermost working meter of each Grace socket cover that
 * socket, and the others parts of it. Each channel gets the firmware's name. Other domains stay as
 * they are. */
void tw_nest_grace_meters(tw_domains *domains);

#endif
