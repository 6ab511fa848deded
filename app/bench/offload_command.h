/* Runs and prints `twite bench offload`. */
#ifndef TW_APP_BENCH_OFFLOAD_COMMAND_H
#define TW_APP_BENCH_OFFLOAD_COMMAND_H

#include "app/bench/offload.h"
#include "app/cli/console.h"

twite_status tw_bench_offload(const tw_offload_bench *request, tw_console *console);

#endif
