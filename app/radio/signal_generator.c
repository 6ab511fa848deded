#include "app/radio/signal_generator.h"

#include <math.h>
#include <string.h>

/* Noise is drawn from this many equally likely values, which reach 4.3 standard deviations. A
 * table is ten times quicker than a logarithm for each sample. */
enum { QUANTILES = 1 << 16 };

static void fill_quantiles(float *quantiles, float *normals, double deviation) {
    double x = 0;
    for (size_t i = 0; i < QUANTILES / 2; i++) {
        double probability = 0.5 + ((double)i + 0.5) / QUANTILES;
        /* Newton's method, from the quantile before. */
        for (int round = 0; round < (x < 2.5 ? 1 : 8); round++)
            x += (probability - 0.5 * erfc(-x * M_SQRT1_2)) * sqrt(2 * M_PI) * exp(x * x / 2);
        quantiles[QUANTILES / 2 + i] = (float)(deviation * x);
        quantiles[QUANTILES / 2 - 1 - i] = (float)(-deviation * x);
        normals[2 * i] = (float)x;
        normals[2 * i + 1] = (float)-x;
    }
}

typedef struct phasor {
    double re, im;
} phasor;

static phasor phasor_of(long double cycles, double amplitude) {
    double angle = 2 * M_PI * (double)(cycles - floorl(cycles));
    return (phasor){amplitude * cos(angle), amplitude * sin(angle)};
}

static phasor times(phasor a, phasor b) {
    return (phasor){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static long double cycles_at(const tw_wave *wave, long double sample) {
    return sample * ((long double)wave->frequency + (long double)wave->sweep * sample / 2);
}

twite_status tw_signal_init(tw_signal_generator *generator) {
    tw_arena *arena = &generator->arena;
    generator->quantiles = tw_arena_array(arena, QUANTILES, sizeof(float));
    generator->normals = tw_arena_array(arena, QUANTILES, sizeof(float));
    generator->phasors =
        tw_arena_array(arena, generator->wave_count * 2 * TW_SIGNAL_BLOCK, sizeof(float));
    if (arena->failed)
        return TWITE_ERROR_MEMORY;
    fill_quantiles(generator->quantiles, generator->normals, generator->noise);
    for (size_t wave = 0; wave < generator->wave_count; wave++) {
        float *cosines = generator->phasors + wave * 2 * TW_SIGNAL_BLOCK;
        for (size_t i = 0; i < TW_SIGNAL_BLOCK; i++) {
            phasor turn = phasor_of(cycles_at(&generator->waves[wave], (long double)i), 1);
            cosines[i] = (float)turn.re;
            cosines[TW_SIGNAL_BLOCK + i] = (float)turn.im;
        }
    }
    return TWITE_OK;
}

static void add_mixture(float *restrict sum, const float *restrict cosines, float of_cosine,
                        float of_sine) {
    for (size_t i = 0; i < TW_SIGNAL_BLOCK; i++)
        sum[i] += of_cosine * cosines[i] + of_sine * cosines[TW_SIGNAL_BLOCK + i];
}

/* Any block of a chirp is its first block times a tone, of the frequency gained since. The tone is
 * made in strides from one short table, so that the loop has no chain of dependent products. */
static void add_chirp(const float *restrict cosines, long double gained, phasor start,
                      float *restrict real, float *restrict imaginary) {
    enum { STRIDE = 64 };
    float tone[2][STRIDE];
    phasor step = phasor_of(gained, 1);
    phasor stride = {1, 0};
    for (size_t i = 0; i < STRIDE; i++, stride = times(stride, step)) {
        tone[0][i] = (float)stride.re;
        tone[1][i] = (float)stride.im;
    }
    const float *sines = cosines + TW_SIGNAL_BLOCK;
    for (size_t first = 0; first < TW_SIGNAL_BLOCK; first += STRIDE, start = times(start, stride)) {
        for (size_t i = 0; i < STRIDE; i++) {
            float re = (float)start.re * tone[0][i] - (float)start.im * tone[1][i];
            float im = (float)start.re * tone[1][i] + (float)start.im * tone[0][i];
            real[first + i] += re * cosines[first + i] - im * sines[first + i];
            imaginary[first + i] += re * sines[first + i] + im * cosines[first + i];
        }
    }
}

void tw_signal_waves(const tw_signal_generator *generator, uint64_t block, float *real,
                     float *imaginary) {
    memset(real, 0, TW_SIGNAL_BLOCK * sizeof(float));
    memset(imaginary, 0, TW_SIGNAL_BLOCK * sizeof(float));
    /* The phase is worked out anew for each block, so no error builds up. */
    long double first = (long double)block * TW_SIGNAL_BLOCK;
    for (size_t i = 0; i < generator->wave_count; i++) {
        const tw_wave *wave = &generator->waves[i];
        phasor start = phasor_of(cycles_at(wave, first), wave->amplitude);
        const float *cosines = generator->phasors + i * 2 * TW_SIGNAL_BLOCK;
        if (wave->sweep != 0) {
            add_chirp(cosines, (long double)wave->sweep * first, start, real, imaginary);
            continue;
        }
        add_mixture(real, cosines, (float)start.re, (float)-start.im);
        if (generator->complex_samples)
            add_mixture(imaginary, cosines, (float)start.im, (float)start.re);
    }
}

static const uint64_t golden_gamma = 0x9E3779B97F4A7C15U;

uint64_t tw_next_random(uint64_t *state) {
    uint64_t bits = *state += golden_gamma;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

void tw_signal_add_noise(const tw_signal_generator *generator, uint64_t sequence,
                         const float *values, float *noisy) {
    const float *quantiles = generator->quantiles;
    uint64_t state = tw_next_random(&(uint64_t){generator->seed}) +
                     sequence * (TW_SIGNAL_BLOCK / 4) * golden_gamma;
    for (size_t i = 0; i < TW_SIGNAL_BLOCK; i += 4) {
        uint64_t bits = tw_next_random(&state);
        float drawn[4];
        for (size_t j = 0; j < 4; j++)
            drawn[j] = values[i + j] + quantiles[bits >> 16 * j & (QUANTILES - 1)];
        memcpy(noisy + i, drawn, sizeof drawn);
    }
}
