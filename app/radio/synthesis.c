#include "app/radio/synthesis.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/integer.h"
#include "io/text/number.h"

static const double highest_level = 1e12;

/* The real numbers of a time step. */
enum { MOST_PARTS = 2 * TW_MOST_POLS };

static twite_status parse_samples(const char *text, void *field) {
    return tw_parse_in_range(text, 1, TW_MOST_SYNTHETIC_SAMPLES, field);
}

static twite_status parse_seed(const char *text, void *field) {
    return tw_parse_in_range(text, 0, UINT64_MAX, field);
}

static twite_status parse_level(const char *text, void *field) {
    double *level = field;
    if (tw_parse_decimal(text, level) && *level >= 0 && *level <= highest_level)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "a number from 0 to %g", highest_level);
}

/* One or two frequencies and perhaps an amplitude, with colons between them. */
static twite_status parse_sweep(const char *text, size_t frequencies, tw_sweeps *sweeps) {
    if (sweeps->count == TW_MOST_WAVES)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "within the limit of %d tones and chirps",
                       TW_MOST_WAVES);
    char copy[TW_NAME_BYTES];
    bool valid = (size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy;
    char *rest = copy;
    double ends[2] = {0, 0};
    double amplitude = 1;
    for (size_t i = 0; i < frequencies; i++)
        valid = valid && rest && tw_parse_hertz(strsep(&rest, ":"), &ends[i]);
    if (!valid || (rest && parse_level(rest, &amplitude) != TWITE_OK))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, frequencies == 1
                                                 ? "HZ[:AMPLITUDE], such as 123M:2"
                                                 : "FROM:TO[:AMPLITUDE], such as 100M:200M:2");
    sweeps->list[sweeps->count++] = (tw_sweep){ends[0], ends[frequencies - 1], amplitude};
    return TWITE_OK;
}

static twite_status parse_tone(const char *text, void *field) {
    return parse_sweep(text, 1, field);
}

static twite_status parse_chirp(const char *text, void *field) {
    return parse_sweep(text, 2, field);
}

static twite_status parse_pulsar(const char *text, void *field) {
    tw_pulsar_generator *pulsar = field;
    *pulsar = (tw_pulsar_generator){.amplitude = 4, .width = 0.03};
    char copy[TW_NAME_BYTES];
    bool valid = (size_t)snprintf(copy, sizeof copy, "%s", text) < sizeof copy;
    char *rest = copy;
    valid = valid && tw_parse_duration(strsep(&rest, ":"), &pulsar->period) == TWITE_OK;
    double *numbers[] = {&pulsar->dm, &pulsar->amplitude, &pulsar->width};
    for (size_t i = 0; i < TW_COUNT(numbers) && rest; i++)
        valid = valid && parse_level(strsep(&rest, ":"), numbers[i]) == TWITE_OK;
    if (valid && !rest && pulsar->width >= 1e-4 && pulsar->width <= 0.5)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "PERIOD[:DM[:AMPLITUDE[:WIDTH]]] with a width from 0.0001 "
                                         "to 0.5 turns, such as 5.757ms:30");
}

#define FIELD(name) offsetof(tw_synthesis, name)

const tw_option tw_signal_options[] = {
    {"samples", "N", parse_samples, FIELD(samples), .help = "length in samples"},
    {"noise", "SIGMA", parse_level, FIELD(generator.noise),
     .help = "standard deviation of each real number (default 16)"},
    {"tone", "HZ[:A]", parse_tone, FIELD(sweeps),
     .help =
         "add a tone of amplitude A (default 1) at this\nfrequency of the band; may be repeated"},
    {"chirp", "HZ:HZ[:A]", parse_chirp, FIELD(sweeps),
     .help = "add a linear sweep, from start to end"},
    {"pulsar", "P:DM[:A[:W]]", parse_pulsar, FIELD(pulsar),
     .help = "add a dispersed pulsar of period P, whose noise\npeaks at A (default 4), W turns "
             "wide (default 0.03)"},
    {"seed", "N", parse_seed, FIELD(generator.seed), .help = "of the noise (default 0)"},
    {0}};

/* In cycles a sample. */
static twite_status baseband_frequency(const tw_recording *recording, double sky,
                                       double *frequency) {
    double half = recording->bandwidth / 2;
    if (fabs(sky - recording->centre) > half * (1 + 1e-12))
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "%.12g Hz is outside the band, %.12g to %.12g Hz; change it, --freq or --rate", sky,
            recording->centre - half, recording->centre + half);
    double offset = sky - tw_recording_zero_frequency(recording);
    *frequency = (recording->lower_sideband ? -offset : offset) / recording->rate;
    return TWITE_OK;
}

twite_status tw_synthesis_start(tw_synthesis *self, const tw_recording *recording) {
    if (recording->dtype->coding != TW_CODING_NATIVE || recording->dtype->is_packed)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--dtype %s: a synthetic signal is ri8, ru8, ri16_le, rf32_le, ci8, cu8, "
                       "ci16_le or cf32_le",
                       recording->dtype->name);
    self->recording = recording;
    tw_signal_generator *generator = &self->generator;
    generator->complex_samples = self->recording->dtype->complex_samples;
    generator->wave_count = self->sweeps.count;
    for (size_t i = 0; i < generator->wave_count; i++) {
        const tw_sweep *own = &self->sweeps.list[i];
        double from = 0;
        double to = 0;
        TW_TRY(baseband_frequency(self->recording, own->from, &from));
        TW_TRY(baseband_frequency(self->recording, own->to, &to));
        generator->waves[i] = (tw_wave){from, (to - from) / (double)self->samples, own->amplitude};
    }
    self->parts = self->recording->streams * (generator->complex_samples ? 2 : 1);
    size_t block_bytes = TW_SIGNAL_BLOCK * sizeof(float);
    self->waves = tw_arena_array(&generator->arena, 2, block_bytes);
    self->noisy = tw_arena_array(&generator->arena, 1, block_bytes);
    self->interleaved = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    self->packed = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    TW_TRY(tw_signal_init(generator));
    return self->pulsar.period > 0 ? tw_pulsar_init(&self->pulsar, generator, recording) : TWITE_OK;
}

void tw_synthesis_free(tw_synthesis *self) {
    tw_pulsar_free(&self->pulsar);
    tw_arena_free(&self->generator.arena);
}

/* Rounds to the nearest level, which lies `zero` above its code, and saturates. Returns how many
 * were clipped. The sum with 1.5 x 2^23 rounds, in a form that the compiler vectorises. */
static uint32_t quantise(const float *restrict values, size_t count, float zero, int32_t lowest,
                         int32_t highest, int32_t *restrict codes) {
    uint32_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        float shifted = (values[i] + zero) + 0x1.8p23F;
        int32_t bits = 0;
        memcpy(&bits, &shifted, sizeof bits);
        int32_t code = (bits < 0 ? 0 : bits) - 0x4B400000;
        codes[i] = code < lowest ? lowest : code > highest ? highest : code;
        clipped += codes[i] != code;
    }
    return clipped;
}

static const void *pack(tw_synthesis *self, size_t count) {
    int32_t codes[MOST_PARTS * TW_SIGNAL_BLOCK];
    twite_sample_type type = self->recording->dtype->type;
    if (type == TWITE_SAMPLE_F32)
        return self->interleaved;
    if (type == TWITE_SAMPLE_I16) {
        int16_t *words = self->packed;
        self->clipped += quantise(self->interleaved, count, 0, INT16_MIN, INT16_MAX, codes);
        for (size_t i = 0; i < count; i++)
            words[i] = (int16_t)codes[i];
        return words;
    }
    uint8_t *bytes = self->packed;
    self->clipped += type == TWITE_SAMPLE_U8
                         ? quantise(self->interleaved, count, 127.5F, 0, UINT8_MAX, codes)
                         : quantise(self->interleaved, count, 0, INT8_MIN, INT8_MAX, codes);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)codes[i];
    return bytes;
}

/* The polarisations have the same waves, and noise of their own. */
const void *tw_synthesize(tw_synthesis *self, uint64_t wave_block, uint64_t noise_block,
                          size_t steps) {
    const tw_signal_generator *generator = &self->generator;
    size_t parts = self->parts;
    float *noisy = parts == 1 ? self->interleaved : self->noisy;
    tw_signal_waves(generator, wave_block, self->waves, self->waves + TW_SIGNAL_BLOCK);
    for (size_t part = 0; part < parts; part++) {
        size_t imaginary = generator->complex_samples ? part % 2 : 0;
        tw_signal_add_noise(generator, noise_block * parts + part,
                            self->waves + imaginary * TW_SIGNAL_BLOCK, noisy);
        for (size_t i = 0; parts > 1 && i < steps; i++)
            self->interleaved[i * parts + part] = noisy[i];
    }
    size_t streams = self->pulsar.period > 0 ? self->recording->streams : 0;
    for (size_t stream = 0; stream < streams; stream++)
        tw_pulsar_add(&self->pulsar, stream, noise_block,
                      self->interleaved + stream * parts / streams, parts);
    return pack(self, steps * parts);
}
