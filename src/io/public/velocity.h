/* The motion of a telescope against the kinematic local standard of rest. */
#ifndef TW_IO_PUBLIC_VELOCITY_H
#define TW_IO_PUBLIC_VELOCITY_H

#include "twite/io.h"

/* Sets the axes' velocities, and `*correction`, for the middle of their one spectrum. `name` is the
 * file's. */
twite_status tw_set_velocities(twite_axes *axes, const twite_calibration_options *options,
                               const char *name, double *correction);

#endif
