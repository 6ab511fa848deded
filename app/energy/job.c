#include "app/energy/job.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"

/* Twice as often as the meters are polled, so that the trace gets every reading. */
enum { TRACE_MILLISECONDS = 50 };

static twite_status open_files(tw_energy_job *job) {
    const tw_energy_request *request = job->request;
    tw_output_rules rules = {request->force, &job->claims};
    if (request->plot)
        TW_TRY(tw_figure_format_for(request->plot, &job->plot_format));
    if (request->log) {
        TW_TRY(tw_log_open(&job->log, request->log, &request->hints));
        TW_TRY(tw_claims_add(&job->claims, &job->log.file.identity, false));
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

static twite_status use_meters(tw_energy_job *job) {
    const tw_energy_request *request = job->request;
    tw_metering_request metering = request->metering;
    metering.trace = job->trace;
    if (!request->command)
        metering.idle_seconds = 0;
    TW_TRY(tw_metering_open(&metering, &job->metering, job->notes));
    job->domain_count = tw_metering_domains(job->metering, &job->domains);
    job->governor = tw_metering_governor(job->metering);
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

twite_status tw_energy_run(tw_energy_job *job) {
    job->total = tw_energy_use_of(NAN, NAN, NAN);
    job->idle_seconds = NAN;
    TW_TRY(open_files(job));
    TW_TRY(job->request->log ? tw_energy_from_log(job) : use_meters(job));
    if (job->trace && job->trace->series > 0)
        return tw_draw_power_figure(job);
    if (job->trace)
        tw_note(job->notes, "%s is not written: there are no readings to draw", job->request->plot);
    return TWITE_OK;
}

void tw_energy_free(tw_energy_job *job) {
    tw_output_close(&job->plot);
    tw_output_close(&job->output);
    tw_claims_free(&job->claims);
    tw_log_close(&job->log);
    tw_metering_close(job->metering);
    free(job->trace);
}
