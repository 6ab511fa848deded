/* Runs the chains of a plan over rows, in bands that threads share. */
#ifndef TW_IMAGE_RUNNER_H
#define TW_IMAGE_RUNNER_H

#include "image/plan.h"

typedef struct tw_runner {
    const tw_image_plan *plan;
    size_t threads;
    tw_scratch team; /* The buffer of each thread is its memory. */
    size_t progress_offset, source_offset, result_offset;
    char *seams;    /* In place: copies of the source's rows on both sides of each band's start. */
    uint64_t image; /* Counts them, so that no thread goes on from its place in an earlier one. */
} tw_runner;

/* Makes the threads and their memory, once the plan has all its stages. On failure too, call
 * tw_runner_stop() before the plan is freed. */
twite_status tw_runner_start(tw_runner *runner, tw_image_plan *plan, twite_pixel_type source_type);

void tw_runner_stop(tw_runner *runner);

/* So many rows of a chain keep all threads busy. */
size_t tw_runner_useful_rows(const tw_runner *runner, const tw_chain *chain);

typedef struct tw_run {
    const tw_chain *chain;
    size_t first, end; /* The rows to make. */
    /* For the first chain. Row y is row y % height of this view, so it may be a ring. */
    const twite_image *source;
    const twite_image *target; /* For a chain without a barrier. Its row 0 gets row `first`. */
    bool in_place;
} tw_run;

void tw_runner_run(const tw_runner *runner, const tw_run *run);

#endif
