#include "radio/dedisperse/overlap.h"

#include <math.h>

#include "core/error.h"
#include "core/sized.h"

/* A channel's sharp edges make its response ring beyond the smearing. */
static const double smearing_margin = 1.1;
enum { RINGING_FRAMES = 8 };

/* Shorter transforms than the last two are slow, or waste much on their margins. */
enum { LEAST_LENGTH = 128, USUAL_LENGTH = 256, USUAL_POINTS = 4096 };

/* Each unit fetches one transform's samples more than it needs. */
enum { MOST_UNIT_BYTES = 16 << 20 };

static double seconds_late(const tw_overlap *self, double hertz) {
    return self->medium.dm > 0
               ? TWITE_DISPERSION_CONSTANT * self->medium.dm * 1e12 / (hertz * hertz)
               : 0;
}

static double centre_of(const tw_overlap *self, size_t channel) {
    size_t coarse = channel / self->channels;
    double offset =
        (((double)coarse + 0.5) / (double)self->coarse_channels - 0.5) * self->medium.bandwidth +
        ((double)(channel % self->channels) + 0.5 - (double)self->channels / 2) * self->frame_rate;
    return self->medium.freq + (self->lower_sideband ? -offset : offset);
}

static size_t last_channel(const tw_overlap *self) {
    return self->coarse_channels * self->channels - 1;
}

static double lowest_centre(const tw_overlap *self) {
    return centre_of(self, self->lower_sideband ? last_channel(self) : 0);
}

/* In frames, behind the reference. */
static double delay_of(const tw_overlap *self, size_t channel) {
    return self->medium.align ? self->frame_rate * (seconds_late(self, centre_of(self, channel)) -
                                                    seconds_late(self, self->medium.reference))
                              : 0;
}

static double margin_for(const tw_overlap *self, double centre, double edge) {
    double seconds = fabs(seconds_late(self, edge) - seconds_late(self, centre));
    return ceil(smearing_margin * self->frame_rate * seconds) + RINGING_FRAMES;
}

static void set_channels(tw_overlap *self, size_t channels) {
    self->channels = channels;
    self->frame_rate = self->medium.rate / (double)(self->real ? 2 * channels : channels);
}

/* A transform keeps three quarters of its frames or, near the limit, half. */
static bool choose_length(tw_overlap *self) {
    double centre = lowest_centre(self);
    double lead = margin_for(self, centre, centre + self->frame_rate / 2);
    double margins = lead + margin_for(self, centre, centre - self->frame_rate / 2);
    size_t most = TWITE_DISPERSION_MAX_POINTS / self->coarse_channels / self->channels;
    size_t length = LEAST_LENGTH;
    while (2 * length <= most && ((double)length < 4 * margins || length < USUAL_LENGTH ||
                                  length * self->channels < USUAL_POINTS))
        length *= 2;
    if (length > most || !((double)length >= 2 * margins))
        return false;
    size_t block = length / TW_TRANSFORM_BLOCKS;
    size_t dropped = tw_round_up((size_t)margins, block);
    self->length = length;
    self->kept = length - dropped;
    self->lead = (size_t)lead + (dropped - (size_t)margins) / 2;
    self->stride = self->kept / block;
    return true;
}

static twite_status refuse_length(const tw_overlap *self) {
    tw_overlap other = *self;
    size_t nearest = 0;
    for (size_t channels = 1; channels <= TWITE_DISPERSION_MAX_POINTS; channels *= 2) {
        set_channels(&other, channels);
        if (nearest < self->channels && choose_length(&other))
            nearest = channels;
    }
    if (nearest == 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`dm=%g` needs transforms above the limit of 2^25 points, with any number "
                       "of channels; check it and `freq`, or take a narrower band",
                       self->medium.dm);
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "with `channels=%zu`, `dm=%g` needs transforms above the limit of 2^25 points; "
                   "`channels=%zu` would do",
                   self->channels, self->medium.dm, nearest);
}

static twite_status read_medium(tw_overlap *self, const twite_spectrometer_options *options) {
    twite_dispersion *medium = &self->medium;
    TW_TRY(tw_sized_read(medium, sizeof *medium, TW_SIZE_THROUGH(twite_dispersion, reference),
                         options->dispersion, "dispersion"));
    if (options->taps > 1 || options->window > TWITE_WINDOW_RECT || options->precision != TWITE_F32)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "`dm` makes its channels in a way of its own, which takes no `taps`, "
                       "`window` or `arith=q15`");
    if (!(medium->dm >= 0 && isfinite(medium->dm)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`dm` is %g; it must be 0 or more", medium->dm);
    if (!(medium->rate > 0 && medium->bandwidth >= 0 &&
          isfinite(medium->rate + medium->bandwidth + medium->freq)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "a dispersion needs a rate above 0, and a finite freq and bandwidth");
    set_channels(self, options->channels);
    if (medium->bandwidth == 0)
        medium->bandwidth = self->frame_rate * (double)(last_channel(self) + 1);
    medium->reference = medium->reference == 0 ? medium->freq : medium->reference;
    if (!(fabs(medium->reference - medium->freq) <=
          medium->freq - lowest_centre(self) + 1e-3 * self->frame_rate))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "a dispersion's reference must lie among the channels' centres");
    if (medium->dm > 0 && !(lowest_centre(self) - self->frame_rate / 2 > 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "the band reaches 0 Hz, where dispersion has no end; give its centre on the "
                       "sky with `freq`");
    return TWITE_OK;
}

twite_status tw_overlap_init(tw_overlap *self, const twite_spectrometer_options *options,
                             const tw_geometry *plain) {
    *self = (tw_overlap){.coarse_channels = plain->coarse_channels,
                         .real = plain->shape.real,
                         .lower_sideband = options->lower_sideband,
                         .geometry = *plain};
    TW_TRY(read_medium(self, options));
    if (!choose_length(self))
        return refuse_length(self);
    double ends[] = {round(delay_of(self, 0)), round(delay_of(self, last_channel(self)))};
    self->least_delay = fmin(ends[0], ends[1]);
    self->sweep = (uint64_t)fabs(ends[1] - ends[0]);
    tw_geometry *geometry = &self->geometry;
    geometry->shape.channels = self->channels * self->length / TW_TRANSFORM_BLOCKS;
    geometry->shape.taps = TW_TRANSFORM_BLOCKS;
    geometry->frame_steps = tw_block_steps(&geometry->shape);
    geometry->frame_bytes = geometry->frame_steps * geometry->step_bytes;
    geometry->integration_frames = TW_ALL_FRAMES;
    return TWITE_OK;
}

void tw_overlap_set_unit(tw_overlap *self, size_t most, tw_operator *op) {
    tw_geometry *geometry = &self->geometry;
    size_t transforms =
        tw_max(tw_min(most, MOST_UNIT_BYTES / (self->stride * geometry->frame_bytes)), 1);
    tw_geometry_set_unit(geometry, transforms * self->stride);
    op->geometry = geometry;
    op->batch_frames = self->stride;
    op->shares_units = true;
    op->transform_steps = TW_TRANSFORM_BLOCKS * geometry->frame_steps;
    op->transform_frames = self->kept;
    op->lead_frames = (uint64_t)((double)self->lead - self->least_delay);
    op->sweep_frames = self->sweep;
}

uint64_t tw_overlap_advance(const tw_overlap *self, size_t channel) {
    return (uint64_t)(round(delay_of(self, channel)) - self->least_delay);
}

tw_complex tw_overlap_chirp(const tw_overlap *self, size_t channel, size_t bin) {
    double length = (double)self->length;
    double sideband = self->lower_sideband ? -1 : 1;
    double share = sideband * (((double)bin + (self->real ? 0.5 : 0)) / length - 0.5);
    double offset = share * self->frame_rate;
    double centre = centre_of(self, channel);
    double delay = delay_of(self, channel);
    double turns = share * (delay - round(delay));
    if (self->medium.dm > 0)
        turns -= seconds_late(self, centre) * offset * offset / (centre + offset);
    double angle = 2 * M_PI * sideband * (turns - round(turns));
    double scale = 1 / (length * sqrt((double)(self->real ? 2 * self->channels : self->channels)));
    return (tw_complex){scale * cos(angle), scale * sin(angle)};
}

twite_status tw_overlap_check_wait(const tw_overlap *self, double bytes, const char *mend) {
    if (bytes <= TWITE_ALIGN_MAX_BYTES)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "to `align` a sweep of %.3g s takes %.3g GiB, above the limit of 2; %s",
                   (double)self->sweep / self->frame_rate, bytes / 0x1p30, mend);
}
