/* Options that are given as text, by a command line or as settings. */
#ifndef TW_IO_TEXT_OPTION_H
#define TW_IO_TEXT_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "twite/core.h"

/* Stores the value of `text` in `field`. On failure, the message says what a right value is, in
 * words that follow "is not". */
typedef twite_status tw_value_parser(const char *text, void *field);

typedef struct tw_option {
    const char *name;  /* NULL ends a table. */
    const char *value; /* Its name in the help; NULL for an option that takes none. */
    tw_value_parser *parse;
    size_t offset; /* Of its field in the group's target. */
    const char *help;
    char letter; /* Or 0. */
} tw_option;

tw_value_parser tw_parse_switch;        /* bool */
tw_value_parser tw_parse_text;          /* const char * */
tw_value_parser tw_parse_duration;      /* double, above 0 */
tw_value_parser tw_parse_long_duration; /* The same, where 10m might be meant as minutes. */

/* For value parsers: these fail with the words that tw_value_parser asks for. */
twite_status tw_parse_in_range(const char *text, uint64_t lowest, uint64_t highest,
                               uint64_t *value);
twite_status tw_parse_size(const char *text, size_t lowest, size_t highest, size_t *value);
twite_status tw_parse_choice(const char *text, const char *const *words, int *choice);

#endif
