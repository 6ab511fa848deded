#include "io/run/rotation.h"

#include <math.h>
#include <stdlib.h>

/* A file has the spectra that start within its interval, so the intervals do not drift, and the
 * files of outputs with different time steps match. But each has one spectrum or more. */
static uint64_t end_of_file(const tw_rotation *self, size_t number, uint64_t first) {
    if (self->whole->integrate == 0)
        return UINT64_MAX;
    double end = ceil((double)(number + 1) * self->run->rotate / self->whole->time_step - 1e-6);
    return (uint64_t)fmin(fmax(end, (double)first + 1), 0x1p63);
}

static twite_status begin_file(tw_rotation *self) {
    const twite_axes *whole = self->whole;
    self->end = end_of_file(self, self->number, self->first);
    self->axes = *whole;
    if (whole->has_start && self->first > 0)
        tw_utc_add(&self->axes.start, (double)self->first * whole->time_step);
    if (whole->expected_spectra > 0)
        self->axes.expected_spectra = tw_lesser(whole->expected_spectra, self->end) - self->first;
    self->naming = self->run->naming;
    self->naming.tuning += self->number;
    if (self->number > self->run->rotations)
        self->run->rotations = self->number;
    return self->sink.begin(self->sink.context, &self->axes);
}

static twite_status begin(void *context, const twite_axes *axes) {
    tw_rotation *self = context;
    self->whole = axes;
    self->number = self->counted_files = 0;
    self->first = self->counted_end = 0;
    return begin_file(self);
}

static uint64_t lost_in_file(const tw_rotation *self) {
    return self->number < self->counted_files ? self->lost_samples[self->number] : 0;
}

static twite_status commit_full_file(tw_rotation *self) {
    tw_kept_result *kept = tw_result_create(self->run);
    const char *path = tw_arena_text(self->run->arena, self->writer->file.name);
    if (!kept || !path)
        return TWITE_ERROR_MEMORY;
    kept->axes = self->axes;
    /* Only the channelizer knows how much it clipped, and only of a whole tuning. */
    double unknown = self->axes.bits == 8 ? (double)NAN : 0;
    kept->result = (twite_result){self->output,
                                  &kept->axes,
                                  path,
                                  self->end - self->first,
                                  lost_in_file(self),
                                  .bits = self->axes.bits,
                                  .gain = self->axes.gain,
                                  .clipped_share = unknown,
                                  .underflow_share = unknown,
                                  .flagged_share = NAN};
    TW_TRY(tw_writer_sum_up(self->writer, &kept->result));
    size_t notes = self->run->notes->count;
    TW_TRY(self->sink.commit(self->sink.context, &kept->result));
    tw_ration_notes(self->run, notes);
    if (self->counts_as_result)
        tw_result_list(self->run, kept);
    return TWITE_OK;
}

/* A full file is committed only once another spectrum has come, so that none is ever empty. */
static twite_status write_block(void *context, const twite_block *whole) {
    tw_rotation *self = context;
    size_t numbers = tw_axes_numbers(self->whole);
    for (twite_block block = *whole; block.index < whole->index + whole->spectra;) {
        if (block.index == self->end) {
            TW_TRY(commit_full_file(self));
            self->first = self->end;
            self->number++;
            TW_TRY(begin_file(self));
        }
        /* These may be settled as late as the first block. */
        self->axes.gain = self->whole->gain;
        self->axes.integrate = self->whole->integrate;
        self->axes.time_step = self->whole->time_step;
        block.spectra = (size_t)(tw_lesser(whole->index + whole->spectra, self->end) - block.index);
        TW_TRY(self->sink.write(self->sink.context, &block));
        block.index += block.spectra;
        block.values = (const char *)block.values + block.spectra * numbers * self->axes.bits / 8;
        block.filled = block.filled ? block.filled + block.spectra * numbers : NULL;
        block.weights = block.weights ? block.weights + block.spectra : NULL;
    }
    return TWITE_OK;
}

static twite_status flush(void *context) {
    const twite_sink *sink = &((tw_rotation *)context)->sink;
    return sink->flush(sink->context);
}

static twite_status commit(void *context, const twite_result *result) {
    const twite_sink *sink = &((tw_rotation *)context)->sink;
    return sink->commit(sink->context, result);
}

static void abandon(void *context, int is_worthless) {
    const twite_sink *sink = &((tw_rotation *)context)->sink;
    sink->abandon(sink->context, is_worthless);
}

twite_sink tw_rotation_sink(tw_rotation *self) {
    twite_sink sink = self->sink = tw_writer_sink(self->writer, &self->naming);
    sink.context = self;
    sink.begin = begin;
    sink.write = write_block;
    sink.flush = flush;
    sink.commit = commit;
    sink.abandon = abandon;
    return sink;
}

bool tw_rotation_count(tw_rotation *self, uint64_t spectrum, uint64_t lost_samples) {
    while (spectrum >= self->counted_end) {
        uint64_t *longer =
            reallocarray(self->lost_samples, self->counted_files + 1, sizeof *longer);
        if (!longer)
            return false;
        self->lost_samples = longer;
        longer[self->counted_files] = 0;
        self->counted_end = end_of_file(self, self->counted_files++, self->counted_end);
    }
    self->lost_samples[self->counted_files - 1] += lost_samples;
    return true;
}

void tw_rotation_narrow(const tw_rotation *self, twite_result *result, twite_axes *axes) {
    if (self->number == 0)
        return;
    *axes = self->axes;
    result->spectra -= self->first;
    result->lost_samples = lost_in_file(self);
}

void tw_rotation_free(tw_rotation *self) {
    free(self->lost_samples);
}
