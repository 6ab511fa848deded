#include "radio/fold/folding.h"

#include <math.h>
#include <string.h>

#include "fft/scrambled/kernels.h"
#include "radio/power/kurtosis.h"

/* Within a part the phase is taken to rise steadily, and kurtosis tests a part at a time. */
enum { MOST_PART_FRAMES = 256 };

/* The scratch: the bins of the transform's frames. No segment spans two parts. */
typedef struct phases {
    tw_segment *end; /* NULL if the ephemeris has failed. */
    tw_segment segments[];
} phases;

size_t tw_folding_lay_out(tw_folding *self) {
    const tw_overlap *overlap = &self->convolver.overlap;
    size_t bins = self->options.bins;
    self->hits_offset = self->channels * bins * self->layout.products;
    self->flagged_offset = self->hits_offset + overlap->coarse_channels * bins;
    self->floats =
        self->flagged_offset + (self->options.kurtosis_sigma > 0 ? self->channels * bins : 0);
    self->part_frames = tw_divide_up(overlap->kept, tw_divide_up(overlap->kept, MOST_PART_FRAMES));
    self->parts = tw_divide_up(overlap->kept, self->part_frames);
    return self->convolver.scratch_bytes + sizeof(phases) + overlap->kept * sizeof(tw_segment);
}

static size_t frames_of_part(const tw_folding *self, size_t part) {
    return tw_min(self->part_frames, self->convolver.overlap.kept - part * self->part_frames);
}

/* Returns the end of the segments, or NULL. */
static tw_segment *cut_part(const tw_folding *self, uint64_t first, size_t count, tw_segment *to) {
    const tw_overlap *overlap = &self->convolver.overlap;
    double bins = (double)self->options.bins;
    double middle = ((double)count - 1) / 2;
    twite_rotation rotation = self->options.ephemeris(
        self->options.context, ((double)(first + overlap->lead) + middle) / overlap->frame_rate);
    double step = rotation.frequency / overlap->frame_rate;
    if (!isfinite(rotation.phase) || !(step > 0 && step < MOST_PART_FRAMES))
        return NULL;
    double start = rotation.phase - floor(rotation.phase) - middle * step;
    start = (start - floor(start)) * bins;
    step *= bins;
    for (size_t done = 0; done < count; to++) {
        uint64_t bin = (uint64_t)(start + (double)done * step);
        double next = ((double)(bin + 1) - start) / step;
        size_t end = next < (double)count ? tw_max((size_t)ceil(next), done + 1) : count;
        *to = (tw_segment){(uint32_t)(end - done), .cell = (uint32_t)(bin % self->options.bins)};
        done = end;
    }
    return to;
}

static void find_bins(const tw_folding *self, uint64_t transform, phases *own) {
    own->end = own->segments;
    for (size_t part = 0; part < self->parts && own->end; part++)
        own->end =
            cut_part(self, transform * self->convolver.overlap.kept + part * self->part_frames,
                     frames_of_part(self, part), own->end);
}

static tw_series one_stream(const tw_series *series, size_t stream, size_t first_frame) {
    float *frames = series->streams[stream];
    return series->offsets ? (tw_series){{frames}, series->offsets + first_frame}
                           : (tw_series){{frames + 2 * first_frame}, NULL};
}

/* Returns a bit for each lane that fails. */
static unsigned test_part(const tw_folding *self, const tw_series *series, size_t part) {
    tw_segment whole = {.count = (uint32_t)frames_of_part(self, part)};
    tw_kurtosis_test test = tw_kurtosis_test_of(whole.count);
    unsigned failed = 0;
    for (size_t stream = 0; stream < self->convolver.joint_streams; stream++) {
        float sums[TW_FFT_MAX_LANES] = {0};
        double squares[TW_FFT_MAX_LANES] = {0};
        tw_cells cells = {&whole, &whole + 1, (char *)sums, .squares = (char *)squares};
        tw_series own = one_stream(series, stream, part * self->part_frames);
        tw_cell_adder_for(&self->convolver, false, &cells)(&own, &cells);
        for (size_t lane = 0; lane < self->convolver.width; lane++)
            failed |= (unsigned)tw_kurtosis_flags(&self->layout, test, lane, (double)sums[lane],
                                                  squares[lane])
                      << lane;
    }
    return failed;
}

static void silence(const tw_folding *self, const tw_series *series, size_t part, size_t lane) {
    for (size_t stream = 0; stream < self->convolver.joint_streams; stream++) {
        tw_series own = one_stream(series, stream, part * self->part_frames);
        for (size_t i = 0; i < frames_of_part(self, part); i++) {
            float *value = own.streams[0] + (own.offsets ? own.offsets[i] : 2 * i) + lane;
            value[0] = value[self->convolver.width] = 0;
        }
    }
}

static void add_hits(const tw_segment *segment, const tw_segment *end, float *hits) {
    for (; segment < end; segment++)
        hits[segment->cell] += (float)segment->count;
}

static void take_out_interference(const tw_folding *self, const tw_series *series,
                                  const tw_segment *first, float *flagged) {
    for (size_t part = 0; part < self->parts; part++) {
        const tw_segment *end = first;
        for (size_t frames = 0; frames < frames_of_part(self, part); end++)
            frames += end->count;
        for (unsigned failed = test_part(self, series, part); failed; failed &= failed - 1) {
            size_t lane = (size_t)__builtin_ctz(failed);
            silence(self, series, part, lane);
            add_hits(first, end, flagged + lane * self->options.bins);
        }
        first = end;
    }
}

void tw_fold_series(const void *context, const tw_convolved *made) {
    const tw_folding *self = context;
    const tw_convolver *convolver = &self->convolver;
    phases *own = (phases *)(void *)made->scratch;
    if (made->is_first)
        find_bins(self, made->transform, own);
    if (!own->end)
        return;
    size_t bins = self->options.bins;
    size_t channel = made->coarse * convolver->overlap.channels + made->channel;
    float *floats = (float *)(void *)made->partial;
    char *folded = (char *)(floats + self->floats);
    if (made->channel == 0) {
        folded[made->place * convolver->overlap.coarse_channels + made->coarse] = 1;
        add_hits(own->segments, own->end, floats + self->hits_offset + made->coarse * bins);
    }
    if (self->options.kurtosis_sigma > 0)
        take_out_interference(self, &made->series, own->segments,
                              floats + self->flagged_offset + channel * bins);
    size_t products = self->layout.products;
    bool crossed = self->layout.crossed;
    for (size_t stream = 0; stream < (crossed ? 1 : convolver->joint_streams); stream++) {
        tw_cells cells = {own->segments, own->end,
                          (char *)(floats + tw_folded_place(self, channel, 0, stream % products)),
                          .cell_bytes = products * convolver->width * sizeof(float),
                          .plane_pitch = convolver->width};
        tw_series series = crossed ? made->series : one_stream(&made->series, stream, 0);
        tw_cell_adder_for(convolver, crossed, &cells)(&series, &cells);
    }
}
