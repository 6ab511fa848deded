/* A calibrated spectrum, against velocity where it has one. */
#ifndef TW_APP_LOOK_CALIBRATION_FIGURE_H
#define TW_APP_LOOK_CALIBRATION_FIGURE_H

#include <stdbool.h>

#include "twite/io.h"

/* The title names the axes' input. */
twite_status tw_draw_calibration(const char *path, bool force, const twite_axes *axes,
                                 const float *values);

#endif
