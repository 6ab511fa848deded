/* Versions, memory and the planner's settings. */
#include <stdlib.h>

#include "api/api.h"
#include "core/integer.h"

/* A program may hold its own copy of these, with room for just the real FFTW's text. So they are
 * no longer than that can be. */
const char FFTW(version)[] = "fftw-3.3.10";
const char FFTW(cc)[] = "twite";
const char FFTW(codelet_optim)[] = "";

static atomic_int planner_threads = 1;

/* From the C heap like FFTW's own, so that either library can free the other's arrays. */
void *FFTW(malloc)(size_t bytes) {
    void *array = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(&array, TW_CACHE_LINE, tw_max(bytes, 1)) != 0)
        return NULL;
    return array;
}

void *FFTW(alloc_real)(size_t count) {
    return FFTW(malloc)(tw_saturating_product(count, sizeof(number)));
}

void *FFTW(alloc_complex)(size_t count) {
    return FFTW(malloc)(tw_saturating_product(count, 2 * sizeof(number)));
}

void FFTW(free)(void *array) {
    free(array);
}

/* Our plans take any alignment, but programs expect the answer that FFTW's SIMD builds give. */
int FFTW(alignment_of)(const void *array) {
    return (int)((uintptr_t)array % 16);
}

int FFTW(init_threads)(void) {
    return 1;
}

void FFTW(plan_with_nthreads)(int threads) {
    planner_threads = threads > 1 ? threads : 1;
}

int FFTW(planner_nthreads)(void) {
    return planner_threads;
}

/* It always is. */
void FFTW(make_planner_thread_safe)(void) {
}

/* Twite keeps to its own threads. */
void FFTW(threads_set_callback)(void (*parallel_loop)(void) UNUSED, void *context UNUSED) {
}

/* Planning makes no trial runs that could be cut short. */
void FFTW(set_timelimit)(double seconds UNUSED) {
}

void FFTW(cleanup)(void) {
    FFTW(forget_wisdom)();
    planner_threads = 1;
}

void FFTW(cleanup_threads)(void) {
    FFTW(cleanup)();
}
