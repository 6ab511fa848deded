#include "jobs/integral.h"

#include <stdbool.h>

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
        return rows->sum_watts / rows->count;
    return leaving ? rows->last_watts : rows->first_watts;
}

static void watch_for_gap(tw_integral *self, double seconds_in_run) {
    double step = (self->latest.time - self->previous.time) / self->previous.count;
    if (self->usual_step == 0)
        self->usual_step = step;
    if (step > gap_steps * self->usual_step) {
        step = gap_steps * self->usual_step;
        if (seconds_in_run > 0 && self->gaps++ == 0)
            self->first_gap = self->previous.time;
        self->gap_seconds += seconds_in_run;
    }
    self->usual_step += (step - self->usual_step) / 8;
}

void tw_integral_finish(tw_integral *integral) {
    if (integral->previous.count == 0)
        return;
    tw_power_segment segment = {integral->previous.time, integral->latest.time,
                                watts_of(&integral->previous, true),
                                watts_of(&integral->latest, false)};
    add_to_span(&integral->idle, integral->trace, &segment);
    watch_for_gap(integral, add_to_span(&integral->run, integral->trace, &segment));
}

void tw_integral_add(tw_integral *integral, double time, double watts) {
    tw_instant_rows *latest = &integral->latest;
    if (latest->count == 0)
        integral->first_time = time;
    if (latest->count == 0 || time > latest->time) {
        tw_integral_finish(integral);
        integral->previous = *latest;
        *latest = (tw_instant_rows){.time = time, .first_watts = watts};
    }
    latest->count++;
    latest->last_watts = watts;
    latest->sum_watts += watts;
}
