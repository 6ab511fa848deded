/* Gives each live packet its place in time, and decides when the sender has started again.
 *
 * A packet fits if its slot is still open, and no further ahead than the computer's clock makes
 * plausible. Such packets go to the reassembly. Any other is doubted: it begins a new time axis if
 * the packets after it agree with it, and is left out if they do not.
 */
#ifndef TW_IO_READ_LIVE_TIMELINE_H
#define TW_IO_READ_LIVE_TIMELINE_H

#include "io/read/live/packet_format.h"
#include "io/read/live/tally.h"

/* Where a time axis begins. */
typedef struct tw_beginning {
    uint64_t tick;
    double arrival;
    bool goes_on;  /* The sender has only paused: its ticks have kept pace with the clock, */
    int64_t slots; /* and this many lie between the two beginnings. */
} tw_beginning;

typedef enum tw_timeline_event {
    TW_TIMELINE_GOES_ON, /* Perhaps with no slot settled. */
    TW_TIMELINE_BEGINS,  /* Slots count from 0 again. */
    TW_TIMELINE_ENDS
} tw_timeline_event;

/* The caller sets the fields up to `keeps_axis`, and the rest to zeros. */
typedef struct tw_timeline {
    tw_radio_file *file;
    const tw_packet_format *format;
    tw_capture *capture;
    tw_cursor cursor; /* Of the next datagram. */
    tw_packet_layout layout;
    bool follows_clock; /* The start is by the computer's clock, and no buffer delays packets. */
    bool keeps_axis;    /* A gap of any length is filled, if the clock bears it out. */

    tw_reassembly order;
    tw_packet_tally tally;
    tw_timed_packet *witnesses; /* Room for the packets that bear out a doubted one. */
    double slot_rate;
    double quiet_seconds; /* After so long with no packet, none is awaited any more. */
    bool has_begun, has_just_begun;
    tw_beginning beginning;
    int64_t position;          /* As the reassembly counts. */
    int64_t highest;           /* Of the slots that have fitted, */
    double ceiling;            /* and of those that would have at the last arrival. */
    double last_arrival;       /* Of a packet that fitted. */
    bool was_silent;           /* Since then, for longer than the quiet. */
    size_t malformed_in_a_row; /* Since then, and large enough to be packets of another layout. */
    double mark_time;          /* A recent arrival, */
    int64_t mark_position;     /* the position then, */
    int64_t aged_position;     /* and that at the mark before. */
    double stop_time;          /* 0 until it is asked to stop. */
    bool is_over;              /* It takes no more packets. */
    double spare_beginnings, last_beginning; /* They are rationed, since each costs a file. */
    bool is_draining;                        /* Every packet that waits is being settled, */
    int64_t drain_end;                       /* up to this slot. */
} tw_timeline;

twite_status tw_timeline_start(tw_timeline *self, double now);

/* Releases the settled slots, and settles more. It waits for up to a tenth of a second. */
twite_status tw_timeline_advance(tw_timeline *self, tw_timeline_event *event);

/* It then ends soon, but only after the packets that have come. */
void tw_timeline_stop(tw_timeline *self);

twite_packet_counts tw_timeline_counts(const tw_timeline *self);

#endif
