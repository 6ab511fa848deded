#include "fft/crew.h"

#include <stdatomic.h>

#include "core/error.h"
#include "core/fp_mode.h"
#include "core/integer.h"
#include "core/pool.h"

/* Pieces for each thread: enough that one which starts late or runs slowly holds up no other. */
enum { PIECES = 16 };

struct tw_crew {
    tw_pool *pool;
    size_t threads;
    tw_task *tasks;
    tw_scratch *scratches; /* By worker. The caller's is set for each job. */

    tw_job_fn *job;
    const void *context;
    size_t count, piece;
    tw_fp_mode mode;
    atomic_size_t next;
};

static void take_pieces(tw_crew *crew, size_t worker) {
    for (;;) {
        size_t first = atomic_fetch_add_explicit(&crew->next, crew->piece, memory_order_relaxed);
        if (first >= crew->count)
            return;
        crew->job(crew->context, first, tw_min(first + crew->piece, crew->count),
                  &crew->scratches[worker]);
    }
}

static void help(void *argument, size_t worker) {
    tw_crew *crew = argument;
    if (worker > 0)
        tw_fp_mode_restore(crew->mode);
    take_pieces(crew, worker);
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
    crew->piece = tw_divide_up(count, crew->threads * PIECES);
    crew->mode = tw_fp_mode_current();
    atomic_store_explicit(&crew->next, 0, memory_order_relaxed);
    size_t helpers = tw_min(crew->threads, count) - 1;
    for (size_t i = 0; i < helpers; i++)
        tw_pool_submit(crew->pool, &crew->tasks[i]);
    take_pieces(crew, 0);
    for (size_t i = 0; i < helpers; i++)
        tw_pool_wait(crew->pool, &crew->tasks[i]);
}

static twite_status allocate(tw_scratch *scratch, tw_arena *arena, size_t buffer, size_t stack) {
    scratch->buffer = tw_arena_array(arena, buffer, 1);
    scratch->stack = tw_arena_array(arena, stack, 1);
    return arena->failed ? TWITE_ERROR_MEMORY : TWITE_OK;
}

twite_status tw_scratch_start(tw_scratch *scratch, tw_arena *arena, tw_scratch_sizes sizes,
                              size_t threads) {
    scratch->crew = NULL;
    TW_TRY(allocate(scratch, arena, sizes.buffer, sizes.stack));
    if (threads == 1)
        return TWITE_OK;
    tw_crew *crew = tw_arena_array(arena, 1, sizeof *crew);
    if (!crew)
        return TWITE_ERROR_MEMORY;
    crew->threads = threads;
    crew->tasks = tw_arena_array(arena, threads - 1, sizeof *crew->tasks);
    crew->scratches = tw_arena_array(arena, threads, sizeof *crew->scratches);
    if (!crew->tasks || !crew->scratches)
        return TWITE_ERROR_MEMORY;
    for (size_t i = 1; i < threads; i++) {
        crew->tasks[i - 1] = (tw_task){.run = help, .argument = crew};
        TW_TRY(allocate(&crew->scratches[i], arena, sizes.buffer, sizes.helper_stack));
    }
    scratch->crew = crew;
    return tw_pool_create(threads, &crew->pool);
}

void tw_scratch_stop(tw_scratch *scratch) {
    if (scratch->crew)
        tw_pool_destroy(scratch->crew->pool);
}
