#include "io/read/succession.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

/* Headers print rates and frequencies to various numbers of digits. */
static bool differ(double a, double b) {
    return isnan(a) != isnan(b) || fabs(a - b) > 1e-12 * fabs(a);
}

static bool select_alike(const tw_radio_file *a, const tw_radio_file *b) {
    for (size_t i = 0; i < a->selected.count && i < b->selected.count; i++) {
        if (a->streams.ids[a->selected.ids[i]] != b->streams.ids[b->selected.ids[i]])
            return false;
    }
    return a->selected.count == b->selected.count;
}

const char *tw_recordings_differ(const tw_recording *a, const tw_recording *b, bool may_retune) {
    if (a->dtype != b->dtype)
        return "sample type";
    if (a->coarse_channels != b->coarse_channels)
        return "number of channels";
    if (differ(a->rate, b->rate))
        return "sample rate";
    if (differ(a->bandwidth, b->bandwidth) || a->lower_sideband != b->lower_sideband)
        return "band";
    if (!may_retune && differ(a->centre, b->centre))
        return "frequency";
    return strcmp(a->source, b->source) != 0 ? "source" : NULL;
}

/* NULL if there is none. */
static const char *difference(const tw_radio_file *before, const tw_radio_file *after) {
    if (before->format != after->format)
        return "format";
    if (before->recording.dtype == after->recording.dtype && !select_alike(before, after))
        return "set of streams";
    if (before->changes_rate || after->changes_rate)
        return "sample rate";
    return tw_recordings_differ(&before->recording, &after->recording, before->retunes > 0);
}

/* In steps, by the headers' counts; NaN if they have none. Some writers start every file at 0. */
static double counted_distance(const tw_radio_file *before, const tw_radio_file *after) {
    if (!before->indexed || !after->indexed || (!before->steps_before && !after->steps_before))
        return NAN;
    return after->steps_before >= before->steps_before
               ? (double)(after->steps_before - before->steps_before)
               : -(double)(before->steps_before - after->steps_before);
}

/* In steps, by the headers; NaN if they do not say. */
static double stated_distance(const tw_radio_file *before, const tw_radio_file *after) {
    const tw_recording *a = &before->recording;
    const tw_recording *b = &after->recording;
    double counted = counted_distance(before, after);
    if (!a->origins.start || !b->origins.start || !a->origins.rate)
        return counted;
    double steps = tw_utc_seconds_between(a->start, b->start) * a->rate;
    /* The parts of a long recording may all be named after its start. */
    if (steps == 0 && before->is_dated_by_name &&
        strcmp(before->input.name, after->input.name) != 0)
        return NAN;
    /* A start is good to about 100 ps, once offsets of days have been added to it. */
    double doubt = (before->start_resolution + after->start_resolution + 1e-10) * a->rate;
    /* A count is exact where a computer's clock wanders, but not by a second. */
    if (fabs(steps - counted) < doubt + a->rate)
        return counted;
    /* Half a file more or less would be a file that is left out, or given twice. */
    if (before->has_host_clock)
        doubt += fmin((double)before->steps / 2, TW_MOST_HOST_DELAY * a->rate) +
                 TW_MOST_HOST_DRIFT * (double)before->steps;
    return fabs(steps - (double)before->steps) <= doubt ? (double)before->steps : round(steps);
}

twite_status tw_check_succession(const tw_radio_file *before, const tw_radio_file *after,
                                 uint64_t *distance) {
    const char *names[2] = {before->input.name, after->input.name};
    const char *what = difference(before, after);
    if (what)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: does not follow on from %s: its %s differs; give the files of one "
                       "observation",
                       names[1], names[0], what);
    double steps = stated_distance(before, after);
    *distance = before->steps;
    if (isnan(steps)) {
        tw_note(after->notes, "the files have no times to check, so they are joined as given");
        return TWITE_OK;
    }
    /* Packets may be lost where the files meet. A gap as long as a file is a file left out. */
    double gap = steps - (double)before->steps;
    double packet = (double)before->packet_steps;
    double most_lost = packet > 0 ? fmin((double)before->steps, (double)after->steps) / 2 : 0;
    double most_shared = fmax(packet, (double)before->overlap_steps);
    if (steps > 0 && gap >= -most_shared && gap <= most_lost && gap + (double)after->steps >= 0) {
        *distance = (uint64_t)steps;
        return TWITE_OK;
    }
    return tw_radio_refuse_gap(names[0], names[1], gap, before->recording.rate);
}
