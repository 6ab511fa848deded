/* Takes the valid frames of a ring through a backend's transforms. */
#include "core/fp_mode.h"
#include "radio/power/tally.h"

/* Inputs with more sums than this between them evict each other, and then also their samples. */
enum { CACHED_SUMS_BYTES = 1 << 20 };

/* One call's work. */
typedef struct sweep {
    tw_tally tally;
    size_t waiting; /* Frames that will share the lanes of a transform. */
    tw_power_frame batch[TW_FFT_MAX_LANES];
} sweep;

static void run_batch(sweep *work) {
    tw_power_add(&work->tally.backend->power, work->batch, work->waiting,
                 (float *)(void *)work->tally.scratch);
    work->waiting = 0;
}

/* The samples that follow the last frame of a stream of `part`. */
static uintptr_t next_plane(const sweep *work, const tw_frame_run *part, size_t stream) {
    const tw_ring *ring = work->tally.frames->ring;
    size_t planes = tw_layout_joint_streams(work->tally.backend->layout) == 2 && stream == 0
                        ? ring->channels
                        : 1;
    const char *first = tw_ring_plane(ring, part->stream, part->channel);
    return (uintptr_t)tw_ring_blocks(ring, first, 0).first + planes * ring->pitch;
}

/* With `streams` as a constant, the shortest frames do not feel the inner loop. */
static inline __attribute__((always_inline)) void add_fused(sweep *work, const tw_frame_run *part,
                                                            size_t streams) {
    const tw_backend *backend = work->tally.backend;
    const tw_frames *frames = work->tally.frames;
    const tw_ring *ring = work->tally.frames->ring;
    const char *plane = tw_ring_plane(ring, part->stream, part->channel);
    float *sums = part->sums.sums +
                  tw_tally_input(&work->tally, part->stream, part->channel) * backend->sums_size;
    uintptr_t upcoming =
        frames->upcoming + (part->stream * ring->channels + part->channel) * frames->upcoming_pitch;
    size_t crossed_pitch = backend->power.crossed_pitch;
    size_t inputs = ring->streams * ring->channels;
    bool cold = inputs > 1 && inputs * backend->sums_size * sizeof(float) > CACHED_SUMS_BYTES;
    /* A longer frame would push the next plane out of L2 again. */
    bool prefetches_plane = cold && ring->block_bytes <= TW_BATCH_BYTES;
    for (size_t frame = part->first; frame < part->first + part->count; frame++) {
        /* Joint streams take turns, so that the bits do not depend on where a run ends. */
        for (size_t i = 0; i < streams; i++) {
            size_t later = i * ring->channels;
            tw_power_frame *next = &work->batch[work->waiting++];
            *next = (tw_power_frame){tw_ring_blocks(ring, plane + later * ring->pitch, frame),
                                     sums + i * crossed_pitch,
                                     frames->upcoming ? upcoming + later * frames->upcoming_pitch +
                                                            frame * ring->block_bytes
                                                      : 0,
                                     i > 0 && crossed_pitch > 0, cold && frame == 0};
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
    const tw_backend *backend = work->tally.backend;
    const tw_frame_shape *shape = &backend->layout->geometry.shape;
    const tw_ring *ring = work->tally.frames->ring;
    tw_blocks blocks = tw_ring_blocks(ring, tw_ring_plane(ring, stream, channel), frame);
    if (shape->channels > 1) {
        tw_bins_as_floats(&backend->bins, &blocks, pairs, work->tally.scratch);
        return 1;
    }
    _Static_assert(2 * TW_MOST_UNIT_FRAMES <= TW_FILTER_SEGMENT, "the pairs have room for a unit");
    size_t count = tw_min(most, ring->capacity - tw_ring_place(ring, frame));
    backend->convert_kernels->to_floats[shape->type](blocks.first, 2 * count, pairs);
    return count;
}

static void add_from_bins(const sweep *work, const tw_frame_run *part) {
    const tw_backend *backend = work->tally.backend;
    const tw_power_kernels *kernels = backend->kernels;
    size_t streams = backend->layout->crossed ? 2 : 1;
    size_t size = backend->sums_size;
    const tw_sums *unit = &part->sums;
    float *pairs[2] = {(float *)(void *)(work->tally.scratch + backend->pairs_offset)};
    pairs[1] = pairs[0] + backend->bins.pairs_bytes / sizeof(float);
    for (size_t done = 0, count = 0; done < part->count; done += count) {
        for (size_t i = 0; i < streams; i++) {
            size_t at = tw_tally_input(&work->tally, part->stream + i, part->channel) * size;
            count = make_pairs(work, part->stream + i, part->channel, part->first + done,
                               part->count - done, pairs[i]);
            kernels->add_powers(pairs[i], count, size, unit->sums + at);
            if (unit->squares)
                kernels->add_squared_powers(pairs[i], count, size, (double *)unit->squares + at);
        }
        if (streams == 2)
            kernels->add_cross_products(
                pairs[0], pairs[1], count, size,
                unit->sums + tw_tally_input(&work->tally, 2, part->channel) * size,
                unit->sums + tw_tally_input(&work->tally, 3, part->channel) * size);
    }
}

/* Adds each stretch of valid frames. */
static inline void add_run(tw_tally *tally, tw_frame_run part, uint64_t valid) {
    sweep *work = (sweep *)tally;
    while (valid) {
        size_t lost = (size_t)__builtin_ctzll(valid);
        part.first += lost;
        part.count = (size_t)__builtin_ctzll(~(valid >> lost));
        if (tally->backend->fused && tw_layout_joint_streams(tally->backend->layout) == 2)
            add_fused(work, &part, 2);
        else if (tally->backend->fused)
            add_fused(work, &part, 1);
        else
            add_from_bins(work, &part);
        part.first += part.count;
        valid >>= lost + part.count;
    }
}

tw_unit_place tw_backend_add(const tw_backend *backend, const tw_frames *frames,
                             const uint32_t *lost, char *scratch) {
    sweep work = {.tally = {backend, frames, lost, scratch}};
    tw_fp_mode mode = tw_fp_mode_enter();
    tw_unit_place place = tw_tally_frames(&work.tally, add_run);
    if (work.waiting)
        run_batch(&work);
    tw_fp_mode_restore(mode);
    return place;
}
