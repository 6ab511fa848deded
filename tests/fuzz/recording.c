/* Opens the input as a recording named FILE_NAME, and fetches from its first stretches. The last
 * two bytes are the flags. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/integer.h"
#include "fuzzing.h"
#include "io/read/reader.h"
#include "unpack/shape.h"

enum { MOST_STRETCHES = 24, MOST_FETCHED_BYTES = 64 << 10 };

static void check_loss(const twite_planes *planes, size_t stream, uint64_t first, size_t count) {
    const tw_reader *reader = planes->owner;
    REQUIRE(stream < reader->recording.streams);
    REQUIRE(first >= planes->first && first - planes->first + count <= planes->count);
}

static void check_channel_loss(const twite_planes *planes, size_t stream, size_t channel,
                               uint64_t first, size_t count) {
    REQUIRE(channel - planes->first_channel < planes->channels);
    check_loss(planes, stream, first, count);
}

/* The end of the stretch, into memory of just that size. */
static twite_status fetch(tw_reader *reader, const tw_stretch *stretch) {
    const tw_recording *recording = &reader->recording;
    size_t size =
        tw_number_bytes(recording->dtype->type) * (recording->dtype->complex_samples ? 2 : 1);
    size_t channels = recording->coarse_channels;
    if (reader->file.source_channels)
        channels = tw_min(channels, reader->file.source_channels);
    size_t step_bytes = size * recording->streams * channels;
    size_t count = tw_at_most(tw_max(MOST_FETCHED_BYTES / step_bytes, 1), stretch->count);
    twite_planes planes = {stretch->first + stretch->count - count,
                           count,
                           recording->coarse_channels - channels,
                           channels,
                           malloc(count * step_bytes),
                           channels * count * size,
                           count * size,
                           check_loss,
                           reader,
                           check_channel_loss};
    REQUIRE(planes.samples);
    twite_status status = tw_reader_fetch(reader, &planes);
    free(planes.samples);
    return status;
}

static void read_some(tw_reader *reader, uint64_t most) {
    const tw_recording *recording = &reader->recording;
    REQUIRE(recording->dtype && recording->streams > 0 && recording->coarse_channels > 0);
    REQUIRE(!recording->origins.rate || (recording->rate > 0 && isfinite(recording->centre)));
    if (recording->coarse_channels > TWITE_SPECTROMETER_MAX_INPUTS / recording->streams)
        return;
    uint64_t steps = 0;
    for (size_t i = 0; i < MOST_STRETCHES; i++, most *= 2) {
        tw_stretch stretch;
        if (tw_reader_next(reader, most, &stretch) != TWITE_OK)
            return;
        steps += stretch.count;
        REQUIRE(stretch.count <= most && steps <= reader->steps);
        if (stretch.ended) {
            REQUIRE(reader->steps == TWITE_UNKNOWN_STEPS || steps == reader->steps);
            return;
        }
        if (stretch.count > 0 && !stretch.lost && fetch(reader, &stretch) != TWITE_OK)
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char samples[4099];
    static tw_notes notes;
    static tw_reader reader;
    if (size < 2)
        return 0;
    size -= 2;
    unsigned flags = data[size] | (unsigned)data[size + 1] << 8;
    if (strcmp(FILE_NAME, "input.sigmf-meta") == 0)
        offer("input.sigmf-data", false, samples, sizeof samples);
    const char *path = offer(FILE_NAME, flags & 1, data, size);
    tw_reader_request request = {(const char *const[]){path, path},
                                 flags & 2 ? 2 : 1,
                                 {.is_signed = flags & 4,
                                  .order = (twite_order)((flags >> 8 & 3) % 3),
                                  .wav = (tw_wav_channels)(flags >> 10 & 3),
                                  .select = {flags >> 12 & 1, {1}}},
                                 .skip = flags & 16 ? 1e-4 : 0};
    if (flags & 32)
        request.reading.given = (tw_recording){.origins = {.rate = "--rate"}, .rate = 1024000};
    notes.count = 0;
    if (tw_reader_open(&reader, &request, &notes) == TWITE_OK &&
        tw_reader_check_supported(&reader) == TWITE_OK) {
        reader.must_buffer = flags & 8;
        read_some(&reader, flags & 64 ? 37 : 1 << 20);
    }
    tw_reader_close(&reader);
    return 0;
}
