/* SDRangel's own recordings: a header of 32 bytes, and then I and Q. */
#include <string.h>
#include <zlib.h>

#include "core/error.h"
#include "io/read/interleaved.h"

enum { HEADER_BYTES = 32, CHECKED_BYTES = 28 };

/* Newer files count milliseconds. As seconds, so large a time would be after the year 5000. */
static const uint64_t least_milliseconds = 100000000000;

typedef struct __attribute__((packed)) header {
    uint32_t rate;
    uint64_t centre, unix_time;
    uint32_t bits; /* 16, or 24 that are held in 32. */
    uint32_t filler, checksum;
} header;

static header header_at(const char *head) {
    header found;
    memcpy(&found, head, sizeof found);
    return found;
}

static bool recognise(const char *head, size_t bytes) {
    return bytes >= HEADER_BYTES && (header_at(head).bits == 16 || header_at(head).bits == 24) &&
           header_at(head).checksum == crc32(0, (const Bytef *)head, CHECKED_BYTES);
}

static void read_start(tw_radio_file *file, uint64_t time) {
    tw_recording *recording = &file->recording;
    if (recording->origins.start || time == 0)
        return;
    uint64_t ticks = time >= least_milliseconds ? 1000 : 1;
    uint64_t seconds = time / ticks;
    if (tw_utc_from_unix((double)seconds, &recording->start) &&
        tw_utc_add(&recording->start, (double)(time % ticks) / (double)ticks))
        recording->origins.start = "header";
    file->start_resolution = 1 / (double)ticks;
    file->has_host_clock = true;
}

static twite_status open_file(tw_radio_file *file) {
    tw_recording *recording = &file->recording;
    if (!recognise(file->input.buffer, file->input.buffered))
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: its .sdriq header is cut, or fails its checksum; mend it with "
                       "SDRangel's rescuesdriq",
                       file->input.name);
    header found = header_at(file->input.buffer);
    TW_OFFER(recording, dtype, tw_dtype_named(found.bits == 16 ? "ci16_le" : "ci32_le"), "header");
    if (found.rate > 0)
        TW_OFFER(recording, rate, found.rate, "header");
    if ((double)found.centre <= TW_HIGHEST_FREQUENCY)
        TW_OFFER(recording, centre, (double)found.centre, "header");
    read_start(file, found.unix_time);
    tw_recording_complete(recording);
    return tw_interleaved_open(
        file, (tw_interleaved){&(tw_step_run){.offset = HEADER_BYTES}, 1, .end = TW_END_OF_FILE});
}

const tw_radio_format tw_sdriq_format = {.name = "sdriq",
                                         .extensions = (const char *const[]){"sdriq", NULL},
                                         .recognise = recognise,
                                         .open = open_file,
                                         .next = tw_interleaved_next,
                                         .fetch = tw_interleaved_fetch,
                                         .gapless = true};
