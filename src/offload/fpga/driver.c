/* The device "fpga-sim": a piece goes to whichever of four designs it needs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offload/fpga/board.h"
#include "offload/fpga/rows.h"
#include "offload/fpga/settings.h"
#include "offload/fpga/units.h"
#include "offload/module.h"

/* About a second of simulation, so that a close does not wait long. */
enum { PIECE_BYTES = 4 << 20 };

typedef enum design_kind { FFT, CHAIN_F32, CHAIN_F64, SPECTROMETER, DESIGNS } design_kind;

typedef struct simulator {
    tw_board boards[DESIGNS];
    uint32_t limits[DESIGNS]; /* The top half of each one's register. */
    _Atomic uint64_t *cycles;
} simulator;

typedef struct kernel {
    tw_problem problem;
    design_kind design;
    tw_descriptor descriptor; /* But for its addresses. */
    tw_fpga_units units;
    char *bounce; /* For real rows, and arrays that do not start on a line. */
} kernel;

static twite_device_info describe(tw_fpga_settings settings) {
    twite_device_info info = {sizeof info, "fpga-sim", .has_double = 1,
                              .simulated_hz = 1e6 * settings.megahertz};
    char limit[48] = "no limit";
    if (settings.gbs > 0)
        snprintf(limit, sizeof limit, "%g GB/s", settings.gbs);
    snprintf(info.description, sizeof info.description,
             "simulated FPGA at %g MHz; memory %g ns away, with %s each way", settings.megahertz,
             settings.latency_ns, limit);
    return info;
}

static bool list(size_t index, twite_device_info *info) {
    tw_fpga_settings settings;
    tw_fpga_settings_parse(NULL, &settings);
    *info = describe(settings);
    return index == 0;
}

static void close_device(void *state) {
    simulator *self = state;
    for (size_t i = 0; i < DESIGNS; i++)
        tw_board_close(&self->boards[i]);
    free(self);
}

static twite_status open_device(const char *variant, tw_driver *driver) {
    tw_fpga_settings settings;
    TW_TRY(tw_fpga_settings_parse(variant, &settings));
    simulator *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    const tw_design *const designs[DESIGNS] = {&tw_design_fft, &tw_design_chain_f32,
                                               &tw_design_chain_f64, &tw_design_spectrometer};
    tw_link link = {(unsigned)lround(settings.latency_ns * settings.megahertz / 1e3),
                    .bytes_per_clock = 1e3 * settings.gbs / settings.megahertz};
    for (size_t i = 0; i < DESIGNS; i++) {
        if (!tw_board_open(&self->boards[i], designs[i], link)) {
            close_device(self);
            return TW_OUT_OF_MEMORY();
        }
        self->limits[i] = tw_board_read(&self->boards[i], TW_REGISTER_DESIGN) >> 16;
    }
    *driver =
        (tw_driver){self, describe(settings), 1, .piece_bytes = PIECE_BYTES, .unit_error = 2e-3};
    self->cycles = &driver->cycles;
    return TWITE_OK;
}

static twite_status alloc(void *state, size_t bytes, void **memory, void **handle) {
    (void)state;
    *handle = NULL;
    return posix_memalign(memory, TW_LINE_BYTES, bytes) == 0 ? TWITE_OK : TW_OUT_OF_MEMORY();
}

static void free_memory(void *state, void *memory, void *handle) {
    (void)state, (void)handle;
    free(memory);
}

static twite_status describe_fft(const simulator *device, kernel *self) {
    const tw_problem *problem = &self->problem;
    size_t length = problem->fft.length;
    if (problem->doubles)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "transforms in single precision only; use float32 or complex64");
    if (!tw_is_power_of_two(length) || length < 64 || tw_log2(length) > device->limits[FFT])
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "transforms powers of two from 64 to %d points, not %zu",
                       1 << device->limits[FFT], length);
    int exponent = 0;
    if (frexp(problem->scale, &exponent) != 0.5)
        return TW_FAIL(
            TWITE_ERROR_UNSUPPORTED,
            "divides by powers of two only, so the norm ortho needs a power of 4 points");
    self->descriptor.bytes = problem->rows * length * 2 * sizeof(float);
    self->descriptor.size = tw_log2(length);
    self->descriptor.options =
        (uint32_t)(1 - exponent) | (problem->fft.inverse ? TW_FFT_INVERSE : 0);
    return TWITE_OK;
}

static twite_status describe_chain(const simulator *device, kernel *self) {
    const tw_problem *problem = &self->problem;
    self->design = problem->doubles ? CHAIN_F64 : CHAIN_F32;
    if (problem->chain.links > device->limits[self->design])
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "has %u links in this precision, not %zu",
                       device->limits[self->design], problem->chain.links);
    self->descriptor.bytes = problem->rows * problem->source_row_bytes;
    self->descriptor.size = (uint32_t)problem->chain.links;
    if (problem->doubles)
        memcpy(&self->descriptor.factor, &problem->chain.factor, sizeof(double));
    else
        memcpy(&self->descriptor.factor, &(float){(float)problem->chain.factor}, sizeof(float));
    return TWITE_OK;
}

static twite_status build(void *state, const tw_problem *problem, void **built) {
    kernel *self = *built = aligned_alloc(TW_LINE_BYTES, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    *self = (kernel){*problem, .descriptor = {.magic = TW_DESCRIPTOR_MAGIC}};
    if (problem->kind == TW_PROBLEM_UNITS)
        return tw_fpga_units_init(&self->units, problem,
                                  ((simulator *)state)->limits[SPECTROMETER]);
    TW_TRY((problem->kind == TW_PROBLEM_FFT ? describe_fft : describe_chain)(state, self));
    self->bounce = aligned_alloc(TW_LINE_BYTES, (size_t)self->descriptor.bytes);
    return self->bounce ? TWITE_OK : TW_OUT_OF_MEMORY();
}

static void drop(void *built) {
    kernel *self = built;
    if (!self)
        return;
    tw_fpga_units_free(&self->units);
    free(self->bounce);
    free(self);
}

/* A job's time ends when the host sees its status word. */
static twite_status run_to(simulator *self, design_kind design, const tw_descriptor *model,
                           const char *source, char *target, size_t target_bytes) {
    tw_board *board = &self->boards[design];
    tw_memory *memory = &board->memory;
    tw_descriptor descriptor = *model;
    descriptor.source = (uintptr_t)source;
    descriptor.target = (uintptr_t)target;
    memory->windows[0] = (tw_memory_window){&descriptor, sizeof descriptor, true};
    memory->windows[1] = (tw_memory_window){source, (size_t)descriptor.bytes, false};
    memory->windows[2] = (tw_memory_window){target, target_bytes, true};
    uint64_t start = memory->clocks;
    bool ended = tw_board_start(board, &descriptor) && tw_board_watch(board, &descriptor.status);
    *self->cycles += memory->clocks - start;
    uint32_t status = ended ? tw_board_settle(board) : TW_SHELL_BUSY;
    tw_board_write(board, TW_REGISTER_INTERRUPT, 1);
    if (status == TW_SHELL_DONE)
        return TWITE_OK;
    if (status != TW_SHELL_BUSY)
        return TW_FAIL(TWITE_ERROR_DEVICE, "the shell ended a job with status %u", status);
    return TW_FAIL(TWITE_ERROR_DEVICE, "the design has failed: %s",
                   memory->violation ? memory->violation : "it stands still");
}

static twite_status run(simulator *self, design_kind design, const tw_descriptor *model,
                        const char *source, char *target) {
    return run_to(self, design, model, source, target, (size_t)model->bytes);
}

static twite_status run_spectrometer(void *self, const tw_descriptor *job, const char *source,
                                     char *target, size_t target_bytes) {
    return run_to(self, SPECTROMETER, job, source, target, target_bytes);
}

/* Another plan may have left its own weights in the core. */
static twite_status make_units(simulator *device, const kernel *self, const tw_piece *piece) {
    const tw_problem *problem = &self->problem;
    tw_job_runner runner = {run_spectrometer, device};
    TW_TRY(tw_fpga_load_weights(&self->units, runner));
    for (size_t row = 0; row < problem->rows; row++)
        TW_TRY(
            tw_fpga_make_unit(&self->units, runner, piece->source + row * problem->source_row_bytes,
                              (float *)(void *)(piece->target + row * problem->target_row_bytes)));
    return TWITE_OK;
}

static twite_status start(void *state, const tw_piece *piece) {
    const kernel *self = piece->kernel;
    if (!self)
        return run(state, CHAIN_F32, &(tw_descriptor){.magic = TW_DESCRIPTOR_MAGIC}, NULL, NULL);
    const tw_problem *problem = &self->problem;
    if (problem->kind == TW_PROBLEM_UNITS)
        return make_units(state, self, piece);
    bool real = problem->fft.real;
    if (!real && ((uintptr_t)piece->source | (uintptr_t)piece->target) % TW_LINE_BYTES == 0)
        return run(state, self->design, &self->descriptor, piece->source, piece->target);
    float *pairs = (void *)self->bounce;
    size_t row_floats = 2 * problem->fft.length;
    if (!real)
        memcpy(self->bounce, piece->source, (size_t)self->descriptor.bytes);
    for (size_t row = 0; row < problem->rows && real; row++)
        tw_widen_real_row(&problem->fft, piece->source + row * problem->source_row_bytes,
                          pairs + row * row_floats);
    TW_TRY(run(state, self->design, &self->descriptor, self->bounce, self->bounce));
    if (!real)
        memcpy(piece->target, self->bounce, (size_t)self->descriptor.bytes);
    for (size_t row = 0; row < problem->rows && real; row++)
        tw_narrow_real_row(&problem->fft, pairs + row * row_floats,
                           piece->target + row * problem->target_row_bytes);
    return TWITE_OK;
}

const tw_device_kind tw_module_kind = {list,        open_device, close_device, alloc,
                                       free_memory, build,       drop,         .start = start};
