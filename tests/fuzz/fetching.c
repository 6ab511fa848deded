#include "fetching.h"

#include <stdlib.h>

#include "core/integer.h"
#include "fuzzing.h"
#include "unpack/shape.h"

enum { MOST_FETCHED_BYTES = 64 << 10 };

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

twite_status fetch_end(tw_reader *reader, const tw_stretch *stretch) {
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
