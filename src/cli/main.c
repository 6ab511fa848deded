#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "core/error.h"
#include "core/integer.h"
#include "formats/interrupt.h"

static const struct {
    const char *name;
    tw_command *run;
    const char *summary;
} commands[] = {
    {"spectrum", tw_spectrum_command, "turn a recording into power spectra"},
    {"channelize", tw_channelize_command,
     "turn a recording into the complex spectra of its frames"},
    {"info", tw_info_command, "show what a recording holds"},
    {"synth", tw_synth_command, "make a test recording of noise, tones and chirps"},
    {"fft", tw_fft_command, "Fourier-transform the last axis of a numpy array"},
    {"image", tw_image_command, "filter an image, or find its edges or corners"},
    {"energy", tw_energy_command, "measure the joules of a command, or of a meter's log"},
    {"bench", tw_bench_command, "time the kernels on this machine, and write a report"},
    {"roofline", tw_roofline_command, "measure this machine's peak arithmetic and bandwidth"},
};

static void print_help(void) {
    puts("Usage: twite COMMAND [OPTION]...\n\nReal-time, low-energy signal "
         "processing.\n\nCommands:");
    for (size_t i = 0; i < TW_COUNT(commands); i++)
        printf("  %-12s%s\n", commands[i].name, commands[i].summary);
    puts("\n'twite COMMAND --help' lists a command's options; 'twite --version' shows the "
         "version.\n\n"
         "Examples:\n"
         "  twite synth -o test.dada --duration 100ms --tone 123M:2\n"
         "  twite spectrum test.dada -o test.npy --channels 262144 --plot test.png\n"
         "  twite channelize test.dada -o channels.dada --channels 262144 --arith q15\n"
         "  twite fft signal.npy -o spectrum.npy\n"
         "  twite image photo.jpg edges.png gaussian canny");
}

static twite_status dispatch(int argc, char **argv, tw_console *console) {
    if (argc < 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "no command given; see 'twite --help'");
    for (size_t i = 0; i < TW_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1, console);
        if (argc == 3 && strcmp(argv[1], "help") == 0 && strcmp(argv[2], commands[i].name) == 0)
            return commands[i].run(2, (char *[]){argv[2], "--help", NULL}, console);
    }
    if (tw_find_word((const char *const[]){"--help", "-h", "help", NULL}, argv[1]) >= 0)
        print_help();
    else if (strcmp(argv[1], "--version") == 0)
        printf("twite %s\n", twite_version());
    else
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: unknown command; see 'twite --help'", argv[1]);
    return TWITE_OK;
}

/* An output must not get the number of a closed standard stream, and with it our messages. */
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            return;
    }
}

int main(int argc, char **argv) {
    static tw_console console;
    fill_closed_streams();
    tw_interrupt_catch();
    int exit_status = tw_console_end(&console, dispatch(argc, argv, &console));
    tw_interrupt_end();
    return exit_status;
}
