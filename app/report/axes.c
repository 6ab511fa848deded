#include "app/report/axes.h"

#include <stdio.h>
#include <string.h>

#include "io/text/text.h"

enum { TICK_LENGTH = 5, MOST_TICKS = 40 };

const tw_colour tw_ink = {0.15, 0.15, 0.15};
static const tw_colour grid_colour = {0.9, 0.9, 0.9};

tw_axis tw_axis_with_unit(double from, double to, const char *quantity, const char *unit) {
    static const char *const prefixes[] = {"n", "\u00b5", "m", "", "k", "M"};
    double thousands = floor(log10(fmax(fabs(from), fabs(to))) / 3);
    /* Astronomers say 1420 MHz, and nobody says kiloseconds. */
    thousands = fmin(fmax(thousands, -3), *unit == 's' ? 0 : 2);
    double scale = pow(1000, thousands);
    tw_axis axis = {.from = from / scale, .to = to / scale};
    snprintf(axis.label, sizeof axis.label, "%s (%s%s)", quantity, prefixes[(int)thousands + 3],
             unit);
    return axis;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void draw_line(cairo_t *cairo, tw_colour colour, double x, double y, double right,
                      double down) {
    tw_set_colour(cairo, colour);
    cairo_set_line_width(cairo, 1);
    cairo_move_to(cairo, x, y);
    cairo_rel_line_to(cairo, right, down);
    cairo_stroke(cairo);
}

/* Returns the width of its number. */
static double draw_tick(cairo_t *cairo, tw_box box, tw_side side, double share, const char *number,
                        bool grid) {
    if (side == TW_SIDE_BOTTOM) {
        double x = floor(box.left + share * box.width) + 0.5;
        if (grid)
            draw_line(cairo, grid_colour, x, box.top, 0, box.height);
        draw_line(cairo, tw_ink, x, box.top + box.height, 0, TICK_LENGTH);
        return tw_draw_text(cairo, x, box.top + box.height + 16, 0.5, number);
    }
    double y = floor(box.top + (1 - share) * box.height) + 0.5;
    double x = side == TW_SIDE_LEFT ? box.left : box.left + box.width;
    double outward = side == TW_SIDE_LEFT ? -1 : 1;
    if (grid)
        draw_line(cairo, grid_colour, box.left, y, box.width, 0);
    draw_line(cairo, tw_ink, x, y, outward * TICK_LENGTH, 0);
    return tw_draw_text(cairo, x + outward * (TICK_LENGTH + 4), y, side == TW_SIDE_LEFT, number);
}

static void draw_label(cairo_t *cairo, tw_box box, tw_side side, double widest_number,
                       const char *label) {
    tw_set_colour(cairo, tw_ink);
    if (side == TW_SIDE_BOTTOM) {
        tw_draw_text(cairo, box.left + box.width / 2, box.top + box.height + 38, 0.5, label);
        return;
    }
    double gap = fmax(widest_number, 28) + 24;
    cairo_save(cairo);
    cairo_translate(cairo, side == TW_SIDE_LEFT ? box.left - gap : box.left + box.width + gap,
                    box.top + box.height / 2);
    cairo_rotate(cairo, -M_PI_2);
    tw_draw_text(cairo, 0, 0, 0.5, label);
    cairo_restore(cairo);
}

/* At powers of ten, and at twice and five times them where there is room. */
static void draw_logarithmic_axis(cairo_t *cairo, tw_box box, const tw_axis *axis, tw_side side,
                                  bool grid) {
    static const double digits[] = {1, 2, 5};
    double decades = log10(axis->to / axis->from);
    double room = side == TW_SIDE_BOTTOM ? box.width / 56 : box.height / 30;
    int step = (int)ceil(decades / room);
    double widest = 0;
    for (int power = (int)floor(log10(axis->from)); power <= log10(axis->to); power += step) {
        for (size_t i = 0; i < (3 * decades <= room ? 3 : 1); i++) {
            double value = digits[i] * pow(10, power);
            double share = tw_axis_share(axis, value);
            char number[48];
            snprintf(number, sizeof number, "%.5g", value);
            if (share > -1e-9 && share < 1 + 1e-9)
                widest = fmax(widest, draw_tick(cairo, box, side, share, number, grid));
        }
    }
    draw_label(cairo, box, side, widest, axis->label);
}

void tw_draw_axis(cairo_t *cairo, tw_box box, const tw_axis *axis, tw_side side, bool grid) {
    if (axis->logarithmic) {
        draw_logarithmic_axis(cairo, box, axis, side, grid);
        return;
    }
    double low = fmin(axis->from, axis->to);
    double high = fmax(axis->from, axis->to);
    /* A narrow band at a high frequency has long numbers, which need more room. */
    double digits = log10(fmax(fabs(low), fabs(high)) / (high - low)) + 5;
    double ticks = side == TW_SIDE_BOTTOM ? box.width / fmax(100, 10 * digits) : box.height / 36;
    double step = fmax(round_step((high - low) / ticks), axis->whole_ticks);
    int decimals = (int)fmin(fmax(0, -floor(log10(step) + 1e-9)), 15);
    double widest = 0;
    for (int i = 0; i < MOST_TICKS; i++) {
        /* The zero is added to turn -0 into 0. */
        double value = (ceil(low / step) + i) * step + 0.0;
        if (!(value <= high))
            break;
        char number[48];
        snprintf(number, sizeof number, "%.*f", decimals, value);
        widest =
            fmax(widest, draw_tick(cairo, box, side, tw_axis_share(axis, value), number, grid));
    }
    draw_label(cairo, box, side, widest, axis->label);
}

void tw_draw_frame(cairo_t *cairo, tw_box box) {
    tw_set_colour(cairo, tw_ink);
    cairo_set_line_width(cairo, 1);
    cairo_rectangle(cairo, box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1);
    cairo_stroke(cairo);
}

void tw_draw_fitted(cairo_t *cairo, double x, double y, double room, const char *text) {
    char clean[TW_NOTE_BYTES];
    char brief[TW_NOTE_BYTES + sizeof "..."];
    cairo_text_extents_t extents = {.x_advance = INFINITY};
    for (size_t size = sizeof clean; size > 1 && extents.x_advance > room; size = strlen(clean)) {
        tw_clean_text(clean, size, text);
        snprintf(brief, sizeof brief, "%s%s", clean, size < sizeof clean ? "..." : "");
        cairo_text_extents(cairo, brief, &extents);
    }
    tw_set_colour(cairo, tw_ink);
    tw_draw_text(cairo, x, y, 0, brief);
}
