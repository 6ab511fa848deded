/* A part of a file of spectra, which is read in flat memory as often as it is needed. */
#ifndef TW_APP_SPECTRA_SELECTION_H
#define TW_APP_SPECTRA_SELECTION_H

#include "app/cli/console.h"
#include "io/write/axes.h"

/* Opens a file of spectra, and gives its notes to the console. */
twite_status tw_open_spectra(const char *path, tw_console *console, twite_spectra **file);

typedef struct tw_selection_request {
    double band[2];
    double skip, duration; /* In seconds; or 0. */
} tw_selection_request;

typedef struct tw_selection {
    twite_spectra *file;
    const char *name;
    twite_axes axes; /* Of the channels, but of the file's start. The input is the file's name. */
    size_t first_channel;
    uint64_t first, spectra;
    bool finds_gaps; /* Values that stay the same, and spectra of zeros, become NaN. */
    tw_observer observer;
    double started, reported;
    uint64_t read, to_read; /* Values, for the observer. The caller says how many it will read. */
} tw_selection;

/* The caller has set `file`, `name`, `finds_gaps` and `observer`. It fails if nothing is selected.
 */
twite_status tw_select(tw_selection *self, const tw_selection_request *request);

typedef struct tw_visitor {
    /* The index is within the selection. */
    void (*visit)(void *context, uint64_t index, const float *values);
    void *context;
} tw_visitor;

/* Visits some of the selection's channels in some of its spectra, until Ctrl-C. */
twite_status tw_scan(tw_selection *self, uint64_t first, uint64_t count, tw_channel_range channels,
                     tw_visitor visitor);

#endif
