/* The commands. Each parses its arguments, of which argv[0] is its name, runs a job and prints. */
#ifndef TW_APP_CLI_COMMANDS_H
#define TW_APP_CLI_COMMANDS_H

#include "app/cli/console.h"
#include "twite/core.h"

typedef twite_status tw_command(int argc, char **argv, tw_console *console);

tw_command tw_spectrum_command, tw_channelize_command, tw_fold_command, tw_plot_command,
    tw_calibrate_command, tw_info_command, tw_synth_command, tw_send_command, tw_fft_command,
    tw_image_command, tw_roofline_command, tw_bench_command, tw_energy_command, tw_devices_command;

#endif
