/* GNU-style options from tables, which also give --help. */
#ifndef TW_APP_CLI_OPTIONS_H
#define TW_APP_CLI_OPTIONS_H

#include "io/text/option.h"

typedef struct tw_option_group {
    const char *title; /* NULL ends a list; an empty one goes on with the group before. */
    const tw_option *options;
    void *target;
} tw_option_group;

typedef struct tw_operands {
    const char *const **list;
    size_t *count;
} tw_operands;

typedef struct tw_usage {
    const char *command;
    const char *synopsis, *description, *examples;
    const char **input; /* Receives the one operand; NULL for a command that takes none. */
    const tw_option_group *groups;
    /* In place of `input`, for a command that takes one or more. They are moved to the start of
     * argv. */
    tw_operands inputs;
} tw_usage;

/* --help or --version was printed. A command returns this as it does a failure, and exits with 0.
 */
#define TW_ANSWERED ((twite_status)-1)

/* argv[0] is the command's name. Every command takes --json, which sets `*json`. */
twite_status tw_parse_options(const tw_usage *usage, int argc, char **argv, bool *json);

#endif
