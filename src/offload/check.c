#include "offload/check.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

/* Far above rounding, and far below one wrong butterfly. */
static const double most_errors[] = {1e-4, 1e-12};

/* A long chain would keep the CPU for minutes. Its rows are all made alike. */
enum { MOST_CHAIN_LINKS = 1 << 28 };

static uint32_t next_noise(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static void fill_numbers(void *numbers, size_t bytes, bool doubles, uint32_t *state) {
    for (size_t i = 0; i < bytes / (doubles ? sizeof(double) : sizeof(float)); i++) {
        double value = next_noise(state) * 0x1p-23 - 1;
        if (doubles)
            ((double *)numbers)[i] = value;
        else
            ((float *)numbers)[i] = (float)value;
    }
}

static void fill_unit(const tw_problem *problem, char *unit, size_t row, uint32_t *state) {
    const tw_unit_format *format = &problem->format;
    if (problem->layout.geometry.shape.type == TWITE_SAMPLE_F32)
        fill_numbers(unit, format->source_bytes, false, state);
    for (size_t i = 0;
         i < format->source_bytes && problem->layout.geometry.shape.type != TWITE_SAMPLE_F32; i++)
        unit[i] = (char)(next_noise(state) >> 16);
    for (size_t input = 0; input < problem->layout.inputs; input++)
        ((uint32_t *)(void *)unit)[input] = (row + input) % 3 == 0 && format->frames > 1 ? 2 : 0;
}

static double number_at(const void *numbers, size_t index, bool doubles) {
    return doubles ? ((const double *)numbers)[index] : (double)((const float *)numbers)[index];
}

/* Of `count` numbers from `first` on, as a share of their norm, or of `least` if that is more. */
static double error_of(const tw_problem *problem, const void *got, const void *right, size_t first,
                       size_t count, double least) {
    double errors = 0;
    double squares = 0;
    for (size_t i = first; i < first + count; i++) {
        double value = number_at(right, i, problem->doubles);
        double other = number_at(got, i, problem->doubles);
        if (other != value && !(isnan(other) && isnan(value)))
            errors += (other - value) * (other - value);
        squares += isfinite(value) ? value * value : 0;
    }
    return errors == 0 ? 0 : sqrt(errors) / fmax(sqrt(squares), least);
}

static twite_status compare(const tw_problem *problem, const char *got, const char *right,
                            double unit_error) {
    double most =
        fmax(most_errors[problem->doubles], problem->kind == TW_PROBLEM_UNITS ? unit_error : 0);
    size_t count = problem->target_row_bytes / (problem->doubles ? sizeof(double) : sizeof(float));
    /* A unit's squares are of another scale than its sums, and 1 at most. */
    size_t squares = problem->kind == TW_PROBLEM_UNITS ? problem->format.squares : 0;
    /* In a single frame they are 1, or 0 where a bin happens to be. */
    bool checks_squares = problem->format.frames > 2;
    /* The noise of a short row may all but cancel. */
    double least = problem->kind == TW_PROBLEM_FFT ? problem->scale : 1e-30;
    for (size_t row = 0; row < problem->rows; row++) {
        double errors[] = {error_of(problem, got, right, row * count, count - squares, least),
                           error_of(problem, got, right, (row + 1) * count - squares,
                                    checks_squares ? squares : 0, 1)};
        for (size_t i = 0; i < TW_COUNT(errors); i++) {
            if (!(errors[i] <= most))
                return TW_FAIL(
                    TWITE_ERROR_DEVICE,
                    "fails the known-answer check, with an error of %.2g in row %zu; its compiler "
                    "or driver is at fault, so update it or use another device",
                    errors[i], row);
        }
    }
    return TWITE_OK;
}

static twite_status run_on_cpu(const tw_problem *problem, const char *source, char *target) {
    void *kernel = NULL;
    twite_status status = tw_coherent_kind.build(NULL, problem, &kernel);
    if (status == TWITE_OK)
        status = tw_coherent_kind.start(NULL, &(tw_piece){kernel, source, .target = target});
    tw_coherent_kind.drop(kernel);
    return status;
}

static twite_status try_kernel(twite_device *device, tw_problem problem, void *kernel, char *source,
                               char *target, tw_arena *arena) {
    uint32_t state = 1;
    for (size_t row = 0; row < problem.rows; row++) {
        char *own = source + row * problem.source_row_bytes;
        if (problem.kind == TW_PROBLEM_UNITS)
            fill_unit(&problem, own, row, &state);
        else
            fill_numbers(own, problem.source_row_bytes, problem.doubles, &state);
    }
    twite_device_plan plan = {device,
                              {kernel},
                              1,
                              problem.rows * problem.source_row_bytes,
                              .target_bytes = problem.rows * problem.target_row_bytes};
    memset(target, 0x55, plan.target_bytes);
    TW_TRY(tw_device_run(device, &(twite_job){sizeof(twite_job), &plan, source, target, 1}));
    if (problem.kind == TW_PROBLEM_CHAIN)
        problem.rows =
            tw_min(problem.rows, MOST_CHAIN_LINKS / TWITE_CHAIN_MULTIPLE / problem.chain.links);
    char *right = tw_arena_array(arena, problem.rows, problem.target_row_bytes);
    if (!right)
        return TWITE_ERROR_MEMORY;
    TW_TRY(run_on_cpu(&problem, source, right));
    return tw_device_blame(device, compare(&problem, target, right, device->driver.unit_error));
}

/* In the device's own memory, which takes the way that most jobs will. */
twite_status tw_check_kernel(twite_device *device, const tw_problem *problem, void *kernel) {
    void *source = NULL;
    void *target = NULL;
    tw_arena arena = {0};
    twite_status status =
        twite_device_alloc(device, problem->rows * problem->source_row_bytes, &source);
    if (status == TWITE_OK)
        status = twite_device_alloc(device, problem->rows * problem->target_row_bytes, &target);
    if (status == TWITE_OK)
        status = try_kernel(device, *problem, kernel, source, target, &arena);
    twite_device_free(device, source);
    twite_device_free(device, target);
    tw_arena_free(&arena);
    return status;
}
