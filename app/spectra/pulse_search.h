/* Dedisperses a file of spectra by whole time steps, and finds the strongest pulse in it. */
#ifndef TW_APP_SPECTRA_PULSE_SEARCH_H
#define TW_APP_SPECTRA_PULSE_SEARCH_H

#include "app/spectra/selection.h"

enum { TW_SERIES_COLUMNS = 1024, TW_PULSE_BINS = 128, TW_MOST_SUBBANDS = 64 };

/* Times are in spectra from the start of the file, for the highest channel. Values are in standard
 * deviations of the noise. */
typedef struct tw_pulse_search {
    double dm;
    double first, length; /* Of the time series, which is shorter than the file by the sweep. */
    size_t columns;
    double strongest[TW_SERIES_COLUMNS]; /* Of the boxcars whose middles are in each part of it. */

    /* The strongest of all. */
    double snr, start;
    size_t width;

    /* Around it, in bins of its width. It starts the middle one. NaN is outside the series. */
    size_t subbands;
    double cells[TW_MOST_SUBBANDS][TW_PULSE_BINS], profile[TW_PULSE_BINS];
} tw_pulse_search;

twite_status tw_search_for_pulse(tw_selection *selection, double dm, tw_pulse_search *search);

#endif
