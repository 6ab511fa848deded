#include "io/read/live/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"

enum { CANDIDATES = 8, FEWEST_ALIKE = 4, ENOUGH_ALIKE = 64, FOREIGN_STREAM_DATAGRAMS = 256 };

static const double usual_seconds = 0.25;

/* After so long, datagrams of one size that are not understood are a mistake in the flags. */
static const double foreign_stream_seconds = 2;

/* Shares of the ring: for datagrams before the first packets, and for the whole survey. */
static const double most_foreign_share = 0.125;
static const double most_share = 0.5;

typedef struct candidate {
    const tw_packet_format *format;
    uint64_t signature;
    tw_datagram first;
    size_t count, bytes;
    double began; /* When FEWEST_ALIKE had come, or the last if there are fewer. */
} candidate;

/* Datagrams in a row that have one size and no format. */
typedef struct foreign_run {
    size_t size, count;
    double began;
} foreign_run;

/* A new kind takes the place of the rarest. Returns whether the datagram has a format. */
static bool vote(candidate *candidates, const tw_packet_format *const *formats,
                 tw_datagram datagram) {
    uint64_t signature = 0;
    while (*formats && !(signature = (*formats)->signature(datagram)))
        formats++;
    if (!signature)
        return false;
    candidate *own = NULL;
    candidate *rarest = candidates;
    for (candidate *each = candidates; each < candidates + CANDIDATES; each++) {
        own = each->format == *formats && each->signature == signature ? each : own;
        rarest = each->bytes < rarest->bytes ? each : rarest;
    }
    if (!own)
        *(own = rarest) = (candidate){*formats, signature, datagram, .count = 0};
    own->bytes += datagram.size;
    own->began = ++own->count <= FEWEST_ALIKE ? datagram.arrival : own->began;
    return true;
}

/* NULL while there is none. */
static const candidate *find_leader(const candidate *candidates, size_t fewest) {
    const candidate *leader = NULL;
    for (const candidate *each = candidates; each < candidates + CANDIDATES; each++) {
        if (each->count >= fewest && (!leader || each->bytes > leader->bytes))
            leader = each;
    }
    return leader;
}

static twite_status refuse_foreign(const tw_radio_file *file, size_t size) {
    if (file->reading->format)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its datagrams of %zu bytes are not %s; check `input_format`",
                       file->input.name, size, file->reading->format);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: its datagrams of %zu bytes are neither VDIF nor SPEAD; for a counter and "
                   "samples give `input_format=counted`, `dtype` and `rate`",
                   file->input.name, size);
}

twite_status tw_refuse_silence(const tw_radio_file *file, const tw_capture *capture,
                               uint64_t datagrams) {
    const char *name = file->input.name;
    TW_TRY(tw_capture_failure(capture));
    if (tw_cancelled())
        return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted before any samples", name);
    if (datagrams == 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: nothing came within `timeout`", name);
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: %" PRIu64 " datagrams came within `timeout`, but too few follow each other "
                   "as packets do; check `input_format`",
                   name, datagrams);
}

twite_status tw_survey_begin(tw_survey *self, const tw_radio_file *file, tw_capture *capture,
                             const tw_packet_format *const *formats) {
    double timeout = file->reading->live.timeout;
    double deadline = timeout > 0 ? tw_clock() + timeout : (double)INFINITY;
    *self = (tw_survey){capture, tw_capture_first(capture), .seconds = usual_seconds};
    candidate candidates[CANDIDATES] = {0};
    foreign_run foreign = {0};
    uint64_t seen = 0;
    for (tw_cursor cursor = self->first;;) {
        tw_datagram datagram;
        bool has_come = tw_capture_read(capture, &cursor, &datagram);
        seen += has_come;
        if (has_come && vote(candidates, formats, datagram)) {
            deadline = timeout > 0 ? datagram.arrival + timeout : deadline;
        } else if (has_come) {
            if (datagram.size != foreign.size || foreign.count == 0)
                foreign = (foreign_run){datagram.size, 0, datagram.arrival};
            foreign.count++;
        }
        bool is_over = datagram.arrival >= deadline || tw_cancelled();
        const candidate *leader = find_leader(candidates, is_over ? 2 : FEWEST_ALIKE);
        bool is_crowded = tw_capture_held(capture, cursor) > most_foreign_share;
        if (leader && (leader->count >= ENOUGH_ALIKE || is_crowded || is_over ||
                       datagram.arrival > leader->began + usual_seconds)) {
            self->format = leader->format;
            self->signature = leader->signature;
            self->model = leader->first;
            self->began = leader->began;
            return TWITE_OK;
        }
        if (!leader && (is_over ? foreign.count >= FEWEST_ALIKE
                                : has_come && foreign.count >= FOREIGN_STREAM_DATAGRAMS &&
                                      datagram.arrival > foreign.began + foreign_stream_seconds))
            return refuse_foreign(file, foreign.size);
        if (is_over)
            return tw_refuse_silence(file, capture, seen);
        if (is_crowded) {
            tw_capture_release(capture, self->first = cursor, NULL);
            self->foreign = seen;
            for (size_t i = 0; i < CANDIDATES; i++)
                candidates[i] = (candidate){0};
        }
        if (!has_come)
            tw_capture_wait(capture, cursor);
    }
}

bool tw_survey_next(const tw_survey *self, tw_cursor *cursor, tw_datagram *datagram) {
    while (tw_capture_held(self->capture, *cursor) < most_share) {
        bool has_come = tw_capture_read(self->capture, cursor, datagram);
        if (datagram->arrival > self->began + self->seconds || (!has_come && tw_cancelled()))
            break;
        if (has_come && self->format->signature(*datagram) == self->signature)
            return true;
        if (!has_come)
            tw_capture_wait(self->capture, *cursor);
    }
    return false;
}

static int compare_ticks(const void *first, const void *second) {
    const uint64_t *a = first;
    const uint64_t *b = second;
    return (*a > *b) - (*a < *b);
}

/* The lower quartile, since a loss makes a rise larger, and only a forgery makes one smaller. */
uint64_t tw_usual_rise(uint64_t *ticks, size_t count) {
    qsort(ticks, count, sizeof *ticks, compare_ticks);
    size_t rises = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t rise = ticks[i] - ticks[i - 1];
        if (rise > 0)
            ticks[rises++] = rise;
    }
    qsort(ticks, rises, sizeof *ticks, compare_ticks);
    return rises > 0 ? ticks[rises / 4] : 0;
}
