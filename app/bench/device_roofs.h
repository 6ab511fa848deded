/* The roofline of a survey's device. */
#ifndef TW_APP_BENCH_DEVICE_ROOFS_H
#define TW_APP_BENCH_DEVICE_ROOFS_H

#include "app/bench/survey.h"

/* Sets its roofline and, with a meter, its sustained peaks. TWITE_ERROR_STOPPED is an interrupt. */
twite_status tw_measure_device_roofs(tw_survey *survey);

enum { TW_DEVICE_POINTS = 4 };

twite_status tw_add_device_points(tw_survey *survey, tw_notes *notes);

#endif
