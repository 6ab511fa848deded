/* The options that say how to read a recording, which `spectrum`, `channelize` and `info` share. */
#ifndef TW_APP_RADIO_READING_H
#define TW_APP_RADIO_READING_H

#include "app/cli/options.h"
#include "io/read/reader.h"

/* Their target is a tw_reader_request. */
extern const tw_option tw_reading_options[];

static inline tw_operands tw_reading_operands(tw_reader_request *request) {
    return (tw_operands){&request->paths, &request->path_count};
}

tw_value_parser tw_parse_order; /* tw_order */

#endif
