/* FFTW lets threads execute one plan at once, and Twite needs a workspace for each. A lane is the
 * scratch of one execution. A plan starts with one, and gains one whenever all are in use. */
#ifndef TW_FFTW_LANES_H
#define TW_FFTW_LANES_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "core/memory.h"
#include "engine/problem.h"

typedef struct tw_fftw_lane {
    /* Other threads read this cache line as they look for their own lane, so it seldom changes. */
    _Atomic uintptr_t last_user;
    struct tw_fftw_lane *_Atomic next;
    char *buffer;
    twite_fft_workspace *workspace;
    tw_arena arena;
    _Alignas(TW_CACHE_LINE) atomic_bool busy;
} tw_fftw_lane;

/* Starts as all zeros. A route plans its transform, if it has one, and sets `buffer_bytes`. */
typedef struct tw_fftw_lanes {
    tw_fftw_lane *first;
    size_t threads, buffer_bytes;
    twite_fft_plan *transform;
} tw_fftw_lanes;

/* Plans the problem's transform, unnormalised. `options` has only what is particular to the route:
 * the layout of its arrays, and whether it takes them backward. False if Twite refuses it. */
bool tw_fftw_lanes_plan(tw_fftw_lanes *lanes, const tw_fftw_problem *problem,
                        twite_fft_options options);

/* Makes the first lane. False if memory ran out. */
bool tw_fftw_lanes_open(tw_fftw_lanes *lanes, size_t threads);

/* Frees the lanes and the transform. */
void tw_fftw_lanes_close(tw_fftw_lanes *lanes);

/* Takes a free lane or a new one. Without the memory for that, it waits for a free one. */
tw_fftw_lane *tw_fftw_lanes_take_any(tw_fftw_lanes *lanes);

static inline bool tw_fftw_lane_try(tw_fftw_lane *lane) {
    return !atomic_exchange_explicit(&lane->busy, true, memory_order_acquire);
}

static inline tw_fftw_lane *tw_fftw_lanes_take(tw_fftw_lanes *lanes) {
    uintptr_t self = (uintptr_t)pthread_self();
    tw_fftw_lane *lane = lanes->first;
    do {
        if (atomic_load_explicit(&lane->last_user, memory_order_relaxed) == self &&
            tw_fftw_lane_try(lane))
            return lane;
        lane = atomic_load_explicit(&lane->next, memory_order_acquire);
    } while (lane);
    return tw_fftw_lanes_take_any(lanes);
}

static inline void tw_fftw_lane_release(tw_fftw_lane *lane) {
    atomic_store_explicit(&lane->busy, false, memory_order_release);
}

#endif
