#include "radio/power/backend.h"

#include "core/error.h"
#include "core/fp_mode.h"
#include "radio/filterbank/window.h"

TW_DEFINE_DISPATCH(tw_power_kernels)

/* A batch of frames is no longer than this, unless one frame is. */
enum { BATCH_BYTES = 256 << 10 };

/* Inputs with more sums than this between them evict each other, and then also their samples. */
enum { CACHED_SUMS_BYTES = 1 << 20 };

static twite_status plan_fused(tw_backend *backend, tw_arena *arena, tw_isa isa) {
    tw_power_plan *power = &backend->power;
    TW_TRY(tw_power_init(power, arena, isa, &backend->layout->shape));
    backend->sums_size = power->sums_size;
    backend->places = power->places;
    backend->energy *= power->filter ? power->filter->gain * power->filter->gain : 1;
    backend->scratch_bytes = power->scratch_size * sizeof(float);
    return TWITE_OK;
}

static twite_status plan_bins(tw_backend *backend, tw_arena *arena, tw_isa isa) {
    const tw_frame_shape *shape = &backend->layout->shape;
    TW_TRY(tw_bins_init(&backend->bins, arena, isa, shape));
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

static twite_status plan_remote(tw_backend *backend, tw_arena *arena) {
    backend->sums_size = backend->layout->shape.channels;
    backend->places = tw_arena_array(arena, backend->sums_size, sizeof *backend->places);
    for (size_t channel = 0; channel < backend->sums_size && backend->places; channel++)
        backend->places[channel] = (uint32_t)channel;
    return backend->places ? TWITE_OK : TWITE_ERROR_MEMORY;
}

twite_status tw_backend_init(tw_backend *backend, tw_arena *arena, const tw_layout *layout,
                             tw_isa isa, tw_remote *remote) {
    *backend = (tw_backend){layout, tw_power_kernels_for(isa), tw_convert_kernels_for(isa), remote,
                            .fused = !remote && tw_power_takes(&layout->shape) &&
                                     !layout->crossed && layout->options.kurtosis_sigma == 0};
    tw_fp_mode mode = tw_fp_mode_enter();
    backend->energy = tw_window_energy(&layout->shape);
    twite_status status = remote ? plan_remote(backend, arena)
                                 : (backend->fused ? plan_fused : plan_bins)(backend, arena, isa);
    tw_fp_mode_restore(mode);
    backend->batch_frames =
        tw_clamp(BATCH_BYTES / layout->frame_bytes, 1,
                 backend->fused ? tw_scrambled_kernels_for(isa)->lanes : TW_MOST_UNIT_FRAMES);
    backend->streaks_offset = backend->scratch_bytes;
    backend->scratch_bytes += layout->inputs;
    return status;
}

/* One call's work. */
typedef struct sweep {
    const tw_backend *backend;
    const tw_frames *frames;
    const tw_ring *ring;
    char *scratch;
    size_t waiting; /* Frames that will share the lanes of a transform. */
    tw_power_frame batch[TW_FFT_MAX_LANES];
} sweep;

/* Frames of one unit, in one coarse channel of one stream, or of P and Q together. */
typedef struct run {
    size_t stream, channel; /* The channel counts within the ring. */
    size_t first, count;
    tw_unit *unit;
} run;

static size_t plane_of(const sweep *work, size_t stream, size_t channel) {
    return stream * work->backend->layout->options.coarse_channels + work->ring->first_channel +
           channel;
}

/* A bit for each frame whose blocks are all valid. An input's streak counts its valid blocks in a
 * row, up to the taps, so each block is looked at once. */
static uint32_t find_valid(const sweep *work, size_t stream, const run *part) {
    const tw_backend *backend = work->backend;
    const tw_frame_shape *shape = &backend->layout->shape;
    if (work->frames->lost)
        return ~work->frames->lost[plane_of(work, stream, part->channel)];
    uint8_t *kept =
        (uint8_t *)work->scratch + backend->streaks_offset + plane_of(work, stream, part->channel);
    bool fresh = part->first == 0 && !work->frames->continued;
    size_t streak = fresh ? 0 : *kept;
    size_t newest = part->first + shape->taps - 1;
    uint32_t valid = 0;
    for (size_t block = fresh ? 0 : newest; block < newest + part->count; block++) {
        bool good = tw_ring_is_valid(work->ring, shape, backend->convert_kernels, stream,
                                     part->channel, block);
        streak = good ? tw_min(streak + 1, shape->taps) : 0;
        valid |= streak == shape->taps ? 1U << (block - newest) : 0;
    }
    *kept = (uint8_t)streak;
    return valid;
}

static void run_batch(sweep *work) {
    tw_power_add(&work->backend->power, work->batch, work->waiting, (float *)(void *)work->scratch);
    work->waiting = 0;
}

/* The samples that follow the last frame of a stream of `part`. */
static uintptr_t next_plane(const sweep *work, const run *part, size_t stream) {
    const tw_ring *ring = work->ring;
    size_t planes = work->backend->layout->merged && stream == 0 ? ring->channels : 1;
    const char *first = tw_ring_plane(ring, part->stream, part->channel);
    return (uintptr_t)tw_ring_blocks(ring, first, 0).first + planes * ring->pitch;
}

/* With `streams` as a constant, the shortest frames do not feel the inner loop. */
static inline __attribute__((always_inline)) void add_fused(sweep *work, const run *part,
                                                            size_t streams) {
    const tw_backend *backend = work->backend;
    const tw_frames *frames = work->frames;
    const tw_ring *ring = work->ring;
    const char *plane = tw_ring_plane(ring, part->stream, part->channel);
    float *sums =
        part->unit->sums + plane_of(work, part->stream, part->channel) * backend->sums_size;
    uintptr_t upcoming =
        frames->upcoming + (part->stream * ring->channels + part->channel) * frames->upcoming_pitch;
    size_t inputs = ring->streams * ring->channels;
    bool cold = inputs > 1 && inputs * backend->sums_size * sizeof(float) > CACHED_SUMS_BYTES;
    /* A longer frame would push the next plane out of L2 again. */
    bool prefetches_plane = cold && ring->block_bytes <= BATCH_BYTES;
    for (size_t frame = part->first; frame < part->first + part->count; frame++) {
        /* Merged streams take turns, so that the bits do not depend on where a run ends. */
        for (size_t i = 0; i < streams; i++) {
            size_t later = i * ring->channels;
            tw_power_frame *next = &work->batch[work->waiting++];
            *next = (tw_power_frame){tw_ring_blocks(ring, plane + later * ring->pitch, frame), sums,
                                     frames->upcoming ? upcoming + later * frames->upcoming_pitch +
                                                            frame * ring->block_bytes
                                                      : 0,
                                     cold && frame == 0};
            if (prefetches_plane && frame + 1 == frames->count)
                next->upcoming = next_plane(work, part, part->stream + i);
            if (work->waiting == backend->power.fft_kernels->lanes)
                run_batch(work);
        }
    }
}

/* Makes the bins of a frame, or of several of one channel, which need only be converted. Returns
 * the number of frames. */
static size_t make_pairs(const sweep *work, size_t stream, size_t channel, size_t frame,
                         size_t most, float *pairs) {
    const tw_backend *backend = work->backend;
    const tw_frame_shape *shape = &backend->layout->shape;
    const tw_ring *ring = work->ring;
    tw_blocks blocks = tw_ring_blocks(ring, tw_ring_plane(ring, stream, channel), frame);
    if (shape->channels > 1) {
        tw_bins_as_floats(&backend->bins, &blocks, pairs, work->scratch);
        return 1;
    }
    _Static_assert(2 * TW_MOST_UNIT_FRAMES <= TW_FILTER_SEGMENT, "the pairs have room for a unit");
    size_t count = tw_min(most, ring->capacity - tw_ring_place(ring, frame));
    backend->convert_kernels->to_floats[shape->type](blocks.first, 2 * count, pairs);
    return count;
}

static void add_from_bins(const sweep *work, const run *part) {
    const tw_backend *backend = work->backend;
    const tw_power_kernels *kernels = backend->kernels;
    size_t streams = backend->layout->crossed ? 2 : 1;
    size_t size = backend->sums_size;
    const tw_unit *unit = part->unit;
    float *pairs[2] = {(float *)(void *)(work->scratch + backend->pairs_offset)};
    pairs[1] = pairs[0] + backend->bins.pairs_bytes / sizeof(float);
    for (size_t done = 0, count = 0; done < part->count; done += count) {
        for (size_t i = 0; i < streams; i++) {
            size_t at = plane_of(work, part->stream + i, part->channel) * size;
            count = make_pairs(work, part->stream + i, part->channel, part->first + done,
                               part->count - done, pairs[i]);
            kernels->add_powers(pairs[i], count, size, unit->sums + at);
            if (unit->squares)
                kernels->add_squared_powers(pairs[i], count, size, unit->squares + at);
        }
        if (streams == 2)
            kernels->add_cross_products(pairs[0], pairs[1], count, size,
                                        unit->sums + plane_of(work, 2, part->channel) * size,
                                        unit->sums + plane_of(work, 3, part->channel) * size);
    }
}

/* Adds each stretch of valid frames. */
static void add_run(sweep *work, run part, size_t first_in_unit) {
    size_t streams = tw_layout_joint_streams(work->backend->layout);
    const tw_remote_batch *batch = work->frames->batch;
    uint64_t valid = tw_frame_bits(part.count);
    for (size_t i = 0; i < streams; i++)
        valid &= find_valid(work, part.stream + i, &part);
    part.unit->lost |= (tw_frame_bits(part.count) & ~(uint32_t)valid) << first_in_unit;
    for (size_t i = 0; i < streams; i++) {
        size_t input = plane_of(work, part.stream + i, part.channel);
        part.unit->valid_frames[input] += (uint32_t)__builtin_popcountll(valid);
        if (batch)
            tw_remote_put(work->backend->remote, batch, (size_t)(part.unit - batch->units), input,
                          work->ring, part.first, (uint32_t)valid);
    }
    while (valid && !batch) {
        size_t lost = (size_t)__builtin_ctzll(valid);
        part.first += lost;
        part.count = (size_t)__builtin_ctzll(~(valid >> lost));
        if (work->backend->layout->merged)
            add_fused(work, &part, 2);
        else if (work->backend->fused)
            add_fused(work, &part, 1);
        else
            add_from_bins(work, &part);
        part.first += part.count;
        valid >>= lost + part.count;
    }
}

tw_unit_place tw_backend_add(const tw_backend *backend, const tw_frames *frames, char *scratch) {
    sweep work = {backend, frames, frames->ring, .scratch = scratch};
    size_t streams = work.ring->streams / tw_layout_joint_streams(backend->layout);
    tw_unit_place place = frames->place;
    tw_fp_mode mode = tw_fp_mode_enter();
    for (size_t input = 0; input < streams * work.ring->channels; input++) {
        run part = {.stream = input / work.ring->channels, .channel = input % work.ring->channels};
        for (place = frames->place; part.first < frames->count; part.first += part.count) {
            part.count = tw_min(tw_unit_rest(place), frames->count - part.first);
            part.unit = place.unit;
            add_run(&work, part, place.frame);
            tw_unit_advance(&place, part.count);
        }
    }
    if (work.waiting)
        run_batch(&work);
    tw_fp_mode_restore(mode);
    return place;
}
