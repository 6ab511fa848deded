/* The parts of `twite bench` that run alone. Each measures, and prints its result. */
#ifndef TW_APP_BENCH_ALONE_H
#define TW_APP_BENCH_ALONE_H

#include "app/bench/survey.h"

/* With 0 ranks, it takes the default. */
twite_status tw_bench_mpi(const tw_survey_request *survey, size_t ranks, tw_console *console);

/* It times the request's device, or else all. With 0 bytes, it takes the default. */
twite_status tw_bench_offload(const tw_survey_request *request, size_t batch_bytes,
                              tw_console *console);

#endif
