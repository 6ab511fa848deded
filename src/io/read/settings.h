/* The options that say how to read a recording. The command's flags and the library's settings are
 * both these. */
#ifndef TW_IO_READ_SETTINGS_H
#define TW_IO_READ_SETTINGS_H

#include "io/read/reader.h"
#include "io/text/option.h"

/* Their target is a tw_reader_request. */
extern const tw_option tw_reading_options[];

/* Their target is a tw_recording, in which they also note their origin. */
extern const tw_option tw_recording_options[];

/* By a name with _ or -, in those tables or that of live sources, or NULL. `*field` is its place in
 * the request. */
const tw_option *tw_find_setting(const char *name, tw_reader_request *request, void **field);

tw_value_parser tw_parse_skip;  /* double, from 0 */
tw_value_parser tw_parse_order; /* twite_order */

#endif
