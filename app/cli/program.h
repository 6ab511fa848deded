/* A program that is a list of commands. */
#ifndef TW_APP_CLI_PROGRAM_H
#define TW_APP_CLI_PROGRAM_H

#include "app/cli/commands.h"

typedef struct tw_named_command {
    const char *name;
    tw_command *run;
    const char *summary;
} tw_named_command;

typedef struct tw_program {
    const char *name, *synopsis, *description;
    const tw_named_command *commands;
    size_t count;
    const char *examples;
} tw_program;

/* Comes first: an output must not get the number of a closed standard stream, and with it our
 * messages. */
void tw_fill_closed_streams(void);

twite_status tw_program_run(const tw_program *program, int argc, char **argv, tw_console *console);

#endif
