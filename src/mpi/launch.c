/* Starts and ends a job, and the calls that concern a rank as a whole. */
#include "mpi/launch.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/cpus.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/sized.h"
#include "mpi/transfers.h"

enum { DEFAULT_BUFFER_BYTES = 32 << 10 };

static _Thread_local tw_rank *current;

/* MPI_COMM_WORLD and MPI_COMM_SELF. */
static void make_first_comms(tw_rank *self) {
    tw_add_comm(self, (tw_comm){self->world->size, 0, 0, .dimensions = -1});
    tw_add_comm(self, (tw_comm){1, self->number, 2, .dimensions = -1});
    self->next_context = 4;
}

/* Makes the main thread rank 0 of 1. That job lasts as long as the process. */
static void start_main_rank(const char *call) {
    static _Alignas(TW_APART_BYTES) char buffer[DEFAULT_BUFFER_BYTES];
    static tw_rank rank;
    static tw_world world = {1,
                             &rank,
                             {sizeof world.options, .buffer_bytes = sizeof buffer},
                             .is_process = true,
                             .exit_status = EXIT_FAILURE,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .all_stopped = PTHREAD_COND_INITIALIZER,
                             .started = 1};
    rank = (tw_rank){
        .buffer = buffer, .world = &world, .call = call, .woken = PTHREAD_COND_INITIALIZER};
    current = &rank;
    make_first_comms(&rank);
}

tw_rank *tw_enter(const char *call) {
    if (!current && syscall(SYS_gettid) == getpid())
        start_main_rank(call);
    /* The cleanup handlers of a failed job's ranks may still make calls. */
    tw_rank *self = current && !current->stopped ? current : NULL;
    if (self)
        self->call = call;
    else
        tw_set_message("%s: this thread is not a running rank of twite_mpiexec()", call);
    return self;
}

/* The scheduler tends to wake a thread on its waker's CPU, and two ranks that take turns there make
 * a message cost fifty times as much. So each gets a share of the CPUs. */
static void bind_apart(const tw_rank *rank) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t share;
    CPU_ZERO(&share);
    int count = CPU_COUNT(&allowed);
    int place = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && place++ * rank->world->size / count == rank->number)
            CPU_SET(cpu, &share);
    }
    pthread_setaffinity_np(rank->thread, sizeof share, &share);
}

static void refuse_pending(tw_rank *self) {
    for (const tw_transfer *each = self->held; each; each = each->older) {
        if (!each->done)
            tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "an %s is still pending; wait for it first",
                         each->call);
    }
}

/* A rank may also end by a pthread_exit() of its own. */
static void end_rank(void *argument) {
    tw_rank *self = argument;
    current = NULL;
    if (!self->stopped)
        tw_rank_retire(self);
}

static void *run_rank(void *argument) {
    tw_rank *self = argument;
    tw_world *world = self->world;
    /* No rank starts unless all can. */
    pthread_mutex_lock(&world->lock);
    bool complete = world->started == world->size;
    pthread_mutex_unlock(&world->lock);
    if (!complete)
        return NULL;
    current = self;
    pthread_cleanup_push(end_rank, self);
    self->call = "twite_mpiexec";
    make_first_comms(self);
    int result = world->function(world->argument);
    self->call = "its function";
    if (result != 0)
        tw_rank_fail(self, TWITE_ERROR_STOPPED, "returned %d", result);
    refuse_pending(self);
    pthread_cleanup_pop(1);
    return NULL;
}

static void free_rank(tw_rank *rank) {
    tw_drop_messages(rank);
    while (rank->held) {
        tw_transfer *transfer = rank->held;
        rank->held = transfer->older;
        free(transfer);
    }
    free(rank->comms);
    free(rank->scratch);
    pthread_cond_destroy(&rank->woken);
}

static twite_status run_world(tw_world *world, char *buffers) {
    for (int i = 0; i < world->size; i++)
        world->ranks[i] = (tw_rank){.buffer = buffers + (size_t)i * world->options.buffer_bytes,
                                    .world = world,
                                    .number = i,
                                    .woken = PTHREAD_COND_INITIALIZER};
    int error = 0;
    pthread_mutex_lock(&world->lock);
    while (world->started < world->size && !error) {
        tw_rank *rank = &world->ranks[world->started];
        error = pthread_create(&rank->thread, NULL, run_rank, rank);
        world->started += !error;
        if (!error && world->has_own_cpus && !world->options.unbound)
            bind_apart(rank);
    }
    pthread_mutex_unlock(&world->lock);
    for (int i = 0; i < world->started; i++)
        pthread_join(world->ranks[i].thread, NULL);
    for (int i = 0; i < world->size; i++)
        free_rank(&world->ranks[i]);
    if (error)
        return TW_FAIL(TWITE_ERROR_MEMORY, "cannot start a thread for rank %d of %d: %s",
                       world->started, world->size, strerror(error));
    return world->failed ? TW_FAIL(world->status, "%s", world->message) : TWITE_OK;
}

static twite_status read_options(twite_mpi_options *options, const twite_mpi_options *given) {
    if (given)
        TW_TRY(tw_sized_read(options, sizeof *options, TW_SIZE_THROUGH(twite_mpi_options, unbound),
                             given, "options"));
    size_t bytes = options->buffer_bytes ? options->buffer_bytes : DEFAULT_BUFFER_BYTES;
    if (bytes < TWITE_MPI_MIN_BUFFER || bytes > TWITE_MPI_MAX_BUFFER)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "buffer_bytes is %zu; it must be from %d to %d", bytes,
                       TWITE_MPI_MIN_BUFFER, TWITE_MPI_MAX_BUFFER);
    options->buffer_bytes = bytes - bytes % TWITE_MPI_MIN_BUFFER;
    return TWITE_OK;
}

twite_status twite_mpiexec(int ranks, twite_mpi_function *function, void *argument,
                           const twite_mpi_options *options) {
    if (ranks < 1 || ranks > TWITE_MPI_MAX_RANKS)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "ranks is %d; it must be from 1 to %d", ranks,
                       TWITE_MPI_MAX_RANKS);
    if (!function)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "function is NULL");
    tw_world world = {ranks,
                      .function = function,
                      .argument = argument,
                      .has_own_cpus = (size_t)ranks <= tw_cpus_allowed(),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .all_stopped = PTHREAD_COND_INITIALIZER};
    TW_TRY(read_options(&world.options, options));
    void *memory = NULL;
    size_t bytes =
        tw_saturating_product((size_t)ranks, sizeof(tw_rank) + world.options.buffer_bytes);
    if (posix_memalign(&memory, TW_APART_BYTES, bytes) != 0)
        return TW_OUT_OF_MEMORY();
    world.ranks = memory;
    twite_status status = run_world(&world, (char *)(world.ranks + ranks));
    free(memory);
    pthread_cond_destroy(&world.all_stopped);
    pthread_mutex_destroy(&world.lock);
    return status;
}

int twite_mpi_init(int *argc, char ***argv) {
    (void)argc, (void)argv;
    return tw_enter("MPI_Init") ? TWITE_MPI_SUCCESS : TWITE_MPI_ERR_OTHER;
}

int twite_mpi_finalize(void) {
    TW_ENTER(self, "MPI_Finalize");
    refuse_pending(self);
    return TWITE_MPI_SUCCESS;
}

int twite_mpi_abort(twite_mpi_comm comm, int code) {
    (void)comm;
    TW_ENTER(self, "MPI_Abort");
    if (self->world->is_process)
        self->world->exit_status = code != 0 && code % 256 == 0 ? 1 : code; /* A byte is kept. */
    tw_rank_fail(self, TWITE_ERROR_STOPPED, "aborted with code %d", code);
}

double twite_mpi_wtime(void) {
    return tw_clock();
}

int twite_mpi_get_processor_name(char *name, int *length) {
    TW_ENTER(self, "MPI_Get_processor_name");
    tw_require(self, name, "the name");
    tw_require(self, length, "the length");
    memset(name, 0, TWITE_MPI_MAX_PROCESSOR_NAME);
    gethostname(name, TWITE_MPI_MAX_PROCESSOR_NAME - 1);
    *length = (int)strlen(name);
    return TWITE_MPI_SUCCESS;
}
