/* Options and values that several commands take. */
#ifndef TW_APP_CLI_VALUES_H
#define TW_APP_CLI_VALUES_H

#include <stdint.h>

#include "app/cli/options.h"

/* Describe a recording. Their target is a tw_recording, in which they also note their origin. */
extern const tw_option tw_recording_options[];
#define TW_INPUT_OPTIONS_TITLE "For raw samples, or in place of a header's values"

tw_value_parser tw_parse_duration; /* double, above 0 */
tw_value_parser tw_parse_bits;     /* size_t, 8 or 32 */
tw_value_parser tw_parse_gain;     /* double */
tw_value_parser tw_parse_threads;  /* size_t, from 1 */

/* For value parsers: these fail with the words that tw_value_parser asks for. */
twite_status tw_parse_in_range(const char *text, uint64_t lowest, uint64_t highest,
                               uint64_t *value);
twite_status tw_parse_choice(const char *text, const char *const *words, int *choice);

#endif
