#include "radio/power/kurtosis.h"

#include <math.h>
#include <string.h>

/* The first parts are short, so that a brief observation has several. */
enum { SHORT_PART_FRAMES = 64, SHORT_PARTS = 16, PART_FRAMES = 256 };

/* Weak interference passes in each part, but shows in the sum of the parts' deviations. One above
 * this limit is a burst, and is not added; that lowers the mean of noise by less than the bias. */
static const double most_pooled_deviation = 6;
static const double pooled_bias = 0.03;

/* Narrow interference stays with the whole integration's test, which is the more sensitive. */
static const double most_flagged_share = 0.25;

tw_kurtosis_test tw_kurtosis_test_of(double frames) {
    double variance = 4 * frames * frames / ((frames - 1) * (frames + 2) * (frames + 3));
    return (tw_kurtosis_test){frames, frames < TWITE_KURTOSIS_MIN_FRAMES ? (double)INFINITY
                                                                         : sqrt(variance)};
}

/* How far the kurtosis is above 1; 0 where it says nothing. */
static double excess_of(const tw_layout *layout, double frames, size_t channel, double sum,
                        double squares) {
    /* The DC of real samples is real, so its kurtosis is 2. */
    bool real_dc = layout->has_real_dc && channel == 0;
    return !real_dc && sum > 0
               ? (frames + 1) / (frames - 1) * (frames * squares / (sum * sum) - 1) - 1
               : 0;
}

bool tw_kurtosis_flags(const tw_layout *layout, tw_kurtosis_test test, size_t channel, double sum,
                       double squares) {
    return fabs(excess_of(layout, test.frames, channel, sum, squares)) >
           layout->options.kurtosis_sigma * test.spread;
}

/* The state's arrays. Sums are by plane and the others by input, in the backend's order. */
typedef struct parts {
    double *closed; /* The number of parts so far. */
    double *kept_sums, *kept_frames, *deviations;
    double *sums, *squares; /* Of the open part, */
    double *valid_frames;   /* with one of these for each input, */
    double *frames;         /* and one of these in all. */
} parts;

static parts parts_of(const tw_backend *backend, double *state) {
    size_t sums = backend->layout->planes * backend->sums_size;
    size_t inputs = backend->layout->inputs * backend->sums_size;
    double *kept = state + 1;
    double *open = kept + sums + 2 * inputs;
    double *counts = open + sums + inputs;
    return (parts){state, kept,        kept + sums, kept + sums + inputs,
                   open,  open + sums, counts,      counts + backend->layout->inputs};
}

size_t tw_partwise_size(const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    if (layout->options.kurtosis_sigma == 0 || layout->options.integrate > 0)
        return 0;
    return (2 * layout->planes + 3 * layout->inputs) * backend->sums_size + layout->inputs + 2;
}

/* Of one input or, where there are cross products, of the coarse channel's P and Q together. */
static void keep_passing(const tw_backend *backend, const parts *self, size_t input) {
    const tw_layout *layout = backend->layout;
    size_t pitch = layout->options.coarse_channels * backend->sums_size;
    size_t streams = tw_layout_joint_streams(layout);
    tw_kurtosis_test test = tw_kurtosis_test_of(self->valid_frames[input]);
    for (size_t channel = 0; channel < layout->geometry.shape.channels && isfinite(test.spread);
         channel++) {
        size_t place = input * backend->sums_size + backend->places[channel];
        bool flagged = false;
        for (size_t at = place; at < place + streams * pitch; at += pitch) {
            double deviation =
                excess_of(layout, test.frames, channel, self->sums[at], self->squares[at]) /
                test.spread;
            flagged = flagged || fabs(deviation) > layout->options.kurtosis_sigma;
            self->deviations[at] += deviation > most_pooled_deviation ? 0 : deviation;
        }
        for (size_t i = 0; !flagged && i < streams * streams; i++)
            self->kept_sums[place + i * pitch] += self->sums[place + i * pitch];
        for (size_t i = 0; !flagged && i < streams; i++)
            self->kept_frames[place + i * pitch] += test.frames;
    }
}

static void close_part(const tw_backend *backend, const parts *self) {
    const tw_layout *layout = backend->layout;
    for (size_t input = 0; input < layout->inputs / tw_layout_joint_streams(layout); input++)
        keep_passing(backend, self, input);
    *self->closed += *self->frames >= TWITE_KURTOSIS_MIN_FRAMES;
    memset(self->sums, 0, (size_t)(self->frames + 1 - self->sums) * sizeof(double));
}

void tw_partwise_add(const tw_backend *backend, double *state, const tw_sums *unit, size_t frames) {
    const tw_layout *layout = backend->layout;
    parts self = parts_of(backend, state);
    for (size_t i = 0; i < layout->planes * backend->sums_size; i++)
        self.sums[i] += (double)unit->sums[i];
    for (size_t i = 0; i < layout->inputs * backend->sums_size; i++)
        self.squares[i] += tw_square_at(backend, unit, i) * backend->square_unit;
    for (size_t input = 0; input < layout->inputs; input++)
        self.valid_frames[input] += unit->valid_frames[input];
    *self.frames += (double)frames;
    if (*self.frames >= (*self.closed < SHORT_PARTS ? SHORT_PART_FRAMES : PART_FRAMES))
        close_part(backend, &self);
}

/* A channel that fails in most parts has interference, and the rest of it is not to be trusted. */
static bool is_kept(const tw_layout *layout, const parts *self, size_t place,
                    uint64_t valid_frames) {
    double limit =
        layout->options.kurtosis_sigma * sqrt(*self->closed) + pooled_bias * *self->closed;
    return self->kept_frames[place] > 0 && 2 * self->kept_frames[place] >= (double)valid_frames &&
           fabs(self->deviations[place]) <= limit;
}

void tw_partwise_finish(const tw_backend *backend, double *state, const uint64_t *valid_frames,
                        size_t flagged, float *means) {
    const tw_layout *layout = backend->layout;
    size_t size = backend->sums_size;
    parts self = parts_of(backend, state);
    close_part(backend, &self);
    size_t lost = 0;
    for (size_t input = 0; input < layout->inputs; input++) {
        for (size_t channel = 0; channel < layout->geometry.shape.channels && valid_frames[input];
             channel++)
            lost += !is_kept(layout, &self, input * size + backend->places[channel],
                             valid_frames[input]);
    }
    bool falls_back =
        lost < flagged && (double)flagged > most_flagged_share * (double)layout->inputs *
                                                (double)layout->geometry.shape.channels;
    double scale = layout->options.sample_scale * layout->options.sample_scale / backend->energy;
    for (size_t plane = 0; falls_back && plane < layout->planes; plane++) {
        size_t input = plane < layout->inputs ? plane : plane - layout->inputs;
        for (size_t i = 0; i < size; i++)
            means[plane * size + i] = is_kept(layout, &self, input * size + i, valid_frames[input])
                                          ? (float)(self.kept_sums[plane * size + i] * scale /
                                                    self.kept_frames[input * size + i])
                                          : NAN;
    }
    memset(state, 0, tw_partwise_size(backend) * sizeof *state);
}
