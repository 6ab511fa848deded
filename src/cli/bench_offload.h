/* Runs and prints `twite bench offload`. */
#ifndef TW_CLI_BENCH_OFFLOAD_H
#define TW_CLI_BENCH_OFFLOAD_H

#include "cli/console.h"
#include "jobs/bench/offload.h"

twite_status tw_bench_offload(const tw_offload_bench *request, bool json, tw_console *console);

#endif
