#include "app/spectra/pulse_figure.h"

#include "app/look/figure.h"
#include "app/report/heat_map.h"

static double cell_of(const void *context, size_t row, size_t column) {
    const tw_pulse_search *search = context;
    return search->cells[search->subbands - 1 - row][column];
}

twite_status tw_draw_pulse_figure(tw_output_file *file, tw_figure_format format,
                                  const tw_pulse_search *search, const twite_axes *axes) {
    double step = axes->time_step;
    double width = (double)search->width * step;
    tw_box top = {TW_FIGURE_LEFT, TW_FIGURE_TOP, TW_SERIES_COLUMNS, 170};
    tw_box middle = tw_box_below(top, 170);
    tw_box bottom = tw_box_below(middle, 320);
    tw_canvas canvas;
    tw_begin_figure(&canvas, file, format, bottom);
    cairo_t *cairo = canvas.cairo;
    char facts[256];
    snprintf(facts, sizeof facts,
             "DM %.9g, strongest pulse at %.9g s: signal to noise %.1f over %s", search->dm,
             search->start * step + width / 2, search->snr, tw_with_prefix(width, 3, "s").text);
    tw_draw_titles(cairo, axes, facts);
    tw_axis time = tw_axis_with_unit(search->first * step, (search->first + search->length) * step,
                                     "Time at the top of the band", "s");
    tw_draw_series(cairo, top, search->strongest, search->columns, &time, "Best signal to noise");
    tw_axis near = tw_axis_with_unit(-(TW_PULSE_BINS + 1) * width / 2,
                                     (TW_PULSE_BINS - 1) * width / 2, "Time from the pulse", "s");
    tw_draw_series(cairo, middle, search->profile, TW_PULSE_BINS, &near, "Signal to noise");
    tw_draw_heat_map(cairo, bottom,
                     &(tw_heat_map){search->subbands, TW_PULSE_BINS, cell_of, search,
                                    .label = "Signal to noise", .is_noise = true});
    tw_axis frequency = tw_frequency_axis(axes);
    tw_draw_axis(cairo, bottom, &near, TW_SIDE_BOTTOM, false);
    tw_draw_axis(cairo, bottom, &frequency, TW_SIDE_LEFT, false);
    return tw_canvas_end(&canvas);
}
