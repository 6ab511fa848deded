/* The roofline of a survey's device. */
#ifndef TW_APP_BENCH_DEVICE_ROOFS_H
#define TW_APP_BENCH_DEVICE_ROOFS_H

#include "app/bench/survey.h"

enum { TW_DEVICE_POINTS = 4 };

/* Measures the roofs, with a meter the sustained peaks too, and then the points beneath them. */
twite_status tw_survey_device(tw_survey *survey);

#endif
