/* The options and the summary that `spectrum` and `channelize` share. */
#ifndef TW_CLI_FRAMING_H
#define TW_CLI_FRAMING_H

#include "cli/console.h"
#include "cli/options.h"
#include "jobs/framing.h"

/* Their target is a tw_framing_request. */
extern const tw_option tw_transform_options[];
extern const tw_option tw_framing_file_options[];

tw_framing_request tw_framing_defaults(tw_console *console);

/* Takes over the command's `own` fields, as tw_json_object() does. */
json_t *tw_framing_as_json(const tw_framing_request *request, const tw_framing_result *result,
                           const tw_json_field *own);

void tw_framing_print(FILE *stream, const tw_framing_request *request,
                      const tw_framing_result *result);

#endif
