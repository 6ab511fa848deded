/* What an energy job is asked for and what it holds, whichever meter it reads. */
#ifndef TW_APP_ENERGY_STATE_H
#define TW_APP_ENERGY_STATE_H

#include "app/energy/integral.h"
#include "app/energy/log/reader.h"
#include "app/energy/metering.h"
#include "app/energy/subject.h"
#include "app/report/canvas.h"
#include "io/file/output_file.h"

/* The one domain of a log. */
#define TW_LOG_DOMAIN "log"

/* With neither a command nor a log, the meters are only found. */
typedef struct tw_energy_request {
    tw_metering_request metering;
    char *const *command; /* Ends with NULL; or NULL. */
    const char *log;      /* Read in place of the machine's meters; or NULL. */
    tw_log_hints hints;
    double from, to;           /* Infinite where they are not given. */
    const char *plot, *output; /* Or NULL. */
    bool force;
} tw_energy_request;

/* Starts as zeros, and must be freed even on failure. */
typedef struct tw_energy_job {
    tw_energy_use total;
    double idle_seconds; /* As measured; NaN if there were none. */
    tw_subject subject;
    tw_metering *metering; /* NULL with a log. */
    tw_log log;
    tw_integral integral;
    tw_power_trace *trace; /* NULL without a plot. */
    double trace_zero, trace_run_from;
    tw_claims claims;
    tw_figure_format plot_format;
    tw_output_file plot;
    tw_output_file output; /* Is opened, for the caller to write the report. */
} tw_energy_job;

#endif
