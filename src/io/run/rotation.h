/* A sink that passes spectra on to a writer, and has it start a new numbered file at intervals. The
 * engine knows nothing of it, so the files together hold just what one would. */
#ifndef TW_IO_RUN_ROTATION_H
#define TW_IO_RUN_ROTATION_H

#include "io/run/context.h"
#include "io/write/writer.h"

/* The caller sets the fields up to `counts_as_result`, and the rest to zeros. */
typedef struct tw_rotation {
    tw_run_context *run;
    tw_spectra_writer *writer;
    size_t output;
    bool counts_as_result; /* A mask does not. */
    twite_sink sink;       /* The writer's. */

    /* Of one tuning. */
    const twite_axes *whole;
    uint64_t *lost_samples; /* By file, as far as they are known. */
    size_t counted_files;
    uint64_t counted_end; /* The spectrum after the last of those. */

    /* Of the open file. */
    size_t number; /* Within the tuning. */
    uint64_t first, end;
    twite_axes axes;
    tw_naming naming;
} tw_rotation;

twite_sink tw_rotation_sink(tw_rotation *self);

/* Spectra are counted in order, each before it is written. False if memory has run out. */
bool tw_rotation_count(tw_rotation *self, uint64_t spectrum, uint64_t lost_samples);

/* Makes the result of a whole tuning that of its last file. */
void tw_rotation_narrow(const tw_rotation *self, twite_result *result, twite_axes *axes);

void tw_rotation_free(tw_rotation *self);

#endif
