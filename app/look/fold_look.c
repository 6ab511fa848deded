#include "app/look/fold_look.h"

#include <stdio.h>
#include <string.h>

#include "app/look/figure.h"
#include "app/report/heat_map.h"
#include "core/integer.h"
#include "io/run/pulse.h"
#include "io/text/number.h"

enum { MOST_ROWS = 64, WIDTH = 1024, PROFILE_HEIGHT = 200, STACK_HEIGHT = 256 };

/* Bins are drawn together as far as the pulse's width allows, since that lifts it out of the noise.
 */
enum { FEWEST_COLUMNS = 32, COLUMNS_A_PULSE = 4 };

static twite_status begin(void *context, const twite_axes *axes) {
    tw_fold_look *self = context;
    self->axes = axes;
    self->subints_a_row = 1;
    TW_TRY(tw_open_plot(&self->file, self->plot, &(*self->run)->context.naming));
    tw_profile_stack *stacks[] = {&self->by_frequency, &self->by_time};
    for (size_t i = 0; i < TW_COUNT(stacks); i++)
        *stacks[i] = (tw_profile_stack){
            0, tw_arena_array(&self->arena, MOST_ROWS * axes->bins, sizeof(double)),
            tw_arena_array(&self->arena, MOST_ROWS, sizeof(double))};
    self->by_frequency.rows = tw_min(axes->channels, MOST_ROWS);
    self->room = tw_arena_array(&self->arena, axes->bins, sizeof(double));
    return self->arena.failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static void merge_pairs(double *rows, size_t width) {
    for (size_t i = 0; i < MOST_ROWS / 2 * width; i++) {
        size_t first = i / width * 2 * width + i % width;
        rows[i] = rows[first] + rows[first + width];
    }
    memset(rows + MOST_ROWS / 2 * width, 0, MOST_ROWS / 2 * width * sizeof(double));
}

static void add_to_row(tw_profile_stack *stack, size_t row, const double *profile, size_t bins,
                       double frames) {
    for (size_t bin = 0; bin < bins; bin++)
        stack->sums[row * bins + bin] += profile[bin];
    stack->frames[row] += frames;
}

static twite_status add(void *context, const twite_block *block) {
    tw_fold_look *self = context;
    const twite_axes *axes = self->axes;
    if (block->index == MOST_ROWS * self->subints_a_row) {
        merge_pairs(self->by_time.sums, axes->bins);
        merge_pairs(self->by_time.frames, 1);
        self->subints_a_row *= 2;
    }
    size_t row = (size_t)(block->index / self->subints_a_row);
    self->by_time.rows = row + 1;
    self->last_seconds = block->subint->seconds;
    for (size_t channel = 0; channel < axes->channels; channel++) {
        memset(self->room, 0, axes->bins * sizeof(double));
        double frames = tw_add_relative_profile(axes, block, channel, self->room);
        add_to_row(&self->by_time, row, self->room, axes->bins, frames);
        add_to_row(&self->by_frequency, channel * self->by_frequency.rows / axes->channels,
                   self->room, axes->bins, frames);
    }
    return TWITE_OK;
}

typedef struct stack_view {
    const tw_profile_stack *stack;
    size_t bins, columns;
    double streams;
} stack_view;

/* The first row is at the bottom. Values are in standard deviations of the noise, so that a row
 * with few frames does not take the colours. */
static double cell_of(const void *context, size_t row, size_t column) {
    const stack_view *view = context;
    row = view->stack->rows - 1 - row;
    size_t first = column * view->bins / view->columns;
    size_t end = (column + 1) * view->bins / view->columns;
    double sum = 0;
    for (size_t bin = first; bin < end; bin++)
        sum += view->stack->sums[row * view->bins + bin];
    return sum * sqrt(view->streams /
                      (view->stack->frames[row] * (double)(end - first) * (double)view->bins));
}

static const tw_axis phase_axis = {0, 1, "Phase (turns)", .whole_ticks = false};

static void draw_stack(cairo_t *cairo, tw_box box, const stack_view *view, const tw_axis *rows) {
    tw_draw_heat_map(cairo, box,
                     &(tw_heat_map){view->stack->rows, view->columns, cell_of, view,
                                    .label = "Signal to noise", .is_noise = true});
    tw_draw_axis(cairo, box, &phase_axis, TW_SIDE_BOTTOM, false);
    tw_draw_axis(cairo, box, rows, TW_SIDE_LEFT, false);
}

static void draw_profile(cairo_t *cairo, tw_box box, const tw_fold_look *self) {
    size_t bins = self->axes->bins;
    double frames = 0;
    memset(self->room, 0, bins * sizeof(double));
    for (size_t row = 0; row < self->by_time.rows; row++)
        frames += self->by_time.frames[row];
    for (size_t i = 0; i < self->by_time.rows * bins; i++)
        self->room[i % bins] += 100 * self->by_time.sums[i] / frames;
    tw_draw_series(cairo, box, self->room, bins, &phase_axis, "Above the mean (%)");
}

static void draw_titles(cairo_t *cairo, const twite_axes *axes, const twite_result *result) {
    char facts[256];
    int used = snprintf(facts, sizeof facts, "Period %s, DM %.9g, %zu bins",
                        tw_with_prefix(axes->period, 10, "s").text, axes->dm, axes->bins);
    if (!isnan(result->snr))
        snprintf(facts + used, sizeof facts - (size_t)used, ", signal to noise %.1f", result->snr);
    tw_draw_titles(cairo, axes, facts);
}

static void end(void *context, int is_worthless) {
    tw_fold_look *self = context;
    (void)is_worthless;
    tw_arena_free(&self->arena);
    tw_output_close(&self->file);
}

static twite_status commit(void *context, const twite_result *result) {
    tw_fold_look *self = context;
    const twite_axes *axes = self->axes;
    tw_figure_format format = TW_FIGURE_PNG;
    TW_TRY(tw_figure_format_for(self->plot, &format));
    tw_naming_clear_earlier(&(*self->run)->context.naming, &self->file, NULL);
    size_t columns = tw_min(axes->bins, WIDTH);
    while (columns % 2 == 0 && columns / 2 >= FEWEST_COLUMNS &&
           (double)columns / 2 * result->width >= COLUMNS_A_PULSE)
        columns /= 2;
    tw_box top = {TW_FIGURE_LEFT, TW_FIGURE_TOP, WIDTH, PROFILE_HEIGHT};
    tw_box middle = tw_box_below(top, STACK_HEIGHT);
    tw_box bottom = tw_box_below(middle, STACK_HEIGHT);
    tw_canvas canvas;
    tw_begin_figure(&canvas, &self->file, format, bottom);
    draw_titles(canvas.cairo, axes, result);
    draw_profile(canvas.cairo, top, self);
    tw_axis frequency = tw_frequency_axis(axes);
    double subints = (double)(self->by_time.rows * self->subints_a_row);
    tw_axis time = tw_axis_with_unit(
        0, subints > 1 ? subints * axes->time_step : self->last_seconds, "Time", "s");
    draw_stack(canvas.cairo, middle,
               &(stack_view){&self->by_frequency, axes->bins, columns, (double)axes->streams},
               &frequency);
    draw_stack(canvas.cairo, bottom,
               &(stack_view){&self->by_time, axes->bins, columns, (double)axes->streams}, &time);
    TW_TRY(tw_canvas_end(&canvas));
    end(self, false);
    return TWITE_OK;
}

twite_sink tw_fold_look_sink(tw_fold_look *look) {
    return (twite_sink){sizeof(twite_sink), look, begin, add, .commit = commit, .abandon = end,
                        .is_accessory = 1};
}
