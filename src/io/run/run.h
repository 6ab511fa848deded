/* A run: one reader, and its outputs. twite/io.h has the calls that drive it. */
#ifndef TW_IO_RUN_RUN_H
#define TW_IO_RUN_RUN_H

#include "core/watch.h"
#include "io/run/feed.h"
#include "io/run/output.h"

/* Does the work of tw_feed_advance() in another way, as ranks do. */
typedef struct tw_feeder {
    twite_status (*advance)(void *context, tw_feed *feed);
    void *context;
} tw_feeder;

struct twite_run {
    tw_run_context context;
    const tw_watch *watch; /* Or NULL. */
    const char *device_name;
    twite_device_info device;
    tw_arena arena;
    tw_output *outputs[TWITE_RUN_MAX_OUTPUTS];
    twite_engine *engines[TWITE_RUN_MAX_OUTPUTS];
    tw_coarse_cut cuts[TWITE_RUN_MAX_OUTPUTS];
    tw_feed feed;
    tw_window_mapper *map; /* The caller may set it, */
    tw_feeder feeder;      /* and this. */
    bool *exists;          /* Or NULL. It is cleared when the run is destroyed. */
    bool is_planned, is_in_tuning, has_ended;
    double started;
    double data_seconds; /* Of the tunings that have ended. */
};

/* The reader is open, and must outlive the run. */
twite_status tw_run_create(tw_reader *reader, const tw_watch *watch,
                           const twite_run_options *options, twite_run **created);

/* Makes the engines, and opens no file. The first advance does it otherwise. */
twite_status tw_run_plan(twite_run *run);

/* As twite_run_add(), with options that have been checked and that outlive the run. */
twite_status tw_run_add(twite_run *run, const twite_output_options *options);

#endif
