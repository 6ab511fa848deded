/* The host's memory as an AXI4 slave, a clock at a time. It also holds the master to the protocol.
 */
#ifndef TW_OFFLOAD_FPGA_MEMORY_H
#define TW_OFFLOAD_FPGA_MEMORY_H

#include "offload/fpga/design.h"

enum { TW_LINE_BYTES = 128, TW_MOST_BURSTS = 256, TW_MEMORY_WINDOWS = 3 };

typedef struct tw_link {
    unsigned
        latency; /* In clocks: from a read's address to its data, and a write's to its reply. */
    double bytes_per_clock; /* Each way; 0 for no limit. */
    /* A read comes up to this many clocks later still. Lines then overtake, and mix their beats. */
    unsigned jitter;
    double stall_share; /* Of the clocks, for each channel. */
} tw_link;

/* What the master may touch. Anything else is a bus error. */
typedef struct tw_memory_window {
    const void *start;
    size_t bytes;
    bool writable;
} tw_memory_window;

typedef struct tw_burst {
    uint64_t address, due;
    unsigned id, beat;
    bool fails;
} tw_burst;

/* The user sets the first two, and zeros the rest. */
typedef struct tw_memory {
    tw_link link;
    tw_memory_window windows[TW_MEMORY_WINDOWS];

    const char *violation; /* The first rule that the master has broken, or NULL. */
    uint64_t clocks;
    uint64_t overtakes; /* Beats that came before those of an earlier line. */

    size_t beat_bytes;
    uint32_t random;
    double read_credit, write_credit; /* Bytes. */
    tw_pins last;
    tw_burst reads[TW_MOST_BURSTS]; /* Oldest first. */
    size_t read_count;
    /* A circle of writes, by how many have had their address, their data and their reply. */
    tw_burst writes[TW_MOST_BURSTS];
    size_t addressed, filled, answered;
    uint8_t line[TW_LINE_BYTES]; /* A write's data may come before its address. */
    bool strobed[TW_LINE_BYTES];
    size_t line_bytes;
} tw_memory;

/* Before and after each tick. */
void tw_memory_drive(tw_memory *self, tw_pins *pins);
void tw_memory_observe(tw_memory *self, const tw_pins *pins);

/* Whether every transfer is complete. */
bool tw_memory_is_idle(const tw_memory *self);

#endif
