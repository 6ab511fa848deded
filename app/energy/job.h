/* The energy of a command or of a meter's log, with its report and perhaps a plot. */
#ifndef TW_APP_ENERGY_JOB_H
#define TW_APP_ENERGY_JOB_H

#include <stdio.h>

#include "app/energy/integral.h"
#include "app/energy/log/reader.h"
#include "app/energy/metering.h"
#include "app/energy/subject.h"
#include "app/report/canvas.h"
#include "io/text/json.h"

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

/* The caller sets the first two fields, and zeros the rest. It must be freed even on failure. */
typedef struct tw_energy_job {
    const tw_energy_request *request;
    tw_notes *notes;
    tw_energy_use total;
    double idle_seconds; /* As measured; NaN if there were none. */
    const tw_domain_use *domains;
    size_t domain_count;
    const char *governor; /* Or NULL. */
    tw_subject subject;
    tw_metering *metering; /* NULL with a log. */
    tw_log log;
    tw_domain_use log_domain;
    tw_integral integral;
    tw_power_trace *trace; /* NULL without a plot. */
    double trace_zero;     /* The trace's time at the axis's 0. */
    double trace_run_from; /* The trace before this time is idle. */
    tw_claims claims;
    tw_figure_format plot_format;
    tw_output_file plot;
    tw_output_file output; /* Is opened, for the caller to write the report. */
} tw_energy_job;

/* Files are opened first, so that no long run is lost to a wrong name. */
twite_status tw_energy_run(tw_energy_job *job);
void tw_energy_free(tw_energy_job *job);

/* The part of a run that reads an open log. Once a command has started, a fault in the log costs
 * only a note. */
twite_status tw_energy_from_log(tw_energy_job *job);

/* The part of a run that draws the trace. It commits the plot's file. */
twite_status tw_draw_power_figure(tw_energy_job *job);

/* These report on a finished job. */
json_object *tw_energy_report_as_json(const tw_energy_job *job);
void tw_print_energy_report(FILE *stream, const tw_energy_job *job);

#endif
