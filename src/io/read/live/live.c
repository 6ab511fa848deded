#include "io/read/live/live.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/capture/radios.h"
#include "io/capture/udp.h"
#include "io/file/scope.h"
#include "io/read/live/survey.h"
#include "io/read/live/timeline.h"
#include "io/text/number.h"

/* Once this share of the ring waits, it is dropped uncomputed down to the second share. Dropping
 * much at a time leaves long runs whole, and spoils the fewest frames. */
static const double shedding_backlog = 0.75;
static const double recovered_backlog = 0.04;

/* A thread may be kept from its CPU for this long, while the socket's buffer fills. */
static const double buffered_seconds = 0.02;

/* A busy computer can be slow for seconds, so the ring of a fast stream grows to hold so many. */
static const double ring_seconds = 2;

/* So many datagrams that are not understood, with none that is, are a sender that has changed. */
enum { CHANGED_PACKETS = 16 };

static const char by_the_clock[] = "the computer's clock";

typedef struct scheme {
    const char *name;
    tw_radio_opener *open_radio; /* NULL for UDP. */
} scheme;

static const scheme schemes[] = {
    {"udp", NULL}, {"rtltcp", tw_rtl_tcp_open}, {"soapy", tw_soapy_open}};

typedef struct tw_live {
    tw_radio_format format;
    tw_timeline timeline;
    bool dates_by_clock;
    tw_utc start;             /* Of the time axis, */
    const char *start_origin; /* or NULL. */
    uint64_t first_step;      /* Of its slot 0. */
    int64_t counted_slots;    /* Those before have been tallied. */
    bool is_shedding;
} tw_live;

/* NULL for a file. */
static const scheme *scheme_of(const char *path, const char **address) {
    for (const scheme *each = schemes; each < schemes + TW_COUNT(schemes); each++) {
        size_t length = strlen(each->name);
        if (strncasecmp(path, each->name, length) == 0 && strncmp(path + length, "://", 3) == 0) {
            *address = path + length + 3;
            return each;
        }
    }
    return NULL;
}

bool tw_is_live(const char *path) {
    return scheme_of(path, &path) != NULL;
}

/* The best that is known: the ticks of a sender that has only paused, a header, or else the flag,
 * moved on by the computer's clock. */
static void date_beginning(tw_radio_file *file, const tw_beginning *before) {
    tw_live *self = file->live;
    const tw_timeline *timeline = &self->timeline;
    const tw_beginning *beginning = &timeline->beginning;
    const tw_recording *given = &file->reading->given;
    double later = 0;
    if (before && beginning->goes_on) {
        later = (double)beginning->slots / timeline->slot_rate;
    } else if (self->dates_by_clock) {
        self->start = tw_utc_now();
        self->start_origin = by_the_clock;
        later = beginning->arrival - tw_clock() - 1 / timeline->slot_rate;
    } else if (!given->origins.start) {
        const tw_packet_format *format = timeline->format;
        self->start_origin =
            format->date ? format->date(file, beginning->tick, &self->start) : NULL;
    } else if (before) {
        later = beginning->arrival - before->arrival;
    } else {
        self->start = given->start;
        self->start_origin = given->origins.start;
    }
    tw_recording *recording = &file->recording;
    if (self->start_origin && later != 0 && !tw_utc_add(&self->start, later))
        self->start_origin = NULL;
    recording->start = self->start;
    recording->origins.start = self->start_origin;
    if (self->start_origin && self->first_step > 0 &&
        !tw_utc_add(&recording->start, -(double)self->first_step / recording->rate))
        recording->origins.start = NULL;
}

static void watch_backlog(tw_radio_file *file) {
    tw_live *self = file->live;
    self->is_shedding =
        tw_live_backlog(self) > (self->is_shedding ? recovered_backlog : shedding_backlog);
    if (self->is_shedding)
        tw_radio_note(file, "computing has fallen behind, so frames are dropped; give more "
                            "`threads`, or ask for less work or output");
}

static twite_status settle_more(tw_radio_file *file, tw_stretch *stretch) {
    tw_live *self = file->live;
    tw_timeline *timeline = &self->timeline;
    tw_beginning before = timeline->beginning;
    uint64_t steps = (uint64_t)timeline->order.end * file->packet_steps;
    tw_timeline_event event = TW_TIMELINE_GOES_ON;
    TW_TRY(tw_timeline_advance(timeline, &event));
    if (timeline->format->check)
        TW_TRY(timeline->format->check(file));
    watch_backlog(file);
    if (timeline->malformed_in_a_row >= CHANGED_PACKETS && timeline->was_silent)
        tw_radio_note(file, "its packets are now of another size, layout or rate, and count as "
                            "malformed; start again to take them");
    stretch->ended = event == TW_TIMELINE_ENDS;
    stretch->retuned = event == TW_TIMELINE_BEGINS;
    if (!stretch->retuned)
        return TWITE_OK;
    self->first_step += steps;
    self->counted_slots = 0;
    date_beginning(file, &before);
    tw_radio_note(file, "%s, so a new time axis begins, in the next numbered file of each output",
                  timeline->beginning.goes_on ? "has paused for long" : "has started again");
    return TWITE_OK;
}

static twite_status next(tw_radio_file *file, uint64_t first, uint64_t most, tw_stretch *stretch) {
    tw_live *self = file->live;
    const tw_reassembly *order = &self->timeline.order;
    uint64_t steps = file->packet_steps;
    *stretch = (tw_stretch){first, .buffered = true};
    if (most > 0 && first - self->first_step >= (uint64_t)order->end * steps)
        TW_TRY(settle_more(file, stretch));
    uint64_t from = first - self->first_step;
    if (most == 0 || from >= (uint64_t)order->end * steps)
        return TWITE_OK;
    stretch->count = tw_lesser(most, (uint64_t)order->end * steps - from);
    stretch->lost = order->are_lost || self->is_shedding;
    int64_t first_slot = (int64_t)(from / steps);
    int64_t end_slot = (int64_t)((from + stretch->count - 1) / steps) + 1;
    tw_tally_slots(&self->timeline.tally, order,
                   first_slot > self->counted_slots ? first_slot : self->counted_slots, end_slot,
                   self->is_shedding);
    self->counted_slots = end_slot;
    return TWITE_OK;
}

static twite_status fetch(const tw_radio_file *file, const twite_planes *planes) {
    const tw_timeline *timeline = &file->live->timeline;
    size_t steps = (size_t)file->packet_steps;
    size_t streams = timeline->order.options.streams;
    int64_t slot = (int64_t)((planes->first - file->live->first_step) / steps);
    size_t first = (size_t)((planes->first - file->live->first_step) % steps);
    for (tw_plane_part part = {.planes = planes}; part.done < planes->count; slot++, first = 0) {
        part.count = tw_min(planes->count - part.done, steps - first);
        for (part.stream = 0; part.stream < file->selected.count; part.stream++) {
            /* One packet may have all the streams. */
            size_t own = tw_min(part.stream, streams - 1);
            const char *packet = tw_reassembly_bytes(&timeline->order, slot, own);
            if (!packet)
                planes->lose(planes, part.stream, planes->first + part.done, part.count);
            else if (own == part.stream)
                timeline->format->unpack(file, packet, first, &part);
        }
        part.done += part.count;
    }
    return TWITE_OK;
}

/* Of those that Twite chooses. */
static size_t largest_ring(void) {
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return tw_min(memory / 8, (size_t)2 << 30);
}

static twite_status start_capture(tw_radio_file *file, tw_transport transport) {
    tw_timeline *timeline = &file->live->timeline;
    size_t ring_bytes = file->reading->live.ring_bytes;
    return tw_capture_start(transport, ring_bytes ? ring_bytes : TW_USUAL_RING_BYTES,
                            ring_bytes || !transport.may_be_fast ? 0 : largest_ring(),
                            &timeline->capture);
}

static twite_status open_radio(tw_radio_file *file, const scheme *kind, const char *address) {
    tw_live *self = file->live;
    const tw_reading *reading = file->reading;
    tw_recording *recording = &file->recording;
    tw_origins *origins = &recording->origins;
    if (origins->dtype || origins->streams || reading->format)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: describes its own samples, so it takes no `dtype`, `pols` or "
                       "`input_format`",
                       file->input.name);
    tw_tuning tuning = {origins->rate ? recording->rate : (double)NAN,
                        origins->centre ? recording->centre : (double)NAN,
                        .gain = reading->live.gain.is_given ? reading->live.gain.decibels
                                                            : (double)NAN};
    tw_transport transport;
    TW_TRY(kind->open_radio(file->input.name, address, &tuning, &transport));
    TW_TRY(start_capture(file, transport));
    if (origins->rate && fabs(tuning.rate - recording->rate) >= 1)
        tw_radio_note(file, "samples at %s, the nearest that it can to `rate`",
                      tw_with_prefix(tuning.rate, 12, "S/s").text);
    if (origins->centre && fabs(tuning.freq - recording->centre) >= 1)
        tw_radio_note(file, "is tuned to %s, the nearest that it can to `freq`",
                      tw_with_prefix(tuning.freq, 12, "Hz").text);
    recording->dtype = tw_dtype_of(tuning.type, true);
    recording->rate = tuning.rate;
    recording->centre = tuning.freq;
    origins->dtype = origins->rate = "the radio";
    origins->centre = isnan(tuning.freq) ? NULL : "the radio";
    self->format.name = kind->name;
    self->dates_by_clock |= !origins->start;
    self->timeline.format = &tw_counted_packets;
    self->timeline.cursor = tw_capture_first(self->timeline.capture);
    return tw_open_radio_blocks(file, &self->timeline.layout);
}

/* Refuses what it can before any packet has come. */
static twite_status list_formats(const tw_radio_file *file, const tw_packet_format **formats) {
    static const tw_packet_format *const all[] = {&tw_vdif_packets, &tw_spead_packets,
                                                  &tw_counted_packets};
    const char *name = file->reading->format;
    size_t count = 0;
    for (size_t i = 0; i < TW_COUNT(all); i++) {
        if (name ? strcasecmp(name, all[i]->name) == 0 : all[i] != &tw_counted_packets)
            formats[count++] = all[i];
    }
    formats[count] = NULL;
    if (count == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: takes an `input_format` of vdif, spead or counted, and not '%s'",
                       file->input.name, name);
    const tw_origins *origins = &file->recording.origins;
    if (formats[0] == &tw_counted_packets && !(origins->dtype && origins->rate))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: counted packets do not describe their samples; give %s",
                       file->input.name,
                       origins->dtype  ? "`rate`"
                       : origins->rate ? "`dtype`"
                                       : "`dtype` and `rate`");
    return TWITE_OK;
}

static twite_status open_udp(tw_radio_file *file, const char *address) {
    tw_timeline *timeline = &file->live->timeline;
    const tw_live_options *options = &file->reading->live;
    const tw_packet_format *formats[3];
    TW_TRY(list_formats(file, formats));
    tw_transport transport = options->transport ? *options->transport : (tw_transport){0};
    size_t granted = TW_WANTED_SOCKET_BYTES;
    if (!options->transport)
        TW_TRY(tw_udp_open(file->input.name, address, options->interface, &transport, &granted));
    TW_TRY(start_capture(file, transport));
    tw_survey survey;
    TW_TRY(tw_survey_begin(&survey, file, timeline->capture, formats));
    file->format_origin = file->reading->format ? file->format_origin : "content";
    file->live->format.name = survey.format->name;
    timeline->format = survey.format;
    timeline->cursor = survey.first;
    timeline->tally.counts.malformed = survey.foreign;
    TW_TRY(survey.format->open(file, &survey, &timeline->layout));
    if (!file->recording.origins.rate)
        tw_radio_unsupported(file, TWITE_ERROR_ARGUMENT,
                             "its packets do not say their sample rate; give it with `rate`");
    double byte_rate = file->recording.rate / (double)file->packet_steps *
                       (double)(timeline->layout.bytes * timeline->layout.slot_packets);
    tw_capture_grow(timeline->capture, (size_t)fmin(ring_seconds * byte_rate, 0x1p40));
    if (granted < TW_WANTED_SOCKET_BYTES && (double)granted < buffered_seconds * byte_rate)
        tw_radio_note(file,
                      "the kernel grants a receive buffer of %zu bytes, or %.2g ms, so it may drop "
                      "packets; as root, run: sysctl -w net.core.rmem_max=%d",
                      granted, 1e3 * (double)granted / byte_rate, TW_WANTED_SOCKET_BYTES);
    return TWITE_OK;
}

static void close_source(tw_radio_file *file) {
    tw_capture_stop(file->live->timeline.capture);
}

static twite_status open_source(tw_radio_file *file) {
    tw_live *self = file->live = tw_arena_array(&file->arena, 1, sizeof *self);
    if (!self)
        return TWITE_ERROR_MEMORY;
    self->format = (tw_radio_format){.next = next, .fetch = fetch, .close = close_source};
    self->timeline.file = file;
    self->dates_by_clock = file->reading->given.starts_now;
    file->format = &self->format;
    const char *address = NULL;
    const scheme *kind = scheme_of(file->input.name, &address);
    file->format_origin = kind->open_radio ? "its name" : file->format_origin;
    TW_TRY(kind->open_radio ? open_radio(file, kind, address) : open_udp(file, address));
    if (file->unsupported[0])
        return TWITE_OK;
    self->timeline.follows_clock = self->dates_by_clock && !kind->open_radio;
    TW_TRY(tw_timeline_start(&self->timeline, tw_clock()));
    tw_timeline_event event = TW_TIMELINE_GOES_ON;
    while (event == TW_TIMELINE_GOES_ON) {
        if (tw_cancelled())
            tw_live_stop(self);
        TW_TRY(tw_timeline_advance(&self->timeline, &event));
    }
    if (event != TW_TIMELINE_BEGINS)
        return tw_refuse_silence(file, self->timeline.capture, tw_live_counts(self).malformed);
    date_beginning(file, NULL);
    return TWITE_OK;
}

const tw_radio_format tw_live_format = {.name = "live", .open = open_source};

void tw_live_stop(tw_live *self) {
    tw_timeline_stop(&self->timeline);
}

void tw_live_keep_axis(tw_live *self) {
    self->timeline.keeps_axis = true;
}

twite_packet_counts tw_live_counts(const tw_live *self) {
    return tw_timeline_counts(&self->timeline);
}

double tw_live_backlog(const tw_live *self) {
    return tw_capture_backlog(self->timeline.capture, self->timeline.cursor);
}

json_object *tw_packet_counts_as_json(twite_packet_counts counts) {
    return TW_JSON_OBJECT({
        {"received", tw_json_count(counts.received)},
        {"missing", tw_json_count(counts.missing)},
        {"late", tw_json_count(counts.late)},
        {"repeated", tw_json_count(counts.repeated)},
        {"malformed", tw_json_count(counts.malformed)},
        {"dropped_by_kernel", tw_json_count(counts.dropped_by_kernel)},
        {"dropped_by_overload", tw_json_count(counts.dropped_by_overload)},
    });
}
