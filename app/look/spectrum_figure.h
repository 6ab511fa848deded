/* The mean spectrum in dB and, where there are several spectra, a waterfall below it. */
#ifndef TW_APP_LOOK_SPECTRUM_FIGURE_H
#define TW_APP_LOOK_SPECTRUM_FIGURE_H

#include "app/look/overview.h"
#include "app/report/canvas.h"
#include "io/write/writer.h"

/* Commits the file. */
twite_status tw_draw_spectrum_figure(tw_output_file *file, tw_figure_format format,
                                     const tw_overview *overview, const twite_axes *axes);

#endif
