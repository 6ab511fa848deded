#include "app/radio/job.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "app/radio/mapped_window.h"

twite_status tw_check_before_waiting(const tw_radio_request *request, const char *path) {
    if (!path || !tw_is_live(request->input.paths[0]) || tw_output_is_direct(path))
        return TWITE_OK;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(tw_base_name(path) - path), path);
    if (access(folder, W_OK) != 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot create: %s", path, strerror(errno));
    return tw_output_check_replaceable(path, (tw_output_rules){.force = request->force});
}

twite_status tw_radio_job_open(tw_radio_job *job, const tw_radio_request *request,
                               tw_notes *notes) {
    /* Before the input is opened, which may wait for a pipe or for packets. */
    bool is_live = tw_is_live(request->input.paths[0]);
    for (size_t i = 0; i < request->output_count; i++) {
        const twite_output_options *output = &request->outputs[i];
        TW_TRY(tw_check_output(output));
        if (request->rotate > 0)
            TW_TRY(tw_check_rotation(output, i == 0));
        TW_TRY(tw_check_before_waiting(request, output->output));
        TW_TRY(tw_check_before_waiting(request, output->mask));
    }
    if (is_live && request->observer.report)
        request->observer.report(request->observer.context,
                                 &(tw_progress){.activity = "waiting for the first samples"});
    double started = tw_clock();
    twite_run_options options = {sizeof options, request->threads, request->device, request->force,
                                 request->rotate};
    TW_TRY(tw_reader_open(&job->reader, &request->input, notes));
    TW_TRY(tw_run_create(&job->reader, NULL, &options, &job->run));
    job->run->started = is_live ? job->run->started : started;
    job->run->map = tw_with_mapped_window;
    for (size_t i = 0; i < request->output_count; i++)
        TW_TRY(tw_run_add(job->run, &request->outputs[i]));
    return TWITE_OK;
}

twite_status tw_radio_job_drive(tw_radio_job *job, tw_observer observer) {
    for (int ended = 0; !ended;) {
        twite_run_info info = {.size = sizeof info};
        TW_TRY(twite_run_advance(job->run, 0, &ended));
        TW_TRY(twite_run_describe(job->run, &info));
        uint64_t total = job->reader.steps == TWITE_UNKNOWN_STEPS ? 0 : job->reader.steps;
        if (!ended && observer.report && info.seconds >= TW_PROGRESS_SECONDS)
            observer.report(observer.context, &(tw_progress){info.steps, total, info.seconds,
                                                             .rate = job->reader.recording.rate});
    }
    return TWITE_OK;
}

void tw_radio_job_close(tw_radio_job *job) {
    twite_run_destroy(job->run);
    tw_reader_close(&job->reader);
}
