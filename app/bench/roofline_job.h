/* Measures the roofline, and puts the library's kernels and the user's on it. */
#ifndef TW_APP_BENCH_ROOFLINE_JOB_H
#define TW_APP_BENCH_ROOFLINE_JOB_H

#include "app/bench/survey.h"

enum { TW_POINT_NAME_BYTES = 128 };

typedef struct tw_user_point {
    char name[TW_POINT_NAME_BYTES];
    double flops, bytes, seconds;
} tw_user_point;

typedef struct tw_roofline_request {
    tw_survey_request survey; /* Its output is the plot. */
    size_t point_count;
    tw_user_point points[TW_MOST_USER_POINTS];
} tw_roofline_request;

/* `survey` starts as zeros, and must be closed on failure too. */
twite_status tw_roofline_run(const tw_roofline_request *request, tw_survey *survey,
                             tw_notes *notes);

#endif
