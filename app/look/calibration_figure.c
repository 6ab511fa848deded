#include "app/look/calibration_figure.h"

#include <stdio.h>

#include "app/look/figure.h"
#include "app/look/flattened.h"
#include "core/error.h"

/* The mean of the products, and of the channels in a column: their noise would hide a weak line. */
static void take_means(const twite_axes *axes, const float *values, bool reverses, double *means) {
    tw_columns columns = tw_all_columns(axes->channels);
    for (size_t column = 0; column < columns.count; column++) {
        tw_mean mean = {0, 0};
        for (size_t i = tw_column_edge(columns, column); i < tw_column_edge(columns, column + 1);
             i++) {
            for (size_t place = i; place < axes->products * axes->channels; place += axes->channels)
                mean = isfinite(values[place])
                           ? (tw_mean){mean.sum + (double)values[place], mean.count + 1}
                           : mean;
        }
        means[reverses ? columns.count - 1 - column : column] = mean.sum / mean.count;
    }
}

static twite_status draw(tw_output_file *file, tw_figure_format format, const twite_axes *axes,
                         const float *values) {
    double means[TW_WATERFALL_COLUMNS];
    bool has_velocities = axes->velocity_step < 0;
    take_means(axes, values, has_velocities, means);
    double edge = (axes->velocity_start - axes->velocity_step / 2) / 1e3;
    tw_axis across = has_velocities
                         ? (tw_axis){edge + (double)axes->channels * axes->velocity_step / 1e3,
                                     edge, "Radio velocity, LSRK (km/s)", .whole_ticks = false}
                         : tw_frequency_axis(axes);
    bool is_clipped = tw_clip_spikes(means, tw_all_columns(axes->channels).count, true);
    char facts[128];
    snprintf(facts, sizeof facts, "%zu channels%s%s%s", axes->channels,
             is_clipped ? ", spikes clipped" : "",
             axes->channels > TW_WATERFALL_COLUMNS ? ", drawn as 1024" : "",
             axes->products > 1 ? ", the mean of the products" : "");
    tw_box box = {TW_FIGURE_LEFT, TW_FIGURE_TOP, TW_WATERFALL_COLUMNS, 440};
    tw_canvas canvas;
    tw_begin_figure(&canvas, file, format, box);
    tw_draw_titles(canvas.cairo, axes, facts);
    tw_draw_series(canvas.cairo, box, means, tw_all_columns(axes->channels).count, &across,
                   tw_value_label(axes));
    return tw_canvas_end(&canvas);
}

twite_status tw_draw_calibration(const char *path, bool force, const twite_axes *axes,
                                 const float *values) {
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(path, &format));
    tw_output_file file = {0};
    twite_status status = tw_output_open(&file, path, (tw_output_rules){.force = force});
    if (status == TWITE_OK)
        status = draw(&file, format, axes, values);
    tw_output_close(&file);
    return status;
}
