#include "app/cli/program.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "app/cli/options.h"
#include "core/error.h"

void tw_fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            return;
    }
}

static void print_help(const tw_program *program) {
    printf("Usage: %s\n\n%s\n\nCommands:\n", program->synopsis, program->description);
    for (size_t i = 0; i < program->count; i++)
        printf("  %-12s%s\n", program->commands[i].name, program->commands[i].summary);
    printf("\n'%s COMMAND --help' lists a command's options.\n'%s --version' shows the "
           "version.\n\nExamples:\n%s\n",
           program->name, program->name, program->examples);
}

twite_status tw_program_run(const tw_program *program, int argc, char **argv, tw_console *console) {
    if (argc < 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "no command given; see '%s --help'", program->name);
    for (size_t i = 0; i < program->count; i++) {
        const tw_named_command *command = &program->commands[i];
        bool helps = argc == 3 && strcmp(argv[1], "help") == 0;
        if (strcmp(argv[1 + helps], command->name) != 0)
            continue;
        twite_status status =
            command->run(argc - 1, helps ? (char *[]){argv[2], "--help", NULL} : argv + 1, console);
        return status == TW_ANSWERED ? TWITE_OK : status;
    }
    if (tw_find_word((const char *const[]){"--help", "-h", "help", NULL}, argv[1]) >= 0)
        print_help(program);
    else if (strcmp(argv[1], "--version") == 0)
        printf("twite %s\n", twite_version());
    else
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: unknown command; see '%s --help'", argv[1],
                       program->name);
    return TWITE_OK;
}
