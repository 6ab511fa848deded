/* Power against time, of any length, reduced in fixed memory to a figure's width. */
#ifndef TW_APP_ENERGY_POWER_TRACE_H
#define TW_APP_ENERGY_POWER_TRACE_H

#include <stddef.h>

enum { TW_TRACE_BINS = 1024, TW_TRACE_SERIES = 8 };

typedef struct tw_trace_bin {
    double joules, seconds; /* It is empty while `seconds` is 0. */
    double least_watts, most_watts;
} tw_trace_bin;

/* All zeros is an empty trace. When the bins run out, pairs of them merge. */
typedef struct tw_power_trace {
    size_t series;
    char names[TW_TRACE_SERIES][40];
    double start, end, bin_seconds;
    tw_trace_bin bins[TW_TRACE_SERIES][TW_TRACE_BINS];
} tw_power_trace;

/* Between two times, power runs in a straight line. */
typedef struct tw_power_segment {
    double from, to;
    double from_watts, to_watts;
} tw_power_segment;

static inline double tw_segment_watts(const tw_power_segment *segment, double time) {
    double share = (time - segment->from) / (segment->to - segment->from);
    return segment->from_watts + share * (segment->to_watts - segment->from_watts);
}

/* No segment may start before the first. One without a length or a finite power is left out. */
void tw_power_trace_add(tw_power_trace *trace, size_t series, tw_power_segment segment);

#endif
