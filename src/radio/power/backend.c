#include "radio/power/backend.h"

#include "core/error.h"
#include "core/fp_mode.h"
#include "radio/filterbank/window.h"

static twite_status plan_fused(tw_backend *backend, tw_arena *arena, tw_isa isa) {
    tw_power_plan *power = &backend->power;
    TW_TRY(tw_power_init(power, arena, isa, &backend->layout->geometry.shape,
                         backend->layout->crossed));
    backend->square_unit = 1 / ((double)power->square_scale * (double)power->square_scale);
    backend->sums_size = power->sums_size;
    backend->places = power->places;
    backend->energy *= power->filter ? power->filter->gain * power->filter->gain : 1;
    backend->scratch_bytes = power->scratch_size * sizeof(float);
    return TWITE_OK;
}

static twite_status plan_bins(tw_backend *backend, tw_arena *arena, tw_isa isa) {
    const tw_frame_shape *shape = &backend->layout->geometry.shape;
    TW_TRY(tw_bins_init(&backend->bins, arena, isa, shape, false));
    backend->sums_size = shape->channels;
    backend->places = tw_arena_array(arena, shape->channels, sizeof *backend->places);
    if (!backend->places)
        return TWITE_ERROR_MEMORY;
    size_t negative = shape->real ? 0 : shape->channels / 2;
    for (size_t channel = 0; channel < shape->channels; channel++)
        backend->places[channel] =
            (uint32_t)(channel < negative ? channel + shape->channels - negative
                                          : channel - negative);
    backend->pairs_offset = backend->bins.scratch_bytes;
    backend->scratch_bytes = backend->pairs_offset + 2 * backend->bins.pairs_bytes;
    return TWITE_OK;
}

static twite_status plan_order(tw_backend *backend, tw_arena *arena) {
    backend->sums_size = backend->layout->geometry.shape.channels;
    backend->places = tw_arena_array(arena, backend->sums_size, sizeof *backend->places);
    for (size_t channel = 0; channel < backend->sums_size && backend->places; channel++)
        backend->places[channel] = (uint32_t)channel;
    return backend->places ? TWITE_OK : TWITE_ERROR_MEMORY;
}

/* Vectors of sums stay aligned from one unit to the next, but a few sums are not padded for that.
 */
static void lay_out_partial(tw_backend *backend) {
    const tw_layout *layout = backend->layout;
    size_t sums_bytes = layout->planes * backend->sums_size * sizeof(float);
    size_t squares = layout->options.kurtosis_sigma > 0 ? layout->inputs * backend->sums_size : 0;
    backend->squares_offset = tw_round_up(sums_bytes, sizeof(double));
    backend->counts_offset =
        backend->squares_offset + squares * (backend->fused ? sizeof(float) : sizeof(double));
    backend->power.squares_offset = squares ? backend->squares_offset / sizeof(float) : 0;
    backend->power.crossed_pitch =
        layout->crossed ? layout->options.coarse_channels * backend->sums_size : 0;
    backend->partial_bytes =
        tw_round_up(backend->counts_offset + (1 + layout->inputs) * sizeof(uint32_t),
                    sums_bytes >= TW_CACHE_LINE / 2 ? TW_CACHE_LINE : sizeof(double));
}

static bool can_fuse(const tw_layout *layout, tw_isa isa) {
    const tw_frame_shape *shape = &layout->geometry.shape;
    bool has_squares = layout->options.kurtosis_sigma > 0;
    return tw_power_takes(isa, shape) &&
           !(shape->precision == TWITE_Q15 && (layout->crossed || has_squares)) &&
           !(shape->type == TWITE_SAMPLE_F32 && has_squares);
}

twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa, bool computes) {
    *backend = (tw_backend){layout, tw_power_kernels_for(isa), tw_convert_kernels_for(isa),
                            .fused = computes && can_fuse(layout, isa), .square_unit = 1};
    tw_fp_mode mode = tw_fp_mode_enter();
    backend->energy = tw_window_energy(&layout->geometry.shape);
    twite_status status = computes ? (backend->fused ? plan_fused : plan_bins)(backend, arena, isa)
                                   : plan_order(backend, arena);
    tw_fp_mode_restore(mode);
    backend->batch_frames =
        tw_clamp(TW_BATCH_BYTES / layout->geometry.frame_bytes, 1,
                 backend->fused ? tw_scrambled_kernels_for(isa)->lanes : TW_MOST_UNIT_FRAMES);
    backend->streaks_offset = backend->scratch_bytes;
    backend->scratch_bytes += layout->inputs;
    lay_out_partial(backend);
    return status;
}
