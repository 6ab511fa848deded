/* The operator that folds, with its engine. A subintegration is an integration of the engine. */
#include "twite/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "core/sized.h"
#include "radio/fold/folding.h"
#include "radio/power/kernels.h"
#include "stream/scheduler.h"
#include "stream/threads.h"

/* A unit has about so many frames for each bin, so that combining it costs little. */
enum { FRAMES_A_BIN = 64, LEAST_UNIT_FRAMES = 16384 };

typedef struct folder {
    tw_operator op;
    tw_arena arena;
    tw_folding folding;
    double *totals; /* As the floats of a partial. */
    float *values, *hits;
    twite_profiles open;
    tw_threads threads;
    twite_engine engine;
} folder;

static tw_unit_place add(const void *context, const tw_frames *frames, char *scratch) {
    const tw_folding *folding = &((const folder *)context)->folding;
    return tw_convolve(&folding->convolver, frames, scratch, tw_fold_series, folding);
}

static void take_unit(folder *self, char *partial, size_t frames) {
    const tw_folding *folding = &self->folding;
    const tw_overlap *overlap = &folding->convolver.overlap;
    char *folded = partial + folding->floats * sizeof(float);
    tw_power_kernels_for(self->op.isa)->drain((void *)partial, self->totals, folding->floats);
    for (size_t i = tw_overlap_transforms(overlap, frames); i > 0; i--) {
        self->open.frames += overlap->kept;
        self->open.lost_frames += memchr(folded, 0, overlap->coarse_channels) ? overlap->kept : 0;
        memset(folded, 0, overlap->coarse_channels);
        folded += overlap->coarse_channels;
    }
}

static void cross(const twite_folder_options *options, double means[4]) {
    bool stokes = options->products == TWITE_PRODUCTS_STOKES;
    double pp = means[0];
    means[0] = stokes ? pp + means[1] : pp;
    means[1] = stokes ? pp - means[1] : means[1];
    means[2] *= stokes ? 2 : 1;
    means[3] *= (stokes ? 2 : 1) * (options->lower_sideband ? -1 : 1);
}

/* Returns the frames that kurtosis took away, and adds the valid ones to `*valid`. */
static double take_means(folder *self, size_t channel, double *valid) {
    const tw_folding *folding = &self->folding;
    const twite_folder_options *options = &folding->options;
    size_t bins = options->bins;
    size_t first = (options->lower_sideband ? folding->channels - 1 - channel : channel) * bins;
    const double *all = self->totals + folding->hits_offset + channel / options->channels * bins;
    const double *sums = self->totals + tw_folded_place(folding, channel, 0, 0);
    double all_flagged = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        double flagged = options->kurtosis_sigma > 0
                             ? self->totals[folding->flagged_offset + channel * bins + bin]
                             : 0;
        double hits = all[bin] - flagged;
        double scale =
            hits > 0 ? options->sample_scale * options->sample_scale / hits : (double)NAN;
        double means[4] = {0};
        for (size_t i = 0; i < self->open.products; i++, sums += folding->convolver.width)
            means[i] = scale * *sums;
        if (folding->layout.crossed)
            cross(options, means);
        for (size_t i = 0; i < self->open.products; i++)
            self->values[i * folding->channels * bins + first + bin] = (float)means[i];
        self->hits[first + bin] = (float)hits;
        *valid += all[bin];
        all_flagged += flagged;
    }
    return all_flagged;
}

static bool add_unit(folder *self, char *partial, size_t frames, bool is_last) {
    const tw_folding *folding = &self->folding;
    const tw_overlap *overlap = &folding->convolver.overlap;
    twite_profiles *open = &self->open;
    tw_fp_mode mode = tw_fp_mode_enter();
    take_unit(self, partial, frames);
    bool ends = is_last ? open->frames > 0
                        : open->frames / overlap->kept * overlap->stride ==
                              overlap->geometry.integration_frames;
    double valid = 0;
    double flagged = 0;
    for (size_t channel = 0; ends && channel < folding->channels; channel++)
        flagged += take_means(self, channel, &valid);
    open->flagged_share = valid > 0 ? flagged / valid : 0;
    tw_fp_mode_restore(mode);
    if (!ends)
        return true;
    memset(self->totals, 0, folding->floats * sizeof(double));
    bool goes_on = folding->options.sink(folding->options.context, open) == 0;
    open->index++;
    open->first_frame += open->frames;
    open->frames = open->lost_frames = 0;
    return goes_on;
}

static bool combine(tw_operator *op, tw_unit *unit) {
    return add_unit((folder *)op, unit->partial, unit->frames, false);
}

static bool flush(tw_operator *op, tw_unit_place end, bool ended) {
    folder *self = (folder *)op;
    if (!ended)
        return true;
    bool goes_on = add_unit(self, end.unit->partial, end.frame, true);
    self->open.index = self->open.first_frame = 0;
    return goes_on;
}

static void destroy(tw_operator *op) {
    folder *self = (folder *)op;
    tw_threads_stop(&self->threads);
    tw_arena_free(&self->arena);
    free(self);
}

static const tw_operator_kind kind = {"folder", add,  tw_lose_nothing, combine,
                                      flush,    NULL, destroy};

static twite_status read_options(tw_folding *self, const twite_folder_options *given) {
    twite_folder_options *options = &self->options;
    TW_TRY(tw_sized_read(options, sizeof *options,
                         TW_SIZE_THROUGH(twite_folder_options, kurtosis_sigma), given, "options"));
    if (!options->dispersion || !options->ephemeris || !options->sink)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "dispersion, ephemeris or sink is NULL");
    twite_spectrometer_options frames = {sizeof frames,
                                         options->channels,
                                         options->integrate,
                                         options->streams,
                                         options->coarse_channels,
                                         options->threads,
                                         options->sample_type,
                                         options->complex_samples,
                                         options->lower_sideband,
                                         .products = options->products,
                                         .sample_scale = options->sample_scale,
                                         .kurtosis_sigma = options->kurtosis_sigma,
                                         .source_channels = options->source_channels,
                                         .dispersion = options->dispersion};
    TW_TRY(tw_layout_init(&self->layout, &frames));
    frames = self->layout.options;
    self->layout.has_real_dc = false;
    options->channels = frames.channels;
    options->sample_scale = frames.sample_scale;
    self->channels = frames.coarse_channels * frames.channels;
    self->convolver.joint_streams = frames.streams;
    if (frames.streams > 2)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "folding takes one or two polarisations, not %zu streams; pick them with "
                       "`select`",
                       frames.streams);
    if (options->bins == 0 || options->bins > TWITE_FOLDER_MAX_BINS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "`bins` is %zu; it must be from 1 to %d",
                       options->bins, TWITE_FOLDER_MAX_BINS);
    if (self->layout.products * self->channels > TWITE_FOLDER_MAX_VALUES / options->bins)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "products x channels x bins is above the limit of 2^26; lower `channels` or "
                       "`bins`");
    TW_TRY(tw_overlap_init(&self->convolver.overlap, &frames, &self->layout.geometry));
    return self->convolver.overlap.medium.align
               ? TW_FAIL(TWITE_ERROR_ARGUMENT, "a folder does not align its channels")
               : TWITE_OK;
}

static twite_status build(folder *self, const twite_folder_options *options) {
    tw_folding *folding = &self->folding;
    tw_overlap *overlap = &folding->convolver.overlap;
    self->op.kind = &kind;
    TW_TRY(read_options(folding, options));
    TW_TRY(tw_isa_select(&self->op.isa));
    TW_TRY(tw_convolver_init(&folding->convolver, &self->arena, self->op.isa));
    size_t bins = folding->options.bins;
    uint64_t transforms = (folding->options.integrate - 1) / overlap->kept + 1;
    if (folding->options.integrate > 0)
        overlap->geometry.integration_frames = transforms * overlap->stride;
    tw_overlap_set_unit(overlap, tw_max(FRAMES_A_BIN * bins, LEAST_UNIT_FRAMES) / overlap->kept,
                        &self->op);
    self->op.scratch_bytes = tw_folding_lay_out(folding);
    self->op.partial_bytes =
        tw_round_up(folding->floats * sizeof(float) +
                        tw_overlap_transforms(overlap, overlap->geometry.unit_frames) *
                            overlap->coarse_channels,
                    TW_CACHE_LINE);
    self->totals = tw_arena_array(&self->arena, folding->floats, sizeof(double));
    self->values = tw_arena_array(&self->arena, folding->hits_offset, sizeof(float));
    self->hits = tw_arena_array(&self->arena, folding->channels * bins, sizeof(float));
    self->open = (twite_profiles){.products = folding->layout.products,
                                  .channels = folding->channels,
                                  .bins = bins,
                                  .values = self->values,
                                  .hits = self->hits};
    tw_threads_plan(&self->threads, &self->op, folding->options.threads);
    TW_TRY(tw_threads_start(&self->threads, &self->arena));
    return tw_engine_start(&self->engine, &self->arena, &self->op, &self->threads.executor);
}

twite_status twite_folder_create(const twite_folder_options *options, twite_engine **created) {
    if (!created)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "created is NULL");
    *created = NULL;
    folder *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    twite_status status = build(self, options);
    if (status == TWITE_OK)
        *created = &self->engine;
    else
        destroy(&self->op);
    return status;
}
