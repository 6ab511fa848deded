#include "io/read/recording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/text.h"

#define DTYPE(name, type, complex_samples, bits, coding)                                           \
    { name, TWITE_SAMPLE_##type, complex_samples, bits, 1, TW_CODING_##coding, false }
#define REAL_AND_COMPLEX(number, type, bits, coding)                                               \
    DTYPE("r" number, type, false, bits, coding), DTYPE("c" number, type, true, bits, coding)

/* The library's own types come first, in its order. The last two are WAV's own. */
static const tw_dtype dtypes[] = {
    REAL_AND_COMPLEX("i8", I8, 8, NATIVE),       REAL_AND_COMPLEX("u8", U8, 8, NATIVE),
    REAL_AND_COMPLEX("i16_le", I16, 16, NATIVE), REAL_AND_COMPLEX("f32_le", F32, 32, NATIVE),
    REAL_AND_COMPLEX("i16_be", I16, 16, I16_BE), REAL_AND_COMPLEX("u16_le", I16, 16, U16_LE),
    REAL_AND_COMPLEX("u16_be", I16, 16, U16_BE), REAL_AND_COMPLEX("i32_le", F32, 32, I32_LE),
    REAL_AND_COMPLEX("i32_be", F32, 32, I32_BE), REAL_AND_COMPLEX("u32_le", F32, 32, U32_LE),
    REAL_AND_COMPLEX("u32_be", F32, 32, U32_BE), REAL_AND_COMPLEX("f32_be", F32, 32, F32_BE),
    REAL_AND_COMPLEX("f64_le", F32, 64, F64_LE), REAL_AND_COMPLEX("f64_be", F32, 64, F64_BE),
    REAL_AND_COMPLEX("f16_le", F32, 16, F16_LE), REAL_AND_COMPLEX("f16_be", F32, 16, F16_BE),
    REAL_AND_COMPLEX("i24_le", F32, 24, I24_LE), REAL_AND_COMPLEX("u8_wav", I8, 8, U8),
};

#define PACKED(name, complex_samples, bits)                                                        \
    { name, TWITE_SAMPLE_I16, complex_samples, bits, 1, TW_CODING_NATIVE, true }
#define BOTH_PACKED(bits) PACKED("ri" #bits, false, bits), PACKED("ci" #bits, true, bits)

static const tw_dtype packed_dtypes[] = {BOTH_PACKED(2), BOTH_PACKED(3),  BOTH_PACKED(4),
                                         BOTH_PACKED(5), BOTH_PACKED(6),  BOTH_PACKED(7),
                                         BOTH_PACKED(9), BOTH_PACKED(10), BOTH_PACKED(12)};

/* "_le" may be left off, and either order may be added to a type of one byte. */
static bool is_named(const tw_dtype *dtype, const char *name) {
    size_t length = strcspn(dtype->name, "_");
    if (strncasecmp(name, dtype->name, length) != 0)
        return false;
    const char *order = dtype->name + length;
    if (!*order)
        return tw_find_word((const char *const[]){"", "_le", "_be", NULL}, name + length) >= 0;
    return strcasecmp(name[length] ? name + length : "_le", order) == 0;
}

const tw_dtype *tw_dtype_named(const char *name) {
    for (size_t i = 0; i < TW_COUNT(dtypes); i++) {
        if (is_named(&dtypes[i], name))
            return &dtypes[i];
    }
    return NULL;
}

const tw_dtype *tw_any_dtype_named(const char *name) {
    for (size_t i = 0; i < TW_COUNT(packed_dtypes); i++) {
        if (strcasecmp(packed_dtypes[i].name, name) == 0)
            return &packed_dtypes[i];
    }
    return tw_dtype_named(name);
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
    band /= recording->oversampling > 0 ? recording->oversampling : 1;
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
    if (!origins->streams)
        recording->streams = 1;
    if (!origins->coarse_channels)
        recording->coarse_channels = 1;
    if (!origins->rate)
        recording->rate = NAN;
    if (!origins->bandwidth)
        recording->bandwidth = tw_recording_sampled_bandwidth(recording);
    if (!origins->centre)
        recording->centre = fabs(centre_offset(recording));
}

void tw_recording_set_dial(tw_recording *recording) {
    recording->centre += centre_offset(recording);
}

double tw_recording_zero_frequency(const tw_recording *recording) {
    return recording->centre - centre_offset(recording);
}

twite_status tw_recording_take_labels(tw_recording *recording, const tw_recording *given) {
    const tw_origins *flags = &given->origins;
    if (flags->source) {
        recording->origins.source = flags->source;
        memmove(recording->source, given->source, sizeof given->source);
    }
    if (flags->telescope) {
        recording->origins.telescope = flags->telescope;
        memmove(recording->telescope, given->telescope, sizeof given->telescope);
    }
    if (!flags->right_ascension && !flags->declination)
        return TWITE_OK;
    bool both = flags->right_ascension && flags->declination;
    const char *alone = flags->right_ascension ? flags->right_ascension : flags->declination;
    if (!both && !recording->origins.position)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s is half a position; give both `ra` and `dec`",
                       alone);
    if (flags->right_ascension)
        recording->right_ascension = given->right_ascension;
    if (flags->declination)
        recording->declination = given->declination;
    recording->origins.position = both ? "`ra`, `dec`" : alone;
    return TWITE_OK;
}
