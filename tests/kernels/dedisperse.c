/* The convolving filter bank's kernels, each within a whole engine, against overlap-save in double.
 */
#include <math.h>
#include <stdlib.h>

#include "core/integer.h"
#include "kernels/check.h"
#include "radio/dedisperse/kernels.h"
#include "twite/channelizer.h"

enum { STREAMS = 2, TRANSFORMS = 3, INTEGRATE = 37 };

typedef struct trial {
    size_t channels;
    twite_sample_type type;
    bool real, crossed, squares, align;
    twite_dispersion medium;
    twite_engine_info timing;
    size_t steps, frames;
    char *samples;
    double complex *expected; /* By frame, stream and channel. */
    error_sum errors;
    size_t received;
} trial;

static size_t frame_steps(const trial *self) {
    return self->channels << self->real;
}

static double seconds_late(const trial *self, double hertz) {
    return TWITE_DISPERSION_CONSTANT * self->medium.dm * 1e12 / (hertz * hertz);
}

static double complex turned(double turns) {
    return cexp(2 * M_PI * turns * (double complex)I);
}

static double sample_at(const trial *self, size_t index) {
    return number_at(self->samples, index, self->type);
}

/* The frames of a channel in one transform, each at its place once it has been aligned. */
static void expect_channel(trial *self, const double complex *bins, size_t transform,
                           size_t input) {
    size_t channel = input % self->channels;
    size_t length = self->timing.transform_steps / frame_steps(self);
    double rate = self->medium.rate / (double)frame_steps(self);
    double top = self->medium.freq + ((double)self->channels - 1) / 2 * rate;
    double centre = top - (double)(self->channels - 1 - channel) * rate;
    double reference = seconds_late(self, self->medium.freq);
    double delay = self->align ? rate * (seconds_late(self, centre) - reference) : 0;
    double least = self->align ? round(rate * (seconds_late(self, top) - reference)) : 0;
    double half = self->real ? 0.5 : 0;
    double complex *series = must_allocate(length, sizeof *series);
    for (size_t bin = 0; bin < length; bin++) {
        double share = ((double)bin + half) / (double)length - 0.5;
        double offset = share * rate;
        size_t place = channel * length + bin + (self->real ? 0 : self->timing.transform_steps / 2);
        series[(bin + length / 2) % length] =
            conj(bins[place % self->timing.transform_steps] *
                 turned(share * (delay - round(delay)) -
                        seconds_late(self, centre) * offset * offset / (centre + offset)));
    }
    reference_dft(series, length);
    size_t lead = (size_t)((double)self->timing.lead_frames + least);
    for (size_t i = 0; i < self->timing.transform_frames; i++) {
        size_t frame =
            transform * self->timing.transform_frames + i - (size_t)(round(delay) - least);
        if (frame < self->frames)
            self->expected[frame * STREAMS * self->channels + input] =
                conj(series[lead + i]) * turned(half * (double)(lead + i) / (double)length) /
                sqrt((double)(length * self->timing.transform_steps));
    }
    free(series);
}

static void expect(trial *self) {
    size_t length = self->timing.transform_steps;
    double complex *bins = must_allocate(length, sizeof *bins);
    for (size_t i = 0; i < (size_t)TRANSFORMS * STREAMS; i++) {
        size_t first = i / STREAMS * self->timing.transform_frames * frame_steps(self);
        for (size_t step = 0; step < length; step++) {
            size_t at = (first + step) * STREAMS + i % STREAMS;
            bins[step] =
                self->real
                    ? sample_at(self, at) * turned(-0.5 * (double)step / (double)length)
                    : sample_at(self, 2 * at) + sample_at(self, 2 * at + 1) * (double complex)I;
        }
        reference_dft(bins, length);
        for (size_t channel = 0; channel < self->channels; channel++)
            expect_channel(self, bins, i / STREAMS, i % STREAMS * self->channels + channel);
    }
    free(bins);
}

static int take_voltages(void *context, const twite_voltages *voltages) {
    trial *self = context;
    const float *pairs = voltages->values;
    size_t width = STREAMS * self->channels;
    for (size_t i = 0; i < voltages->frames * width; i++)
        add_error(&self->errors,
                  (double)pairs[2 * i] + (double)pairs[2 * i + 1] * (double complex)I,
                  self->expected[voltages->index * width + i]);
    self->received += voltages->frames;
    return 0;
}

/* The kurtosis of noise in so few frames is often 1 standard deviation out. */
static void compare_channel(trial *self, const twite_spectrum *spectrum, size_t channel) {
    double sums[4] = {0};
    double squares[STREAMS] = {0};
    for (size_t frame = self->received; frame < self->received + INTEGRATE; frame++) {
        const double complex *p = self->expected + frame * STREAMS * self->channels + channel;
        double complex cross = *p * conj(p[self->channels]);
        const double products[] = {pow(cabs(*p), 2), pow(cabs(p[self->channels]), 2), creal(cross),
                                   cimag(cross)};
        for (size_t i = 0; i < 4; i++)
            sums[i] += products[i];
        for (size_t i = 0; i < STREAMS; i++)
            squares[i] += products[i] * products[i];
    }
    double m = INTEGRATE;
    for (size_t i = 0; i < spectrum->products; i++) {
        float value = spectrum->values[i * self->channels + channel];
        if (!isnan(value) || !self->squares)
            add_error(&self->errors, value, sums[i] / m);
        if (i >= STREAMS || !self->squares)
            continue;
        double sigmas = fabs((m + 1) / (m - 1) * (m * squares[i] / pow(sums[i], 2) - 1) - 1) /
                        sqrt(4 * m * m / ((m - 1) * (m + 2) * (m + 3)));
        if (fabs(sigmas - 1) > 1e-3 &&
            spectrum->flags[i * self->channels + channel] != (sigmas > 1))
            self->errors.error = NAN;
    }
}

static int take_powers(void *context, const twite_spectrum *spectrum) {
    trial *self = context;
    for (size_t channel = 0; channel < self->channels; channel++)
        compare_channel(self, spectrum, channel);
    self->received += INTEGRATE;
    return 0;
}

static twite_engine *make_engine(trial *self, bool detects) {
    twite_channelizer *channelizer = NULL;
    twite_spectrometer *spectrometer = NULL;
    if (detects)
        twite_spectrometer_create(
            &(twite_spectrometer_options){
                sizeof(twite_spectrometer_options), self->channels, INTEGRATE, STREAMS,
                .threads = 2, .sample_type = self->type, .complex_samples = !self->real,
                .products = self->crossed ? TWITE_PRODUCTS_COHERENCE : TWITE_PRODUCTS_PPQQ,
                .sink = take_powers, .sink_context = self, .kurtosis_sigma = self->squares,
                .dispersion = &self->medium},
            &spectrometer);
    else
        twite_channelizer_create(
            &(twite_channelizer_options){
                sizeof(twite_channelizer_options), self->channels, .streams = STREAMS, .threads = 2,
                .sample_type = self->type, .complex_samples = !self->real, .sink = take_voltages,
                .sink_context = self, .dispersion = &self->medium},
            &channelizer);
    return detects ? twite_spectrometer_engine(spectrometer)
                   : twite_channelizer_engine(channelizer);
}

/* The samples go in twice, in pieces with flushes between them. */
static bool agrees(trial self, bool detects) {
    self.medium = (twite_dispersion){sizeof self.medium, 0.01 * (double)self.channels, 400e6,
                                     self.real ? 16e6 : 8e6, .align = self.align};
    self.timing.size = sizeof self.timing;
    twite_engine *engine = make_engine(&self, detects);
    if (twite_engine_describe(engine, &self.timing) != TWITE_OK)
        return false;
    self.steps = self.timing.transform_steps +
                 (TRANSFORMS - 1) * self.timing.transform_frames * frame_steps(&self);
    self.frames = TRANSFORMS * self.timing.transform_frames - (size_t)self.timing.sweep_frames;
    self.samples = guarded(self.steps * self.timing.step_bytes, 0);
    fill_random(self.samples, self.steps * STREAMS * (self.real ? 1 : 2), self.type);
    self.expected = guarded(self.frames * STREAMS * self.channels * sizeof *self.expected, 0);
    expect(&self);
    bool passed = true;
    for (size_t round = 0; round < 2; round++) {
        self.received = 0;
        for (size_t done = 0, count = 0; done < self.steps; done += count) {
            count =
                tw_min(self.steps - done, round ? self.steps : 1 + random_below(self.steps / 4));
            twite_engine_push(engine, self.samples + done * self.timing.step_bytes, count);
            twite_engine_flush(engine);
        }
        passed &= self.received == (detects ? self.frames / INTEGRATE * INTEGRATE : self.frames);
        passed &= twite_engine_finish(engine) == TWITE_OK;
    }
    twite_engine_destroy(engine);
    return passed && error_within(self.errors, 2 * float_tolerance(self.timing.transform_steps));
}

static void check_voltages(const tw_dedisperse_kernels *kernels) {
    for (size_t i = 0; i < (size_t)2 * TW_NUMBER_TYPES; i++)
        report(agrees((trial){32, (twite_sample_type)(i / 2), .real = i % 2}, false),
               (any_kernel *)kernels->load_strips[i / 2][i % 2], "strips of type %zu, real %zu",
               i / 2, i % 2);
    const struct {
        any_kernel *kernel;
        trial own;
    } others[] = {{(any_kernel *)kernels->gather_bins[0], {64, .align = true}},
                  {(any_kernel *)kernels->gather_bins[1], {64, .real = true, .align = true}},
                  {(any_kernel *)kernels->store_frames, {4, .align = true}},
                  {(any_kernel *)kernels->fold_real, {1, .real = true}},
                  {(any_kernel *)kernels->multiply, {1, .real = false}},
                  {(any_kernel *)kernels->multiply_mirrored, {8, .real = true}}};
    for (size_t i = 0; i < TW_COUNT(others); i++)
        report(agrees(others[i].own, false), others[i].kernel, "dedispersed voltages, case %zu", i);
}

void check_dedisperse_kernels(tw_isa isa) {
    const tw_dedisperse_kernels *kernels = tw_dedisperse_kernels_for(isa);
    check_voltages(kernels);
    for (size_t i = 0; i < 16; i++) {
        trial own = {i / 8 ? 32 : 2, .crossed = i / 4 % 2, .squares = i / 2 % 2, .align = i % 2};
        report(agrees(own, true),
               (any_kernel *)(i / 8 ? kernels->add_lanes[own.crossed][own.squares][own.align]
                                    : kernels->add_pairs[own.crossed][own.squares]),
               "dedispersed sums, case %zu", i);
    }
    report_coverage("dedispersion", kernels, kernels + 1);
}
