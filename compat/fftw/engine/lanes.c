#include "engine/lanes.h"

#include <time.h>

bool tw_fftw_lanes_add(tw_fftw_lanes *lanes, twite_fft_options options) {
    options.size = sizeof options;
    options.norm = TWITE_FFT_NORM_NONE;
    if (twite_fft_plan_create(&options, &lanes->transforms[lanes->transform_count]) != TWITE_OK)
        return false;
    lanes->transform_count++;
    return true;
}

static void destroy_lane(const tw_fftw_lanes *lanes, tw_fftw_lane *lane) {
    for (size_t i = 0; i < lanes->transform_count; i++)
        twite_fft_workspace_destroy(lane->workspaces[i]);
    tw_arena arena = lane->arena; /* The lane lies in it. */
    tw_arena_free(&arena);
}

static tw_fftw_lane *create_lane(const tw_fftw_lanes *lanes) {
    tw_arena arena = {0};
    size_t bytes = sizeof(tw_fftw_lane) + lanes->transform_count * sizeof(twite_fft_workspace *);
    tw_fftw_lane *lane = tw_arena_array(&arena, 1, bytes);
    char *buffer = lanes->buffer_bytes ? tw_arena_array(&arena, lanes->buffer_bytes, 1) : NULL;
    if (arena.failed) {
        tw_arena_free(&arena);
        return NULL;
    }
    lane->arena = arena;
    lane->buffer = buffer;
    for (size_t i = 0; i < lanes->transform_count; i++) {
        const twite_fft_plan *transform = lanes->transforms[i];
        /* The number of threads is only a wish. */
        if (twite_fft_workspace_create(transform, lanes->threads, &lane->workspaces[i]) !=
                TWITE_OK &&
            twite_fft_workspace_create(transform, 1, &lane->workspaces[i]) != TWITE_OK) {
            destroy_lane(lanes, lane);
            return NULL;
        }
    }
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
        destroy_lane(lanes, lane);
        lane = next;
    }
    for (size_t i = 0; i < lanes->transform_count; i++)
        twite_fft_plan_destroy(lanes->transforms[i]);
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
