/* The mean spectrum in dB and, where there are several spectra, a waterfall below it. Flattened, it
 * has the mean above the bandpass too, and the waterfall is in units of the noise. */
#ifndef TW_APP_LOOK_SPECTRUM_FIGURE_H
#define TW_APP_LOOK_SPECTRUM_FIGURE_H

#include "app/look/digest.h"
#include "app/report/canvas.h"
#include "io/write/writer.h"

typedef struct tw_spectrum_view {
    bool flattens;
    uint64_t first_spectrum; /* In its file. */
} tw_spectrum_view;

/* Commits the file. */
twite_status tw_draw_spectrum_figure(tw_output_file *file, tw_figure_format format,
                                     tw_digest *digest, const twite_axes *axes,
                                     tw_spectrum_view view);

#endif
