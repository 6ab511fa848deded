/* A dedispersed time series, and its strongest pulse close up and against frequency. */
#ifndef TW_APP_SPECTRA_PULSE_FIGURE_H
#define TW_APP_SPECTRA_PULSE_FIGURE_H

#include "app/report/canvas.h"
#include "app/spectra/pulse_search.h"

/* Commits the file. */
twite_status tw_draw_pulse_figure(tw_output_file *file, tw_figure_format format,
                                  const tw_pulse_search *search, const twite_axes *axes);

#endif
