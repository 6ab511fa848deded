/* Software-defined radios, as transports. Their samples are cut into blocks that look like counted
 * packets: a 64-bit count, and then TW_BLOCK_STEPS complex samples. */
#ifndef TW_IO_CAPTURE_RADIOS_H
#define TW_IO_CAPTURE_RADIOS_H

#include "io/capture/capture.h"
#include "io/capture/soapy/module.h"

enum { TW_BLOCK_STEPS = 4096, TW_MOST_SAMPLE_BYTES = 2 * sizeof(float) };

/* `name` is for messages, and must outlive the transport. They make `*tuning` what the radio does.
 */
typedef twite_status tw_radio_opener(const char *name, const char *address, tw_tuning *tuning,
                                     tw_transport *transport);
tw_radio_opener tw_rtl_tcp_open, tw_soapy_open;

/* For those two. The caller sets the first field, and the rest to zeros. */
typedef struct tw_block_cutter {
    size_t sample_bytes;
    uint64_t count;  /* Of the next block. */
    size_t filled;   /* Its bytes so far. */
    size_t unwanted; /* Bytes to leave out before it goes on. */
    char block[TW_BLOCK_STEPS * TW_MOST_SAMPLE_BYTES];
} tw_block_cutter;

/* Takes up to TW_MOST_MESSAGE_BYTES, and writes the blocks that they complete into a transport's
 * room. Returns the bytes that it has used of that. */
size_t tw_cut_blocks(tw_block_cutter *self, const char *samples, size_t bytes, char *room);

/* The blocks that these samples touch are left out. */
void tw_lose_samples(tw_block_cutter *self, uint64_t samples);

#endif
