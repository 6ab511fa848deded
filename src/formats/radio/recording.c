#include "formats/radio/recording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/integer.h"

static const tw_dtype dtypes[] = {
    {"ri8", TWITE_SAMPLE_I8, false, 8, 1},       {"ci8", TWITE_SAMPLE_I8, true, 8, 1},
    {"ru8", TWITE_SAMPLE_U8, false, 8, 1},       {"cu8", TWITE_SAMPLE_U8, true, 8, 1},
    {"ri16_le", TWITE_SAMPLE_I16, false, 16, 1}, {"ci16_le", TWITE_SAMPLE_I16, true, 16, 1},
    {"rf32_le", TWITE_SAMPLE_F32, false, 32, 1}, {"cf32_le", TWITE_SAMPLE_F32, true, 32, 1},
};

const tw_dtype *tw_dtype_named(const char *name) {
    /* "_le" may be left off, or added to a type of one byte. */
    size_t length = strcspn(name, "_");
    if (name[length] && strcasecmp(name + length, "_le") != 0)
        return NULL;
    for (size_t i = 0; i < TW_COUNT(dtypes); i++) {
        if (strcspn(dtypes[i].name, "_") == length &&
            strncasecmp(name, dtypes[i].name, length) == 0)
            return &dtypes[i];
    }
    return NULL;
}

const tw_dtype *tw_dtype_of(twite_sample_type type, bool complex_samples) {
    return &dtypes[2 * (size_t)type + complex_samples];
}

size_t tw_streams_find(const tw_streams *streams, size_t id) {
    size_t place = 0;
    while (place < streams->count && streams->ids[place] != id)
        place++;
    return place;
}

const char *tw_streams_text(const tw_streams *streams, char text[TW_NAME_BYTES]) {
    enum { ROOM = TW_NAME_BYTES - sizeof ", 65535-65535, ..." };
    const uint16_t *ids = streams->ids;
    size_t length = 0;
    size_t first = 0;
    text[0] = '\0';
    for (size_t last = 0; first < streams->count && length < ROOM; first = ++last) {
        while (last + 1 < streams->count && ids[last + 1] == ids[last] + 1)
            last++;
        length += (size_t)snprintf(text + length, TW_NAME_BYTES - length, "%s%u", first ? ", " : "",
                                   ids[first]);
        if (last > first)
            length += (size_t)snprintf(text + length, TW_NAME_BYTES - length, "-%u", ids[last]);
    }
    if (first < streams->count)
        snprintf(text + length, TW_NAME_BYTES - length, ", ...");
    return text;
}

double tw_recording_sampled_bandwidth(const tw_recording *recording) {
    double band = recording->rate * (double)recording->coarse_channels;
    return recording->dtype->complex_samples ? band : band / 2;
}

/* From 0 Hz of the baseband up to the centre of the band. */
static double centre_offset(const tw_recording *recording) {
    if (recording->dtype->complex_samples)
        return 0;
    return recording->lower_sideband ? -recording->bandwidth / 2 : recording->bandwidth / 2;
}

void tw_recording_complete(tw_recording *recording) {
    const tw_origins *origins = &recording->origins;
    if (!origins->pols)
        recording->pols = 1;
    if (!origins->coarse_channels)
        recording->coarse_channels = 1;
    if (!origins->rate)
        recording->rate = NAN;
    if (!origins->bandwidth)
        recording->bandwidth = tw_recording_sampled_bandwidth(recording);
    if (!origins->centre)
        recording->centre = fabs(centre_offset(recording));
}

double tw_recording_zero_frequency(const tw_recording *recording) {
    return recording->centre - centre_offset(recording);
}
