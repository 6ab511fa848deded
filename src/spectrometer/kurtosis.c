#include "spectrometer/kurtosis.h"

#include <math.h>
#include <string.h>

enum { PART_FRAMES = 256 };

/* Narrow interference stays with the whole integration's test, which is the more sensitive. */
static const double most_flagged_share = 0.25;

tw_kurtosis_test tw_kurtosis_test_of(const tw_layout *layout, double frames) {
    double variance = 4 * frames * frames / ((frames - 1) * (frames + 2) * (frames + 3));
    return (tw_kurtosis_test){frames, frames < TWITE_KURTOSIS_MIN_FRAMES
                                          ? (double)INFINITY
                                          : layout->options.kurtosis_sigma * sqrt(variance)};
}

bool tw_kurtosis_flags(const tw_layout *layout, tw_kurtosis_test test, size_t channel, double sum,
                       double squares) {
    double frames = test.frames;
    double kurtosis = (frames + 1) / (frames - 1) * (frames * squares / (sum * sum) - 1);
    /* The DC of real samples is real, so its kurtosis is 2. */
    bool real_dc = layout->shape.real && channel == 0 && layout->shape.channels > 1;
    return !real_dc && sum > 0 && fabs(kurtosis - 1) > test.limit;
}

/* The state's arrays. Sums are by plane and the others by input, in the backend's order. */
typedef struct parts {
    double *kept_sums, *kept_frames;
    double *sums, *squares; /* Of the open part, */
    double *valid_frames;   /* with one of these for each input, */
    double *frames;         /* and one of these in all. */
} parts;

static parts parts_of(const tw_backend *backend, double *state) {
    size_t sums = backend->layout->planes * backend->sums_size;
    size_t squares = backend->layout->inputs * backend->sums_size;
    double *open = state + sums + squares;
    double *counts = open + sums + squares;
    return (parts){state,       state + sums, open,
                   open + sums, counts,       counts + backend->layout->inputs};
}

size_t tw_partwise_size(const tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    if (layout->options.kurtosis_sigma == 0 || layout->options.integrate > 0)
        return 0;
    return 2 * (layout->planes + layout->inputs) * backend->sums_size + layout->inputs + 1;
}

/* Of one input or, where there are cross products, of the coarse channel's P and Q together. */
static void keep_passing(const tw_backend *backend, const parts *self, size_t input) {
    const tw_layout *layout = backend->layout;
    size_t pitch = layout->options.coarse_channels * backend->sums_size;
    size_t streams = tw_layout_joint_streams(layout);
    tw_kurtosis_test test = tw_kurtosis_test_of(layout, self->valid_frames[input]);
    for (size_t channel = 0; channel < layout->shape.channels && isfinite(test.limit); channel++) {
        size_t place = input * backend->sums_size + backend->places[channel];
        bool flagged = false;
        for (size_t at = place; at < place + streams * pitch; at += pitch)
            flagged = flagged ||
                      tw_kurtosis_flags(layout, test, channel, self->sums[at], self->squares[at]);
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
    memset(self->sums, 0, (size_t)(self->frames + 1 - self->sums) * sizeof(double));
}

void tw_partwise_add(const tw_backend *backend, double *state, const tw_unit *unit, size_t frames) {
    const tw_layout *layout = backend->layout;
    parts self = parts_of(backend, state);
    for (size_t i = 0; i < layout->planes * backend->sums_size; i++)
        self.sums[i] += (double)unit->sums[i];
    for (size_t i = 0; i < layout->inputs * backend->sums_size; i++)
        self.squares[i] += unit->squares[i];
    for (size_t input = 0; input < layout->inputs; input++)
        self.valid_frames[input] += unit->valid_frames[input];
    *self.frames += (double)frames;
    if (*self.frames >= PART_FRAMES)
        close_part(backend, &self);
}

/* A channel that fails in most parts has interference, and the rest of it is not to be trusted. */
static bool is_kept(const parts *self, size_t place, uint64_t valid_frames) {
    return self->kept_frames[place] > 0 && 2 * self->kept_frames[place] >= (double)valid_frames;
}

void tw_partwise_finish(const tw_backend *backend, double *state, const uint64_t *valid_frames,
                        size_t flagged, float *means) {
    const tw_layout *layout = backend->layout;
    size_t size = backend->sums_size;
    parts self = parts_of(backend, state);
    close_part(backend, &self);
    size_t lost = 0;
    for (size_t input = 0; input < layout->inputs; input++) {
        for (size_t channel = 0; channel < layout->shape.channels && valid_frames[input]; channel++)
            lost += !is_kept(&self, input * size + backend->places[channel], valid_frames[input]);
    }
    bool falls_back = lost < flagged && (double)flagged > most_flagged_share *
                                                              (double)layout->inputs *
                                                              (double)layout->shape.channels;
    double scale = layout->options.sample_scale * layout->options.sample_scale / backend->energy;
    for (size_t plane = 0; falls_back && plane < layout->planes; plane++) {
        size_t input = plane < layout->inputs ? plane : plane - layout->inputs;
        for (size_t i = 0; i < size; i++)
            means[plane * size + i] = is_kept(&self, input * size + i, valid_frames[input])
                                          ? (float)(self.kept_sums[plane * size + i] * scale /
                                                    self.kept_frames[input * size + i])
                                          : NAN;
    }
    memset(state, 0, tw_partwise_size(backend) * sizeof *state);
}
