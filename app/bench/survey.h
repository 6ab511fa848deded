/* What `twite roofline` and `twite bench` share: a meter, the roofs, one output file, and progress
 * through a series of measurements. */
#ifndef TW_APP_BENCH_SURVEY_H
#define TW_APP_BENCH_SURVEY_H

#include "app/bench/load.h"
#include "app/bench/timing.h"
#include "app/cli/console.h"
#include "app/cli/options.h"
#include "io/file/output_file.h"
#include "twite/offload.h"
#include "twite/roofline.h"

enum { TW_MOST_USER_POINTS = 32 };

typedef struct tw_survey_request {
    size_t threads;     /* 0 for the CPUs allowed. */
    double seconds;     /* Of the roofline's sweep, which sets the length of the rest. */
    const char *output; /* Or NULL. */
    const char *device; /* Or NULL, for the CPU. */
    bool force;
    tw_metering_request metering;
    tw_observer observer;
} tw_survey_request;

/* Their target is a tw_survey_request. */
extern const tw_option tw_survey_options[];

tw_survey_request tw_default_survey(tw_console *console);

/* The peak's kernel, kept up under the meter. */
typedef struct tw_sustained_peak {
    double gflops;
    tw_energy_use energy;
    tw_efficiency gflops_per_watt;
} tw_sustained_peak;

typedef struct tw_roofline_mark {
    const char *name;
    bool is_ours;
    twite_roofline_place place; /* One without flops is not drawn. */
} tw_roofline_mark;

/* All zeros can be closed. */
typedef struct tw_survey {
    const tw_survey_request *request;
    tw_notes *notes;
    size_t threads;
    char cpu[224];        /* Or the device. */
    twite_device *device; /* Or NULL. */
    twite_device_info device_info;
    tw_output_file output;
    tw_metering *metering;
    bool metered; /* There is a total to read. */
    tw_load load;

    twite_roofline *roofline;
    twite_roofline_info roofs;
    tw_sustained_peak sustained[2]; /* In float and in double, if `metered`. */
    size_t point_count;
    tw_roofline_mark points[TW_WORKLOADS + TW_MOST_USER_POINTS];

    double start, last_report;
    size_t steps, steps_done; /* Those after the roofs. */
} tw_survey;

/* A simulation counts its own clock's cycles, so no load can change its figures. */
static inline bool tw_survey_is_simulated(const tw_survey *survey) {
    return survey->device_info.simulated_hz > 0;
}

/* Opens the device, the output and the meter. `steps` is the number of calls of tw_survey_step() to
 * come. The survey must stay in place, and be closed on failure too. */
twite_status tw_survey_open(tw_survey *survey, const tw_survey_request *request, size_t steps,
                            tw_notes *notes);
void tw_survey_close(tw_survey *survey);

/* Measures the CPU's roofs and, with a meter, its sustained peaks. */
twite_status tw_survey_measure_roofs(tw_survey *survey, size_t threads);

/* Follows any other measurement of `roofline`, which ended with `status`. */
twite_status tw_survey_take_roofs(tw_survey *survey, twite_status status);

/* Shows how far the roofs are. False after an interrupt. */
bool tw_survey_roof_progress(tw_survey *survey, double share);

/* Shows that the next measurement starts. False after an interrupt. */
bool tw_survey_step(tw_survey *survey, const char *activity);

/* Puts a kernel on the roofline. `name` must last. */
twite_status tw_survey_add_point(tw_survey *survey, const char *name, bool is_ours,
                                 const twite_roofline_point *point);
twite_status tw_survey_add_workload(tw_survey *survey, const tw_workload *workload,
                                    const tw_throughput *throughput);

#endif
