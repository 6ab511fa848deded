/* Which packets' times to believe. One damaged header can name any time, so a jump counts only when
 * other packets confirm it. */
#ifndef TW_IO_READ_PACKET_TIMES_H
#define TW_IO_READ_PACKET_TIMES_H

#include <stddef.h>
#include <stdint.h>

/* A slot is the time of one packet. A position counts the bytes that came before the packet. */
typedef struct tw_timed_packet {
    int64_t slot, position;
} tw_timed_packet;

typedef struct tw_believed_span {
    int64_t first_slot, last_slot;
    int64_t first_position, last_position; /* Of the packets within those slots. */
    size_t contradicted; /* Packets outside them that confirm each other, but came out of turn. */
} tw_believed_span;

/* Takes one packet or more, and reorders them. No disorder moves a packet by `far` slots. */
tw_believed_span tw_believe_times(tw_timed_packet *packets, size_t count, int64_t far);

/* Takes one number or more, and sorts them. Of an even count, it is the lower of the middle two. */
int64_t tw_median_time(int64_t *times, size_t count);

#endif
