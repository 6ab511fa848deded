#include "app/energy/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/energy/figure.h"
#include "app/energy/log_job.h"
#include "core/error.h"

/* Twice as often as the meters are polled, so that the trace gets every reading. */
enum { TRACE_MILLISECONDS = 50 };

static twite_status open_files(tw_energy_job *job, const tw_energy_request *request) {
    tw_output_rules rules = {request->force, &job->claims};
    if (request->plot)
        TW_TRY(tw_figure_format_for(request->plot, &job->plot_format));
    if (request->log) {
        TW_TRY(tw_log_open(&job->log, request->log, &request->hints));
        TW_TRY(tw_claims_add(&job->claims, &job->log.lines.file.identity, false));
    }
    if (request->output)
        TW_TRY(tw_output_open(&job->output, request->output, rules));
    if (!request->plot)
        return TWITE_OK;
    job->trace = calloc(1, sizeof *job->trace);
    if (!job->trace)
        return TW_OUT_OF_MEMORY();
    return tw_output_open(&job->plot, request->plot, rules);
}

static twite_status use_meters(tw_energy_job *job, const tw_energy_request *request,
                               tw_notes *notes) {
    tw_metering_request metering = request->metering;
    metering.trace = job->trace;
    if (!request->command)
        metering.idle_seconds = 0;
    TW_TRY(tw_metering_open(&metering, &job->metering, notes));
    if (!request->command)
        return TWITE_OK;
    TW_TRY(tw_metering_begin(job->metering));
    job->trace_zero = tw_metering_extend_trace(job->metering);
    job->trace_run_from = metering.idle_seconds > 0 ? job->trace_zero : -INFINITY;
    TW_TRY(tw_subject_start(&job->subject, request->command));
    while (tw_subject_wait(&job->subject, -1, job->trace ? TRACE_MILLISECONDS : -1))
        tw_metering_extend_trace(job->metering);
    TW_TRY(tw_metering_end(job->metering, &job->total));
    if (!isnan(job->total.idle_watts))
        job->idle_seconds = metering.idle_seconds;
    return TWITE_OK;
}

static twite_status draw(tw_energy_job *job, const tw_energy_request *request, tw_notes *notes) {
    if (job->trace->series == 0) {
        tw_note(notes, "%s is not written: there are no readings to draw", request->plot);
        return TWITE_OK;
    }
    char title[TW_NOTE_BYTES] = "";
    if (!request->command)
        snprintf(title, sizeof title, "%s", tw_base_name(job->log.lines.file.name));
    for (char *const *word = request->command; word && *word; word++)
        snprintf(title + strlen(title), sizeof title - strlen(title), "%s ", *word);
    const tw_energy_use *total = &job->total;
    const char *governor = job->metering ? tw_metering_governor(job->metering) : NULL;
    char mean[96] = "No total";
    char idle[96] = "";
    char subtitle[TW_NOTE_BYTES];
    if (!isnan(total->joules))
        snprintf(mean, sizeof mean, "%.6g J in %.6g s, a mean of %.4g W", total->joules,
                 total->joules / total->watts, total->watts);
    if (!isnan(total->dynamic_joules))
        snprintf(idle, sizeof idle, "; %.6g J above the idle power of %.4g W",
                 total->dynamic_joules, total->idle_watts);
    snprintf(subtitle, sizeof subtitle, "%s%s%s%s", mean, idle, governor ? "; governor " : "",
             governor ? governor : "");
    tw_power_figure figure = {
        job->trace, title, subtitle, job->trace_zero, job->trace_run_from, total->idle_watts};
    return tw_draw_power_figure(&job->plot, job->plot_format, &figure);
}

twite_status tw_energy_run(tw_energy_job *job, const tw_energy_request *request, tw_notes *notes) {
    job->total = tw_energy_use_of(NAN, NAN, NAN);
    job->idle_seconds = NAN;
    TW_TRY(open_files(job, request));
    TW_TRY(request->log ? tw_energy_from_log(job, request, notes)
                        : use_meters(job, request, notes));
    return request->plot ? draw(job, request, notes) : TWITE_OK;
}

void tw_energy_free(tw_energy_job *job) {
    tw_output_close(&job->plot);
    tw_output_close(&job->output);
    tw_claims_free(&job->claims);
    tw_log_close(&job->log);
    tw_metering_close(job->metering);
    free(job->trace);
}
