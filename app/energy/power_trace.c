#include "app/energy/power_trace.h"

#include <math.h>

#include "core/integer.h"

static tw_trace_bin merged(tw_trace_bin one, tw_trace_bin other) {
    if (one.seconds == 0 || other.seconds == 0)
        return one.seconds == 0 ? other : one;
    return (tw_trace_bin){one.joules + other.joules, one.seconds + other.seconds,
                          fmin(one.least_watts, other.least_watts),
                          fmax(one.most_watts, other.most_watts)};
}

static void widen_bins(tw_power_trace *trace) {
    for (size_t series = 0; series < trace->series; series++) {
        tw_trace_bin *bins = trace->bins[series];
        for (size_t i = 0; i < TW_TRACE_BINS; i++)
            bins[i] =
                2 * i < TW_TRACE_BINS ? merged(bins[2 * i], bins[2 * i + 1]) : (tw_trace_bin){0};
    }
    trace->bin_seconds *= 2;
}

void tw_power_trace_add(tw_power_trace *trace, size_t series, tw_power_segment segment) {
    if (!(segment.to > segment.from) || !isfinite(segment.from_watts + segment.to_watts))
        return;
    if (trace->bin_seconds == 0) {
        trace->start = trace->end = segment.from;
        trace->bin_seconds = 1e-9;
    }
    trace->series = tw_max(trace->series, series + 1);
    trace->end = fmax(trace->end, segment.to);
    while (segment.to - trace->start > TW_TRACE_BINS * trace->bin_seconds)
        widen_bins(trace);
    size_t first = (size_t)(fmax(segment.from - trace->start, 0) / trace->bin_seconds);
    for (size_t i = first; i < TW_TRACE_BINS; i++) {
        double from = fmax(segment.from, trace->start + (double)i * trace->bin_seconds);
        double to = fmin(segment.to, trace->start + (double)(i + 1) * trace->bin_seconds);
        if (from >= segment.to)
            break;
        double left = tw_segment_watts(&segment, from);
        double right = tw_segment_watts(&segment, to);
        if (to > from)
            trace->bins[series][i] = merged(
                trace->bins[series][i], (tw_trace_bin){(left + right) / 2 * (to - from), to - from,
                                                       fmin(left, right), fmax(left, right)});
    }
}
