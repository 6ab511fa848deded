/* The first datagrams of a live source, from which its packets' layout is learnt. They are only
 * looked at, and stay in the ring. */
#ifndef TW_IO_READ_LIVE_SURVEY_H
#define TW_IO_READ_LIVE_SURVEY_H

#include "io/read/live/packet_format.h"

typedef struct tw_survey {
    tw_capture *capture;
    tw_cursor first;
    const tw_packet_format *format;
    uint64_t signature; /* That most of the bytes have. */
    tw_datagram model;  /* The first that has it. */
    double began;       /* When enough had come to tell. */
    double seconds;     /* How much longer to look. A format may raise it. */
    uint64_t foreign;   /* Datagrams that were let go before `first`. */
} tw_survey;

/* Waits until some datagrams are alike, and of one of these formats, which end with NULL. */
twite_status tw_survey_begin(tw_survey *self, const tw_radio_file *file, tw_capture *capture,
                             const tw_packet_format *const *formats);

/* Waits for the next datagram that is like the model. False once the survey is over. */
bool tw_survey_next(const tw_survey *self, tw_cursor *cursor, tw_datagram *datagram);

/* The usual rise from one of these ticks to the next in time, or 0 if they do not rise. It spoils
 * them. */
uint64_t tw_usual_rise(uint64_t *ticks, size_t count);

/* Fails, and says why nothing has come. */
twite_status tw_refuse_silence(const tw_radio_file *file, const tw_capture *capture,
                               uint64_t datagrams);

#endif
