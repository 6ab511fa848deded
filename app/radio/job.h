/* A recording through a run, as `spectrum` and `channelize` take it. */
#ifndef TW_APP_RADIO_JOB_H
#define TW_APP_RADIO_JOB_H

#include "app/cli/options.h"
#include "app/cli/progress.h"
#include "io/read/settings.h"
#include "io/run/run.h"

#define TW_INPUT_OPTIONS_TITLE "For raw samples, or in place of a header's values"

#define TW_LIVE_OPTIONS_TITLE                                                                      \
    "Live input, from udp://ADDRESS:PORT, rtltcp://HOST[:PORT] or soapy://ARGS"

static inline tw_operands tw_reading_operands(tw_reader_request *request) {
    return (tw_operands){&request->paths, &request->path_count};
}

typedef struct tw_radio_request {
    tw_reader_request input;
    twite_output_options outputs[TWITE_RUN_MAX_OUTPUTS]; /* The first is the main one. */
    size_t output_count;
    size_t threads; /* 0 for the default. */
    const char *device;
    bool force;
    double rotate;
    tw_observer observer; /* Or all zeros. */
} tw_radio_request;

/* All zeros can be closed. It must stay in place. */
typedef struct tw_radio_job {
    tw_reader reader;
    twite_run *run;
    size_t ranks; /* 0 without them. */
} tw_radio_job;

/* Refuses a file that cannot be written, if the input is live. Its first packets may be hours away.
 * `path` may be NULL. */
twite_status tw_check_before_waiting(const tw_radio_request *request, const char *path);

/* Opens the input, and makes the run. The request must outlive the job. */
twite_status tw_radio_job_open(tw_radio_job *job, const tw_radio_request *request, tw_notes *notes);

/* Runs to the end. An interrupt ends the input early, and is no failure if there is a spectrum by
 * then. */
twite_status tw_radio_job_drive(tw_radio_job *job, tw_observer observer);

void tw_radio_job_close(tw_radio_job *job);

#endif
