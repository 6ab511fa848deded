/* The device that is only its queue's thread, running the library's kernels on the caller's memory.
 */
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "measure/roofline/chain.h"
#include "offload/driver.h"
#include "radio/filterbank/window.h"
#include "radio/power/backend.h"

/* From here up, a chain writes past the caches, as a batch of transforms does. */
enum { STREAMED_BYTES = 8 << 20 };

typedef struct kernel {
    tw_problem problem;
    twite_fft_plan *plan;
    twite_fft_workspace *workspace;
    tw_backend backend;
    tw_unit unit;
    uint32_t *lost;
    double undo_gain;
    const tw_chain_kernels *chains;
    char *scratch;
    tw_arena arena;
} kernel;

static bool list(size_t index, twite_device_info *info) {
    *info = (twite_device_info){sizeof *info, "coherent",
                                "a thread of this process, on the program's own memory",
                                .has_double = 1, .is_cpu = 1};
    return index == 0;
}

static twite_status open_device(const char *variant, tw_driver *driver) {
    if (variant)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "has no modes; name it coherent");
    *driver = (tw_driver){.depth = 1, .piece_bytes = SIZE_MAX, .is_reference = true};
    list(0, &driver->info);
    return TWITE_OK;
}

static void close_device(void *state) {
    (void)state;
}

static twite_status alloc(void *state, size_t bytes, void **memory, void **handle) {
    (void)state;
    tw_arena arena = {0};
    *memory = tw_arena_array(&arena, bytes, 1);
    *handle = arena.blocks;
    return *memory ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static void free_memory(void *state, void *memory, void *handle) {
    (void)state, (void)memory;
    tw_arena_free(&(tw_arena){.blocks = handle});
}

static twite_status build_units(kernel *self, tw_isa isa) {
    const tw_layout *layout = &self->problem.layout;
    tw_backend *backend = &self->backend;
    tw_arena *arena = &self->arena;
    TW_TRY(tw_backend_init(backend, arena, layout, isa, true));
    self->undo_gain = tw_window_energy(&layout->geometry.shape) / backend->energy;
    self->unit =
        (tw_unit){self->problem.format.frames, tw_arena_array(arena, backend->partial_bytes, 1)};
    self->lost = tw_arena_array(arena, layout->inputs, sizeof *self->lost);
    self->scratch = tw_arena_array(arena, backend->scratch_bytes, 1);
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

static twite_status build(void *state, const tw_problem *problem, void **built) {
    (void)state;
    kernel *self = *built = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->problem = *problem;
    if (problem->kind == TW_PROBLEM_FFT) {
        TW_TRY(twite_fft_plan_create(&problem->fft, &self->plan));
        return twite_fft_workspace_create(self->plan, 1, &self->workspace);
    }
    tw_isa isa = TW_ISA_GENERIC;
    TW_TRY(tw_isa_select(&isa));
    if (problem->kind == TW_PROBLEM_UNITS)
        return build_units(self, isa);
    self->chains = tw_chain_kernels_for(isa, problem->doubles);
    self->scratch = tw_arena_array(&self->arena, self->chains->vectors, self->chains->vector_bytes);
    return self->scratch ? TWITE_OK : TWITE_ERROR_MEMORY;
}

static void drop(void *built) {
    kernel *self = built;
    if (!self)
        return;
    twite_fft_workspace_destroy(self->workspace);
    twite_fft_plan_destroy(self->plan);
    tw_arena_free(&self->arena);
    free(self);
}

static char *put_float(char *target, double value) {
    return mempcpy(target, &(float){(float)value}, sizeof(float));
}

static void give_unit(const kernel *self, char *target) {
    const tw_backend *backend = &self->backend;
    const tw_layout *layout = backend->layout;
    tw_sums unit = tw_sums_of(backend, self->unit.partial);
    for (size_t plane = 0; plane < layout->planes; plane++) {
        const float *sums = unit.sums + plane * backend->sums_size;
        const int8_t *signs = 4 * plane >= 3 * layout->planes ? backend->power.signs : NULL;
        for (size_t channel = 0; channel < layout->geometry.shape.channels; channel++) {
            size_t place = backend->places[channel];
            target = put_float(target,
                               self->undo_gain * (double)sums[place] * (signs ? signs[place] : 1));
        }
    }
    for (size_t input = 0; input < layout->inputs && unit.squares; input++) {
        for (size_t channel = 0; channel < layout->geometry.shape.channels; channel++) {
            size_t place = input * backend->sums_size + backend->places[channel];
            double sum = (double)unit.sums[place];
            target = put_float(target, sum > 0 ? tw_square_at(backend, &unit, place) *
                                                     backend->square_unit / (sum * sum)
                                               : 0);
        }
    }
}

static void make_unit(kernel *self, const char *source, char *target) {
    const tw_layout *layout = &self->problem.layout;
    const tw_unit_format *format = &self->problem.format;
    memset(self->unit.partial, 0, self->backend.partial_bytes);
    memcpy(self->lost, source, layout->inputs * sizeof *self->lost);
    tw_ring ring = tw_ring_over(&layout->geometry.shape, source + format->samples_offset,
                                format->frames + layout->geometry.shape.taps - 1);
    ring.streams = layout->options.streams;
    ring.channels = layout->options.coarse_channels;
    ring.pitch = format->plane_bytes;
    tw_backend_add(&self->backend, &(tw_frames){&ring, format->frames, .place = {&self->unit, 0}},
                   self->lost, self->scratch);
    give_unit(self, target);
}

/* The kernel takes whole blocks that are aligned. Anything else goes through the scratch. */
static void run_chain(const kernel *self, const char *source, char *target) {
    size_t bytes = self->problem.rows * self->problem.source_row_bytes;
    size_t block = self->chains->vectors * self->chains->vector_bytes;
    bool aligned = ((uintptr_t)source | (uintptr_t)target) % TW_CACHE_LINE == 0;
    tw_chain_span span = {source,
                          target,
                          aligned ? bytes / block : 0,
                          self->problem.chain.links,
                          1,
                          self->problem.chain.factor};
    if (span.blocks > 0)
        self->chains->run[bytes >= STREAMED_BYTES && source != target ? TW_CHAIN_STREAM
                                                                      : TW_CHAIN_STORE](&span);
    size_t done = span.blocks * block;
    span.from = span.to = self->scratch;
    for (span.blocks = 1; done < bytes; done += block) {
        memcpy(self->scratch, source + done, tw_min(block, bytes - done));
        self->chains->run[TW_CHAIN_STORE](&span);
        memcpy(target + done, self->scratch, tw_min(block, bytes - done));
    }
}

static twite_status start(void *state, const tw_piece *piece) {
    (void)state;
    kernel *self = piece->kernel;
    if (!self)
        return TWITE_OK;
    const tw_problem *problem = &self->problem;
    if (problem->kind == TW_PROBLEM_FFT)
        return twite_fft_execute(self->plan, self->workspace, piece->source, piece->target);
    if (problem->kind == TW_PROBLEM_CHAIN)
        run_chain(self, piece->source, piece->target);
    for (size_t row = 0; row < problem->rows && problem->kind == TW_PROBLEM_UNITS; row++)
        make_unit(self, piece->source + row * problem->source_row_bytes,
                  piece->target + row * problem->target_row_bytes);
    return TWITE_OK;
}

const tw_device_kind tw_coherent_kind = {list,        open_device, close_device, alloc,
                                         free_memory, build,       drop,         .start = start};
