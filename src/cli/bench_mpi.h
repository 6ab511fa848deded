/* Runs and prints `twite bench mpi`. */
#ifndef TW_CLI_BENCH_MPI_H
#define TW_CLI_BENCH_MPI_H

#include "cli/console.h"
#include "ranks/bench/bench.h"

/* With 0 ranks, it takes the default. */
twite_status tw_bench_mpi(const tw_mpi_bench *given, bool json, tw_console *console);

#endif
