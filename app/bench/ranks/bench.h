/* Times threaded MPI: its messages, and their share of the rank programs. */
#ifndef TW_APP_BENCH_RANKS_BENCH_H
#define TW_APP_BENCH_RANKS_BENCH_H

#include "app/cli/progress.h"
#include "io/text/text.h"
#include "twite/core.h"

typedef struct tw_mpi_bench {
    size_t ranks;   /* For the kernels. */
    double seconds; /* For the messages, and as much again for the kernels. */
    tw_observer observer;
} tw_mpi_bench;

/* A message takes latency + segments x segment_seconds + bytes / bandwidth. */
typedef struct tw_message_model {
    double latency, segment_seconds, bandwidth;
    double worst_misfit; /* As a share of the time that was measured. */
} tw_message_model;

/* Of two ranks that exchange data which each has just changed. */
typedef struct tw_message_models {
    tw_message_model segmented; /* MPI_Sendrecv_replace through the buffers. */
    tw_message_model swapped;   /* The same, as it runs by default. */
    tw_message_model direct;    /* MPI_Sendrecv, as the rank programs use it. */
} tw_message_models;

twite_status tw_time_messages(const tw_mpi_bench *request, tw_message_models *models);

typedef struct tw_kernel_share {
    const char *name, *title;
    double alone_seconds, seconds; /* On one rank, and on all. */
    double share; /* Of the ranks' time that they spend communicating or waiting. */
    /* The most that any rank sends in one run. */
    uint64_t messages, bytes, collectives;
} tw_kernel_share;

enum { TW_RANK_KERNELS = 7 };

twite_status tw_time_rank_kernels(const tw_mpi_bench *request,
                                  tw_kernel_share kernels[TW_RANK_KERNELS]);

#endif
