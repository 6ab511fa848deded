/* The numbers of SPEAD, and of MeerKAT's digitiser heaps in it. */
#ifndef TW_IO_READ_LIVE_SPEAD_H
#define TW_IO_READ_LIVE_SPEAD_H

enum {
    TW_SPEAD_MAGIC = 0x5304, /* With the version. */
    TW_SPEAD_WORD_BYTES = 8, /* Of the header, and of each pointer. */
    TW_SPEAD_HEAP_STEPS = 4096
};

/* The ids of items. */
enum {
    TW_SPEAD_HEAP_COUNTER = 1,
    TW_SPEAD_HEAP_SIZE = 2,
    TW_SPEAD_HEAP_OFFSET = 3,
    TW_SPEAD_PAYLOAD_BYTES = 4,
    TW_SPEAD_TIMESTAMP = 0x1600, /* Samples since the sync time. */
    TW_SPEAD_DIGITISER = 0x3101, /* Its lowest bit is the polarisation. */
    TW_SPEAD_STATUS = 0x3102,
    TW_SPEAD_SAMPLES = 0x3300
};

#endif
