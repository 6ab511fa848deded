/* Everything that the commands say: results, notes, progress and errors. */
#ifndef TW_APP_CLI_CONSOLE_H
#define TW_APP_CLI_CONSOLE_H

#include <stdio.h>

#include "app/cli/progress.h"
#include "app/report/table.h"
#include "io/read/facts.h"
#include "io/text/number.h"
#include "twite/core.h"

/* All zeros is a fresh console. */
typedef struct tw_console {
    /* They wait, so that a job that fails at once says only why. */
    tw_notes notes;
    size_t notes_shown;
    bool json; /* --json was given. */
    bool bar_shown;
    bool data_on_stdout;
    bool no_bar; /* The next command of a pipeline draws its own. */
    bool counts_pixels;
} tw_console;

/* Draws a progress bar, if standard error is a terminal. */
tw_observer tw_console_observer(tw_console *console);

/* Shows the notes, and returns the stream for results. */
FILE *tw_console_results(tw_console *console);

/* Takes over `object`, which may be NULL. */
twite_status tw_console_json(tw_console *console, json_object *object);

/* Turns the options that the library names, as `arith=f32`, into flags, as --arith f32. */
tw_speller tw_spell_flags;

/* Prints one line, made safe for a terminal. */
void tw_print_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* After a blank line. A table without rows gives nothing. */
void tw_print_table(FILE *stream, const tw_table *table);

/* Prints the error, if any, and returns the exit status. */
int tw_console_end(tw_console *console, twite_status status);

#endif
