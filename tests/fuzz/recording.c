/* Opens the input as a recording named FILE_NAME, and fetches from its first stretches. The last
 * two bytes are the flags. */
#include <math.h>
#include <string.h>

#include "fetching.h"
#include "fuzzing.h"

enum { MOST_STRETCHES = 24 };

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
        if (stretch.count > 0 && !stretch.lost && fetch_end(reader, &stretch) != TWITE_OK)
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
