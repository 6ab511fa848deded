#include "spectrometer/channelizer.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "spectrometer/power.h"
#include "spectrometer/window.h"

/* Returns the offset. A few lines more keep arrays of a power of two out of each other's sets. */
static size_t reserve(tw_channelizer *self, size_t bytes) {
    size_t offset = self->scratch_bytes;
    self->scratch_bytes += tw_round_up(bytes, TW_CACHE_LINE) + (size_t)5 * TW_CACHE_LINE;
    return offset;
}

static twite_status make_window(tw_channelizer *self, tw_arena *arena) {
    size_t numbers = 2 * self->options.channels;
    tw_roots roots;
    TW_TRY(tw_roots_init(&roots, arena, self->frame_steps));
    self->window = tw_arena_array(arena, numbers, sizeof(float));
    if (!self->window)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 0; i < numbers; i++)
        self->window[i] = (float)tw_window_weight(self->options.window, &roots,
                                                  self->options.complex_samples ? i / 2 : i);
    return TWITE_OK;
}

static twite_status plan_floats(tw_channelizer *self, tw_arena *arena, tw_isa isa) {
    const tw_channelizer_options *options = &self->options;
    tw_planner planner;
    TW_TRY(tw_planner_init(&planner, arena, isa, TWITE_F32, 1));
    self->line = tw_plan_line(
        &planner, (tw_line_problem){self->frame_steps, !options->complex_samples, .scale = 1});
    if (!self->line)
        return TWITE_ERROR_MEMORY;
    self->period = 1;
    self->offsets.bins = reserve(self, (options->channels + 1) * planner.pair_bytes);
    self->offsets.buffer = reserve(self, self->line->buffer_bytes);
    self->offsets.stack = reserve(self, self->line->stack_bytes);
    return options->window == TWITE_WINDOW_RECT ? TWITE_OK : make_window(self, arena);
}

static twite_status plan_fixed(tw_channelizer *self, tw_arena *arena, tw_isa isa) {
    const tw_channelizer_options *options = &self->options;
    tw_q15_problem problem = {self->frame_steps, !options->complex_samples, false,
                              options->sample_type};
    TW_TRY(tw_q15_init(&self->fixed, arena, isa, problem));
    self->period = self->fixed.output_blocks;
    self->offsets.bins = reserve(self, (options->channels + 1) * TW_Q15_PAIR_BYTES);
    self->offsets.exponents = reserve(self, self->period * sizeof(int16_t));
    self->offsets.buffer = reserve(self, self->fixed.buffer_bytes);
    self->offsets.stack = reserve(self, self->fixed.stack_bytes);
    return tw_window_fixed_transform(&self->fixed, arena, options->window);
}

twite_status tw_channelizer_init(tw_channelizer *self, tw_arena *arena, tw_isa isa,
                                 tw_channelizer_options options) {
    size_t steps = options.channels * (options.complex_samples ? 1 : 2);
    size_t sample_bytes = tw_number_bytes(options.sample_type) * (options.complex_samples ? 2 : 1);
    *self = (tw_channelizer){options,
                             tw_spectrometer_kernels_for(isa),
                             tw_voltage_kernels_for(isa),
                             steps,
                             sample_bytes,
                             .frame_bytes = steps * sample_bytes * options.inputs};
    tw_fp_mode mode = tw_fp_mode_enter();
    self->scale = 1 / sqrt(tw_window_energy(options.window, steps));
    twite_status status =
        (options.arithmetic == TWITE_ARITHMETIC_Q15 ? plan_fixed : plan_floats)(self, arena, isa);
    tw_fp_mode_restore(mode);
    self->offsets.scales = reserve(self, 2 * (self->period + TW_VOLTAGE_STEP) * sizeof(float));
    for (size_t i = 0; i < options.inputs && options.inputs > 1; i++)
        self->offsets.inputs[i] = reserve(self, steps * sample_bytes);
    return status;
}

/* Samples of 16 bits or fewer keep the exponent far inside the range of floats. */
static float power_of_two(int exponent) {
    uint32_t bits = (uint32_t)(127 + exponent) << 23;
    float power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The sign of the imaginary part's scale conjugates a lower sideband. */
static void set_scales(const tw_channelizer *self, const int16_t *exponents, float scale,
                       char *scratch) {
    float *scales = (float *)(void *)(scratch + self->offsets.scales);
    float imaginary_scale = self->options.lower_sideband ? -scale : scale;
    for (size_t i = 0; i < self->period; i++) {
        scales[2 * i] = scale * power_of_two(exponents[i]);
        scales[2 * i + 1] = imaginary_scale * power_of_two(exponents[i]);
    }
    for (size_t filled = self->period; filled < self->period + TW_VOLTAGE_STEP; filled *= 2)
        memcpy(scales + 2 * filled, scales,
               2 * tw_min(filled, self->period + TW_VOLTAGE_STEP - filled) * sizeof(float));
}

static void transform(const tw_channelizer *self, const char *samples, float scale, char *scratch) {
    tw_scratch own = {scratch + self->offsets.buffer, .stack = scratch + self->offsets.stack};
    char *bins = scratch + self->offsets.bins;
    if (!self->line) {
        int16_t *exponents = (int16_t *)(void *)(scratch + self->offsets.exponents);
        tw_q15_run(&self->fixed, samples, NULL, bins, exponents, &own);
        set_scales(self, exponents, scale, scratch);
        return;
    }
    twite_sample_type type = self->options.sample_type;
    if (type != TWITE_SAMPLE_F32 || self->window) {
        /* In place: a second array of floats crowds the caches, and is no quicker. */
        self->sample_kernels->entries[type][self->window != NULL].convert(
            samples, 2 * self->options.channels, self->window, (float *)(void *)bins);
        samples = bins;
    }
    self->line->run(self->line, samples, bins, &own);
}

/* Returns how many parts were clipped. */
static size_t store_row(const tw_channelizer *self, size_t bits, const char *scratch, char *row) {
    const tw_channelizer_options *options = &self->options;
    bool reversed = options->lower_sideband;
    tw_voltage_fn *store = self->voltage_kernels->store[!self->line][bits == 8][reversed];
    size_t pair_bytes = 2 * (bits / 8);
    /* The bins of negative frequencies are the transform's last, and the band's first. */
    size_t negative = options->complex_samples ? options->channels / 2 : 0;
    size_t others = options->channels - negative;
    tw_voltage_sweep sweep = {scratch + self->offsets.bins, 0, others,
                              (const float *)(const void *)(scratch + self->offsets.scales),
                              self->period};
    size_t clipped = store(&sweep, row + (reversed ? 0 : negative) * pair_bytes);
    sweep.first = others;
    sweep.count = negative;
    return negative ? clipped + store(&sweep, row + (reversed ? others : 0) * pair_bytes) : clipped;
}

static bool is_valid(const tw_channelizer *self, const char *samples) {
    return self->options.sample_type != TWITE_SAMPLE_F32 ||
           self->sample_kernels->all_below(samples, 2 * self->options.channels,
                                           0x1p60F / (float)self->frame_steps);
}

static void store_lost_row(size_t bits, char *row, size_t bytes) {
    if (bits == 8)
        memset(row, 0, bytes);
    for (size_t i = 0; bits == 32 && i < bytes; i += sizeof(float))
        memcpy(row + i, &(float){NAN}, sizeof(float));
}

tw_voltage_counts tw_channelizer_run(const tw_channelizer *self, const char *samples, size_t frames,
                                     tw_voltage_form form, char *output, char *scratch) {
    size_t inputs = self->options.inputs;
    size_t row_bytes = tw_channelizer_output_bytes(self, form.bits) / inputs;
    tw_voltage_counts counts = {0};
    tw_fp_mode mode = tw_fp_mode_enter();
    float scale = (float)(form.gain * self->scale);
    if (self->line)
        set_scales(self, &(int16_t){0}, scale, scratch);
    for (size_t frame = 0; frame < frames; frame++, samples += self->frame_bytes) {
        if (inputs > 1)
            self->sample_kernels->split[tw_log2(self->sample_bytes)](
                samples, self->frame_steps, scratch + self->offsets.inputs[0],
                scratch + self->offsets.inputs[1]);
        size_t valid = 0;
        for (size_t input = 0; input < inputs; input++, output += row_bytes) {
            const char *own = inputs > 1 ? scratch + self->offsets.inputs[input] : samples;
            if (!is_valid(self, own)) {
                store_lost_row(form.bits, output, row_bytes);
                continue;
            }
            transform(self, own, scale, scratch);
            counts.clipped += store_row(self, form.bits, scratch, output);
            valid++;
        }
        counts.valid_rows += valid;
        counts.lost_frames += valid < inputs;
    }
    tw_fp_mode_restore(mode);
    return counts;
}
