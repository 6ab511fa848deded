/* Runs and prints `twite bench mpi`. */
#ifndef TW_APP_BENCH_MPI_COMMAND_H
#define TW_APP_BENCH_MPI_COMMAND_H

#include "app/bench/ranks/bench.h"
#include "app/cli/console.h"

/* With 0 ranks, it takes the default. */
twite_status tw_bench_mpi(const tw_mpi_bench *given, tw_console *console);

#endif
