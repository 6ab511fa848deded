#include "engine/lanes.h"

#include <time.h>

static const twite_fft_kind our_kinds[] = {
    [TW_FFTW_R2HC] = TWITE_FFT_TO_HALF_COMPLEX, [TW_FFTW_HC2R] = TWITE_FFT_FROM_HALF_COMPLEX,
    [TW_FFTW_DHT] = TWITE_FFT_HARTLEY,          [TW_FFTW_REDFT00] = TWITE_FFT_DCT_1,
    [TW_FFTW_REDFT10] = TWITE_FFT_DCT_2,        [TW_FFTW_REDFT01] = TWITE_FFT_DCT_3,
    [TW_FFTW_REDFT11] = TWITE_FFT_DCT_4,        [TW_FFTW_RODFT00] = TWITE_FFT_DST_1,
    [TW_FFTW_RODFT10] = TWITE_FFT_DST_2,        [TW_FFTW_RODFT01] = TWITE_FFT_DST_3,
    [TW_FFTW_RODFT11] = TWITE_FFT_DST_4};

bool tw_fftw_lanes_plan(tw_fftw_lanes *lanes, const tw_fftw_problem *problem,
                        twite_fft_options options) {
    size_t shape[TW_FFTW_MAX_RANK + 1];
    twite_fft_kind kinds[TW_FFTW_MAX_RANK + 1];
    for (size_t i = 0; i < problem->rank; i++) {
        shape[i] = (size_t)problem->dimensions[i].length;
        kinds[i] = our_kinds[problem->kinds[i]];
    }
    options.size = sizeof options;
    options.rank = problem->rank;
    options.shape = shape;
    options.batch_rank = problem->loop_rank;
    options.precision = problem->precision;
    options.real = problem->type == TW_FFTW_R2C || problem->type == TW_FFTW_C2R;
    options.inverse = options.inverse || problem->type == TW_FFTW_C2R;
    options.norm = TWITE_FFT_NORM_NONE;
    options.kinds = problem->type == TW_FFTW_R2R ? kinds + problem->loop_rank : NULL;
    return twite_fft_plan_create(&options, &lanes->transform) == TWITE_OK;
}

static void destroy_lane(tw_fftw_lane *lane) {
    twite_fft_workspace_destroy(lane->workspace);
    tw_arena arena = lane->arena; /* The lane lies in it. */
    tw_arena_free(&arena);
}

static tw_fftw_lane *create_lane(const tw_fftw_lanes *lanes) {
    tw_arena arena = {0};
    tw_fftw_lane *lane = tw_arena_array(&arena, 1, sizeof *lane);
    char *buffer = lanes->buffer_bytes ? tw_arena_array(&arena, lanes->buffer_bytes, 1) : NULL;
    const twite_fft_plan *transform = lanes->transform;
    /* The number of threads is only a wish. */
    if (arena.failed ||
        (transform &&
         twite_fft_workspace_create(transform, lanes->threads, &lane->workspace) != TWITE_OK &&
         twite_fft_workspace_create(transform, 1, &lane->workspace) != TWITE_OK)) {
        tw_arena_free(&arena);
        return NULL;
    }
    lane->arena = arena;
    lane->buffer = buffer;
    return lane;
}

bool tw_fftw_lanes_open(tw_fftw_lanes *lanes, size_t threads) {
    lanes->threads = threads;
    lanes->first = create_lane(lanes);
    return lanes->first != NULL;
}

void tw_fftw_lanes_close(tw_fftw_lanes *lanes) {
    for (tw_fftw_lane *lane = lanes->first; lane;) {
        tw_fftw_lane *next = lane->next;
        destroy_lane(lane);
        lane = next;
    }
    twite_fft_plan_destroy(lanes->transform);
}

static tw_fftw_lane *take_free(tw_fftw_lanes *lanes) {
    tw_fftw_lane *lane = lanes->first;
    while (lane && !tw_fftw_lane_try(lane))
        lane = lane->next;
    return lane;
}

static tw_fftw_lane *take_new(tw_fftw_lanes *lanes) {
    tw_fftw_lane *lane = create_lane(lanes);
    if (!lane)
        return NULL;
    lane->busy = true;
    tw_fftw_lane *second = lanes->first->next;
    do {
        lane->next = second;
    } while (!atomic_compare_exchange_weak(&lanes->first->next, &second, lane));
    return lane;
}

tw_fftw_lane *tw_fftw_lanes_take_any(tw_fftw_lanes *lanes) {
    tw_fftw_lane *lane = take_free(lanes);
    if (!lane)
        lane = take_new(lanes);
    while (!lane) {
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        lane = take_free(lanes);
    }
    atomic_store_explicit(&lane->last_user, (uintptr_t)pthread_self(), memory_order_relaxed);
    return lane;
}
