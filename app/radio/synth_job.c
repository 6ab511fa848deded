#include "app/radio/synth_job.h"

#include <math.h>
#include <string.h>

#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/output_file.h"
#include "io/read/dada/header.h"
#include "io/read/foreign.h"
#include "io/text/text.h"

enum { DADA, RAW };
static const char *const format_names[] = {"dada", "raw", NULL};

/* The real numbers of a time step. */
enum { MOST_PARTS = 2 * TW_MOST_POLS };

typedef struct job {
    const tw_synth_request *request;
    int format;
    size_t parts;
    tw_signal_generator generator;
    tw_output_file file;
    float *waves, *noisy, *interleaved;
    void *packed;
    uint64_t samples, clipped;
} job;

static bool is_other_format(const char *path) {
    static const char *const readable[] = {"wav", "rf64", "sigmf", "sigmf-meta", "vdif", "guppi"};
    for (size_t i = 0; i < TW_COUNT(readable); i++) {
        if (tw_has_extension(path, readable[i]))
            return true;
    }
    return tw_foreign_extension(path) != NULL;
}

static twite_status choose_format(job *self) {
    const tw_synth_request *request = self->request;
    if (!request->output_format) {
        if (is_other_format(request->output))
            return TW_FAIL(TWITE_ERROR_ARGUMENT,
                           "%s: synth writes PSRDADA or raw samples; end the name in .dada or .bin",
                           request->output);
        const char *dot = strrchr(tw_base_name(request->output), '.');
        const tw_dtype *named = dot ? tw_dtype_named(dot + 1) : NULL;
        if (named && named != request->recording.dtype)
            return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: the samples would be %s; give --dtype %s",
                           request->output, request->recording.dtype->name, named->name);
        bool dada =
            tw_has_extension(request->output, "dada") || tw_output_is_direct(request->output);
        self->format = dada ? DADA : RAW;
        return TWITE_OK;
    }
    self->format = tw_find_word(format_names, request->output_format);
    if (self->format < 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--output-format: '%s' is not dada or raw",
                       request->output_format);
    return TWITE_OK;
}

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

static twite_status make_generator(job *self) {
    const tw_synth_request *request = self->request;
    tw_signal_generator *generator = &self->generator;
    generator->complex_samples = request->recording.dtype->complex_samples;
    generator->noise = request->noise;
    generator->seed = request->seed;
    generator->wave_count = request->sweeps.count;
    for (size_t i = 0; i < generator->wave_count; i++) {
        const tw_sweep *sweep = &request->sweeps.list[i];
        double from = 0;
        double to = 0;
        TW_TRY(baseband_frequency(&request->recording, sweep->from, &from));
        TW_TRY(baseband_frequency(&request->recording, sweep->to, &to));
        generator->waves[i] =
            (tw_wave){from, (to - from) / (double)request->samples, sweep->amplitude};
    }
    self->parts = request->recording.streams * (generator->complex_samples ? 2 : 1);
    size_t block_bytes = TW_SIGNAL_BLOCK * sizeof(float);
    self->waves = tw_arena_array(&generator->arena, 2, block_bytes);
    self->noisy = tw_arena_array(&generator->arena, 1, block_bytes);
    self->interleaved = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    self->packed = tw_arena_array(&generator->arena, MOST_PARTS, block_bytes);
    return tw_signal_init(generator);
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

static const void *pack(job *self, size_t count) {
    int32_t codes[MOST_PARTS * TW_SIGNAL_BLOCK];
    twite_sample_type type = self->request->recording.dtype->type;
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
static twite_status write_block(job *self, uint64_t block, size_t steps) {
    const tw_signal_generator *generator = &self->generator;
    size_t parts = self->parts;
    float *noisy = parts == 1 ? self->interleaved : self->noisy;
    tw_signal_waves(generator, block, self->waves, self->waves + TW_SIGNAL_BLOCK);
    for (size_t part = 0; part < parts; part++) {
        size_t imaginary = generator->complex_samples ? part % 2 : 0;
        tw_signal_add_noise(generator, block * parts + part,
                            self->waves + imaginary * TW_SIGNAL_BLOCK, noisy);
        for (size_t i = 0; parts > 1 && i < steps; i++)
            self->interleaved[i * parts + part] = noisy[i];
    }
    self->samples += steps;
    return tw_output_write(&self->file, pack(self, steps * parts),
                           steps * tw_recording_step_bytes(&self->request->recording));
}

static twite_status write_recording(job *self, double started) {
    const tw_synth_request *request = self->request;
    size_t step_bytes = tw_recording_step_bytes(&request->recording);
    char header[TW_DADA_USUAL_HEADER_BYTES];
    tw_dada_compose(header, &request->recording, request->samples * step_bytes, "twite", "");
    TW_TRY(tw_output_write(&self->file, header, self->format == DADA ? sizeof header : 0));
    double reported = 0;
    for (uint64_t block = 0; self->samples < request->samples && !tw_interrupted(); block++) {
        TW_TRY(write_block(self, block,
                           tw_at_most(TW_SIGNAL_BLOCK, request->samples - self->samples)));
        tw_progress progress = {self->samples, request->samples, tw_clock() - started,
                                .rate = request->recording.rate};
        tw_report_if_due(request->observer, &reported, progress);
    }
    TW_TRY(tw_output_flush(&self->file));
    if (self->format == DADA && self->samples < request->samples && self->file.seekable) {
        tw_dada_compose(header, &request->recording, self->samples * step_bytes, "twite", "");
        TW_TRY(tw_output_patch(&self->file, 0, header, sizeof header));
    }
    return tw_output_commit(&self->file);
}

static twite_status run(job *self, tw_synth_result *result) {
    double started = tw_clock();
    const tw_dtype *dtype = self->request->recording.dtype;
    if (dtype->coding != TW_CODING_NATIVE)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--dtype %s: synth writes ri8, ru8, ri16_le, rf32_le, ci8, cu8, ci16_le or "
                       "cf32_le",
                       dtype->name);
    TW_TRY(choose_format(self));
    TW_TRY(make_generator(self));
    TW_TRY(tw_output_open(&self->file, self->request->output,
                          (tw_output_rules){.force = self->request->force}));
    TW_TRY(tw_output_refuse_terminal(&self->file));
    TW_TRY(write_recording(self, started));
    *result = (tw_synth_result){format_names[self->format], self->samples, self->file.size,
                                (double)self->clipped / (double)(self->samples * self->parts),
                                tw_clock() - started};
    return TWITE_OK;
}

twite_status tw_synth_run(const tw_synth_request *request, tw_synth_result *result) {
    job self = {.request = request};
    twite_status status = run(&self, result);
    tw_output_close(&self.file);
    tw_arena_free(&self.generator.arena);
    return status;
}
