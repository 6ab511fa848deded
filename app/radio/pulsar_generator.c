#include "app/radio/pulsar_generator.h"

#include <math.h>

#include "core/error.h"
#include "core/integer.h"

enum { SHORTEST = 16, LONGEST = 1 << 20, ENVELOPE_STEPS = 1 << 16 };

/* At the band's centre, the pulse is in the middle of a turn. */
static const double peak_phase = 0.5;

static double seconds_late(const tw_pulsar_generator *self, double hertz) {
    return self->dm > 0 ? TWITE_DISPERSION_CONSTANT * self->dm * 1e12 / (hertz * hertz) : 0;
}

static bool is_complex(const tw_pulsar_generator *self) {
    return self->recording->dtype->complex_samples;
}

/* Real samples are the real part of the positive frequencies. */
static size_t used_bins(const tw_pulsar_generator *self) {
    return is_complex(self) ? self->length : self->length / 2;
}

static void fill_tables(const tw_pulsar_generator *self) {
    const tw_recording *recording = self->recording;
    for (size_t bin = 0; bin < used_bins(self); bin++) {
        double share = (double)bin / (double)self->length;
        double offset = (share < 0.5 ? share : share - 1) * recording->rate;
        double sky =
            tw_recording_zero_frequency(recording) + (recording->lower_sideband ? -offset : offset);
        double turns =
            (seconds_late(self, sky) - seconds_late(self, recording->centre)) / self->period;
        self->delays[bin] = (float)(turns - floor(turns));
    }
    double scale = self->amplitude / sqrt((double)used_bins(self));
    for (size_t i = 0; i < ENVELOPE_STEPS; i++) {
        double widths = (((double)i + 0.5) / ENVELOPE_STEPS - peak_phase) / self->width;
        double level = exp2(-2 * widths * widths);
        self->envelope[i] = level > 1e-6 ? (float)(scale * level) : 0;
    }
    for (size_t i = 0; i < self->length; i++)
        self->window[i] = (float)sin(M_PI * ((double)i + 0.5) / (double)self->length);
}

twite_status tw_pulsar_init(tw_pulsar_generator *self, tw_signal_generator *noise,
                            const tw_recording *recording) {
    self->noise = noise;
    self->recording = recording;
    if (self->dm > 0 && !(recording->centre > recording->bandwidth / 2))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--pulsar: the band reaches 0 Hz, where dispersion has no end; give its "
                       "centre with --freq");
    double slope = self->dm > 0 ? 2 * seconds_late(self, recording->centre) / recording->centre : 0;
    double steps = 1.5 * recording->rate * fmax(sqrt(slope), self->width * self->period / 64);
    self->length = (size_t)1 << tw_log2((size_t)fmin(fmax(steps, SHORTEST), LONGEST));
    tw_arena *arena = &noise->arena;
    self->delays = tw_arena_array(arena, self->length, sizeof(float));
    self->envelope = tw_arena_array(arena, ENVELOPE_STEPS, sizeof(float));
    self->window = tw_arena_array(arena, self->length, sizeof(float));
    self->bins = tw_arena_array(arena, self->length, 2 * sizeof(float));
    for (size_t i = 0; i < 2 * recording->streams; i++)
        self->made[i / 2][i % 2] = tw_arena_array(arena, self->length, 2 * sizeof(float));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    fill_tables(self);
    TW_TRY(twite_fft_plan_create(&(twite_fft_options){sizeof(twite_fft_options), self->length,
                                                      .inverse = 1, .norm = TWITE_FFT_NORM_NONE},
                                 &self->plan));
    return twite_fft_workspace_create(self->plan, 1, &self->workspace);
}

void tw_pulsar_free(tw_pulsar_generator *self) {
    twite_fft_workspace_destroy(self->workspace);
    twite_fft_plan_destroy(self->plan);
}

/* Spectrum `number` has its middle at that many half lengths. */
static const float *samples_of(tw_pulsar_generator *self, size_t stream, uint64_t number) {
    float *samples = self->made[stream][number % 2];
    if (self->numbers[stream][number % 2] == number + 1)
        return samples;
    self->numbers[stream][number % 2] = number + 1;
    double turns =
        ((double)number * (double)self->length - 1) / 2 / self->recording->rate / self->period;
    float phase = (float)(turns - floor(turns) + 1);
    uint64_t state = tw_next_random(&(uint64_t){~self->noise->seed}) + 2 * number + stream;
    state = tw_next_random(&state);
    for (size_t bin = 0; bin < used_bins(self); bin++) {
        float level = self->envelope[(uint32_t)((phase - self->delays[bin]) * ENVELOPE_STEPS) %
                                     ENVELOPE_STEPS];
        uint64_t bits = level > 0 ? tw_next_random(&state) : 0;
        self->bins[2 * bin] = level * self->noise->normals[(uint16_t)bits];
        self->bins[2 * bin + 1] = level * self->noise->normals[(uint16_t)(bits >> 16)];
    }
    twite_fft_execute(self->plan, self->workspace, self->bins, samples);
    return samples;
}

void tw_pulsar_add(tw_pulsar_generator *self, size_t stream, uint64_t block, float *steps,
                   size_t parts) {
    size_t half = self->length / 2;
    size_t count = tw_min(half, TW_SIGNAL_BLOCK);
    for (uint64_t step = block * TW_SIGNAL_BLOCK; step < (block + 1) * TW_SIGNAL_BLOCK;
         step += count) {
        const float *falling = samples_of(self, stream, step / half) + 2 * half;
        const float *rising = samples_of(self, stream, step / half + 1);
        for (size_t i = step % half, end = i + count; i < end; i++, steps += parts) {
            /* gcc 12 drops the real case of a loop over one or two parts. */
            steps[0] += self->window[half + i] * falling[2 * i] + self->window[i] * rising[2 * i];
            if (is_complex(self))
                steps[1] += self->window[half + i] * falling[2 * i + 1] +
                            self->window[i] * rising[2 * i + 1];
        }
    }
}
