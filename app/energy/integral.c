#include "app/energy/integral.h"

#include <math.h>

#include "core/median.h"

static const double gap_steps = 10;

/* Returns the length of the part that is in the span. */
static double add_to_span(tw_span *span, tw_power_trace *trace, const tw_power_segment *whole) {
    tw_power_segment part = *whole;
    if (part.to <= span->from || part.from >= span->to || span->to <= span->from)
        return 0;
    if (part.from < span->from) {
        part.from = span->from;
        part.from_watts = tw_segment_watts(whole, span->from);
    }
    if (part.to > span->to) {
        part.to = span->to;
        part.to_watts = tw_segment_watts(whole, span->to);
    }
    span->seconds += part.to - part.from;
    span->joules += (part.from_watts + part.to_watts) / 2 * (part.to - part.from);
    if (trace)
        tw_power_trace_add(trace, 0, part);
    return part.to - part.from;
}

/* Two rows at one time are a step from one power to another. More come from a clock that is coarser
 * than the meter, and all of them count. */
static double watts_of(const tw_instant_rows *rows, bool leaving) {
    if (rows->count > 2)
        return rows->sum / rows->count;
    return leaving ? rows->last : rows->first;
}

static void watch_for_gap(tw_integral *self, const tw_log_step *step) {
    double longest = gap_steps * self->usual_step;
    if (step->seconds_per_row > longest) {
        if (step->seconds_in_run > 0 && self->gaps++ == 0)
            self->first_gap = step->from;
        self->gap_seconds += step->seconds_in_run;
    }
    self->usual_step += (fmin(step->seconds_per_row, longest) - self->usual_step) / 8;
}

/* The usual step starts as the lower median, so that of two steps the longer can be a gap. */
static void judge_opening(tw_integral *self) {
    double lengths[TW_OPENING_STEPS];
    size_t count = self->opening_count;
    for (size_t i = 0; i < count; i++)
        lengths[i] = self->opening[i].seconds_per_row;
    qsort(lengths, count, sizeof *lengths, tw_by_value);
    self->usual_step = lengths[(count - 1) / 2];
    for (size_t i = 0; i < count; i++)
        watch_for_gap(self, &self->opening[i]);
    self->opening_count = 0;
}

static void add_step(tw_integral *self) {
    const tw_instant_rows *from = &self->previous;
    const tw_instant_rows *to = &self->latest;
    if (from->count == 0)
        return;
    tw_power_segment segment = {from->time, to->time, watts_of(from, true), watts_of(to, false)};
    /* A counter's rise is spread evenly over the step, so a span gets the counter's difference. */
    if (self->is_counter)
        segment.from_watts = segment.to_watts = (to->first - from->first) / (to->time - from->time);
    add_to_span(&self->idle, self->trace, &segment);
    /* A log may begin late in a tick of a coarse clock, and then has few rows at its first time. */
    double rows = from->time == self->first_time ? fmax(from->count, to->count) : from->count;
    tw_log_step step = {from->time, (to->time - from->time) / rows,
                        add_to_span(&self->run, self->trace, &segment)};
    if (self->usual_step > 0) {
        watch_for_gap(self, &step);
        return;
    }
    self->opening[self->opening_count++] = step;
    if (self->opening_count == TW_OPENING_STEPS)
        judge_opening(self);
}

void tw_integral_finish(tw_integral *integral) {
    /* No step follows to take in what a counter gained among the rows at the last time. */
    if (integral->is_counter)
        integral->latest.first = integral->latest.last;
    add_step(integral);
    if (integral->opening_count > 0)
        judge_opening(integral);
}

void tw_integral_add(tw_integral *integral, double time, double reading) {
    tw_instant_rows *latest = &integral->latest;
    if (latest->count == 0)
        integral->first_time = time;
    if (latest->count == 0 || time > latest->time) {
        add_step(integral);
        integral->previous = *latest;
        *latest = (tw_instant_rows){.time = time, .first = reading};
    }
    latest->count++;
    latest->last = reading;
    latest->sum += reading;
}
