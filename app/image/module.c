/* `twite image` as a module. The libraries of its formats take twice as long to load as all the
 * others. It has its own copy of everything, so it also catches signals and reports its failure. */
#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/options.h"

TWITE_API int twite_image_module(int argc, char **argv);

int twite_image_module(int argc, char **argv) {
    static tw_console console;
    tw_interrupt_catch();
    twite_status status = tw_image_command(argc, argv, &console);
    int exit_status = tw_console_end(&console, status == TW_ANSWERED ? TWITE_OK : status);
    tw_interrupt_end();
    return exit_status;
}
