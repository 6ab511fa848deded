/* twite-mpi. Every rank runs the command, and rank 0 alone speaks and has an exit status. */
#include "app/cli/interrupt.h"
#include "app/cli/program.h"
#include "app/ranks/cluster.h"
#include "app/ranks/launch.h"
#include "core/integer.h"

static const tw_named_command commands[] = {
    {"spectrum", tw_spectrum_command, "turn a recording into power spectra, split by time"},
    {"fold", tw_fold_command, "fold a pulsar into its profile, split by time"},
    {"image", tw_image_command, "filter an image, or find its edges or corners, in tiles"},
};

static const tw_program program = {
    "twite-mpi",
    "mpirun -n N twite-mpi COMMAND [OPTION]...",
    "Runs these commands of twite on a cluster, with the same results, and all their\n"
    "options but --device. Every rank must see the input, and rank 0 writes.",
    commands,
    TW_COUNT(commands),
    "  mpirun -n 16 twite-mpi spectrum obs.dada -o obs.fil --channels 262144 --tsamp 1\n"
    "  mpirun -n 16 twite-mpi image mosaic.fits edges.tiff gaussian:sigma=2 canny"};

int main(int argc, char **argv) {
    static tw_console console;
    tw_fill_closed_streams();
    tw_cluster_start(&argc, &argv);
    tw_interrupt_catch();
    bool leads = tw_process_leads();
    if (!leads && !freopen("/dev/null", "w", stdout))
        return 1;
    twite_status status = tw_program_run(&program, argc, argv, &console);
    int exit_status = leads ? tw_console_end(&console, status) : 0;
    tw_cluster_end(status);
    tw_interrupt_end();
    return exit_status;
}
