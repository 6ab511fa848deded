#include "measure/roofline/trials.h"

#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"

/* The links of whole vectors between two looks at the clock. */
enum { CHUNK_LINKS = 1 << 15 };

/* A thread's memory: the sums of a read, the doubles, then the floats. */
enum { PAGE = 4096, DOUBLES_AT = PAGE, FLOATS_AT = DOUBLES_AT + TW_DOUBLE_TRIAL_BYTES };

/* No factor lets the data grow without bound or become subnormal. That of the peak has a full
 * mantissa, so that the multipliers draw their power. */
static const struct {
    const char *name;
    tw_chain_kind kind;
    size_t arrays, accesses;
    double factor;
} forms[] = {[TW_TRIAL_READ] = {"read", TW_CHAIN_READ, 1, 1, -2},
             [TW_TRIAL_COMBINE] = {"combine", TW_CHAIN_COMBINE, 2, 3, 1e-9},
             [TW_TRIAL_COPY] = {"copy", TW_CHAIN_STORE, 2, 2, -1.9993},
             [TW_TRIAL_STREAM] = {"stream", TW_CHAIN_STREAM, 2, 2, -2},
             [TW_TRIAL_UPDATE] = {"update", TW_CHAIN_STORE, 1, 2, -2},
             [TW_TRIAL_MIXED] = {"fma+add", TW_CHAIN_MIXED, 2, 2, -1.9993}};

typedef struct tw_trial_worker {
    _Alignas(TW_CACHE_LINE) char *memory;
    size_t filled; /* Bytes of floats. A thread fills its own, so that they lie near it. */
    size_t next_block;
    double blocks, start, end;
    tw_task task;
} worker;

typedef struct job {
    worker *workers;
    tw_trial trial;
    const tw_chain_kernels *kernels;
    size_t block_bytes, blocks; /* Of one array. */
    double start, end;
} job;

static void fill(worker *own, size_t bytes) {
    float *floats = (void *)(own->memory + FLOATS_AT);
    if (own->filled == 0) {
        double *doubles = (void *)(own->memory + DOUBLES_AT);
        for (size_t i = 0; i < TW_DOUBLE_TRIAL_BYTES / sizeof(double); i++)
            doubles[i] = sin((double)(i * i + 1));
        for (size_t i = 0; i < PAGE / sizeof(float); i++)
            floats[i] = (float)doubles[i];
        own->filled = PAGE;
    }
    for (; own->filled < bytes; own->filled += PAGE)
        memcpy((char *)floats + own->filled, floats, PAGE);
}

/* Returns the blocks that it did. */
static size_t run_chunk(const job *self, worker *own, size_t links) {
    const tw_trial *trial = &self->trial;
    size_t wanted = tw_divide_up(CHUNK_LINKS, links * self->kernels->vectors);
    size_t first = own->next_block < self->blocks && wanted < self->blocks ? own->next_block : 0;
    size_t blocks = tw_min(wanted, self->blocks - first);
    char *from =
        own->memory + (trial->doubles ? DOUBLES_AT : FLOATS_AT) + first * self->block_bytes;
    char *to = from + (forms[trial->kernel].arrays - 1) * self->blocks * self->block_bytes;
    tw_chain_span span = {
        from,  trial->kernel == TW_TRIAL_READ ? own->memory : to, blocks,
        links, tw_divide_up(wanted, tw_max(self->blocks, 1)),     forms[trial->kernel].factor};
    self->kernels->run[forms[trial->kernel].kind](&span);
    own->next_block = first + blocks;
    return blocks * span.passes;
}

static worker *ready_worker(const job *self, size_t index) {
    worker *own = &self->workers[index];
    fill(own, forms[self->trial.kernel].arrays * self->blocks * self->block_bytes);
    return own;
}

static void warm(void *context, size_t index) {
    const job *self = context;
    worker *own = ready_worker(self, index);
    own->next_block = 0;
    for (size_t bytes = 0; bytes < self->trial.warm_bytes;)
        bytes += run_chunk(self, own, 1) * self->block_bytes * forms[self->trial.kernel].arrays;
}

static void time_chunks(void *context, size_t index) {
    const job *self = context;
    worker *own = ready_worker(self, index);
    while (tw_clock() < self->start)
        run_chunk(self, own, self->trial.links);
    own->start = fmin(own->start, tw_clock());
    do {
        own->blocks += (double)run_chunk(self, own, self->trial.links);
        own->end = tw_clock();
    } while (own->end < self->end);
}

static void run_on_all(tw_trial_runner *runner, void (*run)(void *, size_t), job *work) {
    tw_pool_spread(runner->pool);
    for (size_t i = 1; i < runner->threads; i++) {
        runner->workers[i].task = (tw_task){.run = run, .argument = work};
        tw_pool_submit(runner->pool, &runner->workers[i].task);
    }
    run(work, 0);
    for (size_t i = 1; i < runner->threads; i++)
        tw_pool_wait(runner->pool, &runner->workers[i].task);
}

static double element_bytes(const tw_trial *trial) {
    return trial->doubles ? sizeof(double) : sizeof(float);
}

double tw_trial_rate(tw_trial_runner *runner, const tw_trial *trial, double lead, double seconds) {
    job work = {runner->workers, *trial,
                .kernels = tw_chain_kernels_for(runner->isa, trial->doubles)};
    work.block_bytes = work.kernels->vectors * work.kernels->vector_bytes;
    work.blocks = tw_max(trial->bytes / forms[trial->kernel].arrays / work.block_bytes, 1);
    if (trial->warm_bytes)
        run_on_all(runner, warm, &work);
    for (size_t i = 0; i < runner->threads; i++) {
        runner->workers[i].blocks = 0;
        runner->workers[i].start = INFINITY;
    }
    work.start = tw_clock() + lead;
    work.end = work.start + seconds;
    run_on_all(runner, time_chunks, &work);
    double blocks = 0;
    double start = INFINITY;
    double end = 0;
    for (size_t i = 0; i < runner->threads; i++) {
        blocks += runner->workers[i].blocks;
        start = fmin(start, runner->workers[i].start);
        end = fmax(end, runner->workers[i].end);
    }
    return blocks * (double)work.block_bytes / element_bytes(trial) / (end - start);
}

twite_status tw_trials_start(tw_trial_runner *runner, tw_isa isa, size_t threads, size_t bytes) {
    *runner = (tw_trial_runner){isa, .threads = threads};
    runner->workers = tw_arena_array(&runner->arena, threads, sizeof(worker));
    for (size_t i = 0; i < threads && !runner->arena.failed; i++)
        runner->workers[i].memory =
            tw_arena_array(&runner->arena, FLOATS_AT + tw_round_up(bytes, PAGE), 1);
    return runner->arena.failed ? TWITE_ERROR_MEMORY : tw_pool_create(threads, &runner->pool);
}

void tw_trials_stop(tw_trial_runner *runner) {
    tw_pool_destroy(runner->pool);
    tw_arena_free(&runner->arena);
}

const char *tw_trial_name(const tw_trial *trial) {
    return forms[trial->kernel].name;
}

double tw_trial_flops(const tw_trial *trial, tw_isa isa) {
    const tw_chain_kernels *kernels = tw_chain_kernels_for(isa, trial->doubles);
    size_t adders = trial->kernel == TW_TRIAL_MIXED ? kernels->adders : 0;
    return (double)(trial->links * (2 * kernels->vectors - adders)) / (double)kernels->vectors;
}

double tw_trial_traffic(const tw_trial *trial) {
    return (double)forms[trial->kernel].accesses * element_bytes(trial);
}
