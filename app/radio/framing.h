/* The options and the summary that `spectrum`, `channelize` and `fold` share. */
#ifndef TW_APP_RADIO_FRAMING_H
#define TW_APP_RADIO_FRAMING_H

#include "app/cli/console.h"
#include "app/radio/job.h"

/* Their target is a tw_radio_request, whose main output they set. */
extern const tw_option tw_transform_options[];

tw_value_parser tw_parse_channels; /* size_t */
tw_value_parser tw_parse_kurtosis; /* double */
tw_value_parser tw_parse_products; /* twite_output_options */

tw_radio_request tw_framing_defaults(tw_console *console, twite_value_kind kind);

/* Opens the job and runs it to the end, on ranks unless those are 0. */
twite_status tw_radio_job_run(tw_radio_job *job, tw_radio_request *request, size_t ranks,
                              tw_notes *notes);

/* What a command adds to the summary of a file. */
typedef struct tw_file_summary {
    json_object *(*as_json)(const void *context, const twite_result *file);
    void (*print)(const void *context, const twite_result *file, FILE *stream); /* Or NULL. */
    const void *context;
    json_object *more; /* Keys for the whole run, which a summary in JSON takes over; or NULL. */
} tw_file_summary;

twite_status tw_framing_summarise(tw_console *console, const tw_radio_job *job,
                                  const tw_file_summary *own);

#endif
