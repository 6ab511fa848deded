/* What the flags say about a live source. */
#ifndef TW_IO_READ_LIVE_OPTIONS_H
#define TW_IO_READ_LIVE_OPTIONS_H

#include "io/capture/capture.h"
#include "io/text/option.h"
#include "io/text/utc.h"

typedef enum tw_byte_order { TW_ORDER_UNSAID, TW_LOW_BYTE_FIRST, TW_HIGH_BYTE_FIRST } tw_byte_order;

/* An unsigned number in a packet's header. */
typedef struct tw_counter_field {
    size_t bytes, offset; /* 0 bytes where no flag gave it. */
    tw_byte_order order;
} tw_counter_field;

/* Zeros are the defaults. */
typedef struct tw_live_options {
    double timeout;
    size_t ring_bytes;
    const char *interface;
    struct tw_given_gain {
        bool is_given;
        double decibels;
    } gain;
    tw_utc sync_time;
    size_t header_bytes, trailer_bytes;
    tw_counter_field counter;
    uint64_t counter_step;
    const tw_transport *transport; /* For tests: it stands in for a UDP socket. */
} tw_live_options;

/* Their target is a tw_live_options. */
extern const tw_option tw_live_option_table[];

#endif
