#include "fft/crew.h"

#include <stdatomic.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "core/integer.h"
#include "core/pool.h"

/* Pieces for each thread: enough that one which starts late or runs slowly holds up no other. */
enum { PIECES = 16 };

/* A watch is asked before each piece, so then there are at least this many in all. */
enum { WATCHED_PIECES = 128 };

/* A thread's share of the pieces. It takes them from the front, so from job to job it finds the
 * same data in its caches. Threads that have finished take them from the back. */
typedef struct share {
    _Alignas(TW_CACHE_LINE)
        atomic_uint ends; /* The first piece left, then the end, in 16 bits each. */
} share;

_Static_assert(TWITE_MAX_THREADS *PIECES < 1 << 16, "the ends of a share fit their bits");

struct tw_crew {
    tw_pool *pool;
    size_t threads;
    size_t bytes; /* That each helper has. */
    tw_task *tasks;
    tw_scratch *scratches; /* By worker. The caller's is set for each job. */
    tw_watch watch;

    tw_job_fn *job;
    const void *context;
    size_t count, piece;
    tw_fp_mode mode;
    share *shares; /* By worker. */
};

static bool claim(share *from, bool front, size_t *piece) {
    unsigned ends = atomic_load_explicit(&from->ends, memory_order_relaxed);
    while (ends >> 16 < (ends & 0xFFFF)) {
        *piece = front ? ends >> 16 : (ends & 0xFFFF) - 1;
        if (atomic_compare_exchange_weak(&from->ends, &ends, front ? ends + (1 << 16) : ends - 1))
            return true;
    }
    return false;
}

static void take_pieces(tw_crew *crew, size_t worker) {
    for (size_t i = 0; i < crew->threads; i++) {
        for (size_t piece = 0;
             claim(&crew->shares[(worker + i) % crew->threads], i == 0, &piece);) {
            if (!tw_is_abandoned(&crew->watch))
                crew->job(crew->context, piece * crew->piece,
                          tw_min((piece + 1) * crew->piece, crew->count), &crew->scratches[worker]);
        }
    }
}

static void help(void *argument, size_t worker) {
    tw_crew *crew = argument;
    if (worker > 0)
        tw_fp_mode_restore(crew->mode);
    take_pieces(crew, worker);
}

/* A watch may learn that it should give up only on the caller's thread. */
static void await_helper(tw_crew *crew, const tw_task *task) {
    while (crew->watch.abandoned && !tw_pool_wait_briefly(crew->pool, task))
        tw_is_abandoned(&crew->watch);
    tw_pool_wait(crew->pool, task);
}

void tw_crew_watch(tw_crew *crew, tw_watch watch) {
    crew->watch = watch;
}

size_t tw_crew_threads(const tw_crew *crew) {
    return crew ? crew->threads : 1;
}

void tw_crew_share(const tw_scratch *scratch, size_t count, tw_job_fn *job, const void *context) {
    tw_crew *crew = scratch->crew;
    crew->scratches[0] = tw_scratch_after(scratch, 0, false);
    crew->job = job;
    crew->context = context;
    crew->count = count;
    crew->piece = tw_divide_up(
        count, tw_max(crew->threads * PIECES, crew->watch.abandoned ? WATCHED_PIECES : 1));
    crew->mode = tw_fp_mode_current();
    size_t pieces = tw_divide_up(count, crew->piece);
    for (size_t i = 0, first = 0, end = 0; i < crew->threads; i++, first = end) {
        end = tw_divide_up(pieces * (i + 1), crew->threads);
        atomic_store_explicit(&crew->shares[i].ends, (unsigned)(first << 16 | end),
                              memory_order_relaxed);
    }
    size_t helpers = tw_min(crew->threads, count) - 1;
    tw_pool_spread(crew->pool);
    for (size_t i = 0; i < helpers; i++)
        tw_pool_submit(crew->pool, &crew->tasks[i]);
    take_pieces(crew, 0);
    for (size_t i = 0; i < helpers; i++)
        await_helper(crew, &crew->tasks[i]);
}

twite_status tw_crew_start(tw_arena *arena, size_t threads, size_t bytes, tw_crew **started) {
    tw_crew *crew = *started = tw_arena_array(arena, 1, sizeof *crew);
    if (!crew)
        return TWITE_ERROR_MEMORY;
    crew->threads = threads;
    crew->bytes = bytes;
    crew->tasks = tw_arena_array(arena, threads - 1, sizeof *crew->tasks);
    crew->scratches = tw_arena_array(arena, threads, sizeof *crew->scratches);
    crew->shares = tw_arena_array(arena, threads, sizeof *crew->shares);
    for (size_t i = 1; i < threads && !arena->failed; i++) {
        crew->tasks[i - 1] = (tw_task){.run = help, .argument = crew};
        crew->scratches[i].buffer = tw_arena_array(arena, bytes, 1);
    }
    return arena->failed ? TWITE_ERROR_MEMORY : tw_pool_create(threads, &crew->pool);
}

void tw_crew_stop(tw_crew *crew) {
    if (crew)
        tw_pool_destroy(crew->pool);
}

tw_crew *tw_crew_equip(tw_crew *crew, tw_scratch_sizes sizes) {
    if (sizes.buffer + sizes.helper_stack > crew->bytes)
        return NULL;
    for (size_t i = 1; i < crew->threads; i++)
        crew->scratches[i].stack = crew->scratches[i].buffer + sizes.buffer;
    return crew;
}
