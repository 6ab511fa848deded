#include <stdlib.h>

#include "app/cli/commands.h"
#include "app/cli/interrupt.h"
#include "app/cli/program.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/module.h"

static twite_status run_image_module(int argc, char **argv, tw_console *console) {
    (void)console;
    tw_interrupt_release(); /* The module would not hear of a signal that is caught here. */
    tw_interrupt_end();
    int (*entry)(int argc, char **argv) = NULL;
    TW_TRY(tw_load_module("image", "all", "twite_image_module", (void **)&entry));
    if (entry)
        exit(entry(argc, argv));
    return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "libtwite-image.so is not Twite's; build it again");
}

static const tw_named_command commands[] = {
    {"spectrum", tw_spectrum_command, "turn a recording into power spectra"},
    {"channelize", tw_channelize_command,
     "turn a recording into the complex spectra of its frames"},
    {"fold", tw_fold_command, "fold a pulsar into its profile"},
    {"plot", tw_plot_command, "draw a file of spectra, so that weak signals show"},
    {"calibrate", tw_calibrate_command, "give a line's (ON - OFF) / OFF, and its velocity"},
    {"info", tw_info_command, "show what a recording or a file of spectra holds"},
    {"synth", tw_synth_command, "make a test recording of noise, tones or a pulsar"},
    {"send", tw_send_command, "play a recording or a test signal as UDP packets"},
    {"fft", tw_fft_command, "Fourier-transform the last axis of a numpy array"},
    {"image", run_image_module, "filter an image, or find its edges or corners"},
    {"energy", tw_energy_command, "measure the joules of a command, or of a meter's log"},
    {"bench", tw_bench_command, "time the kernels on this machine, and write a report"},
    {"roofline", tw_roofline_command, "measure this machine's peak arithmetic and bandwidth"},
    {"devices", tw_devices_command, "list what --device can name, such as GPUs"},
};

static const tw_program program = {
    "twite",
    "twite COMMAND [OPTION]...",
    "Real-time FFTs, radio spectrometry and image kernels.",
    commands,
    TW_COUNT(commands),
    "  twite synth -o test.dada --duration 100ms --tone 123M:2\n"
    "  twite spectrum test.dada -o test.npy --channels 262144 --plot test.png\n"
    "  twite channelize test.dada -o channels.dada --channels 262144 --arith q15\n"
    "  twite fft signal.npy -o spectrum.npy\n"
    "  twite image photo.jpg edges.png gaussian canny"};

int main(int argc, char **argv) {
    static tw_console console;
    tw_fill_closed_streams();
    tw_interrupt_catch();
    int exit_status = tw_console_end(&console, tw_program_run(&program, argc, argv, &console));
    tw_interrupt_end();
    return exit_status;
}
