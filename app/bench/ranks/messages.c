#include <math.h>
#include <mpi.h>
#include <string.h>

#include "app/bench/ranks/bench.h"
#include "app/cli/interrupt.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/median.h"
#include "core/memory.h"

/* From the shortest that has a segment, each four times the one before. */
enum { LEAST_BYTES = 64, SIZES = 7, MOST_BYTES = LEAST_BYTES << 2 * (SIZES - 1) };
enum { TERMS = 3, SEGMENTS_IN_BUFFER = 4 };

/* Each point is the median of rounds that lie apart, since a machine's speed drifts. */
enum { ROUNDS = 9 };

static const size_t buffers[] = {256, 1024, 4096, 32768};

typedef struct point {
    double terms[TERMS]; /* 1, the bytes, and the segments. */
    double times[ROUNDS], seconds;
} point;

typedef struct sweep {
    twite_mpi_options options;
    bool replaces;
    double seconds; /* For each point. */
    char *data;     /* Two arrays for each rank. */
    point *points;
    size_t round;
} sweep;

/* The mean time of a call and of changing its data, which would otherwise never leave a cache. */
static double time_calls(const sweep *self, int rank, int bytes, int calls) {
    char *sent = self->data + (size_t)rank * 2 * MOST_BYTES;
    char *received = self->replaces ? sent : sent + MOST_BYTES;
    double start = MPI_Wtime();
    for (int call = 0; call < calls; call++) {
        for (int i = 0; i < bytes; i += TW_CACHE_LINE)
            sent[i] = (char)(received[i] + 1);
        if (self->replaces)
            MPI_Sendrecv_replace(sent, bytes, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
        else
            MPI_Sendrecv(sent, bytes, MPI_BYTE, 1 - rank, 0, received, bytes, MPI_BYTE, 1 - rank, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return (MPI_Wtime() - start) / calls;
}

static int run_sweep(void *argument) {
    const sweep *self = argument;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t size = 0; size < SIZES; size++) {
        size_t bytes = (size_t)LEAST_BYTES << 2 * size;
        time_calls(self, rank, (int)bytes, 2);
        int calls = (int)fmin(ceil(self->seconds / time_calls(self, rank, (int)bytes, 4)), 1e8);
        MPI_Bcast(&calls, 1, MPI_INT, 0, MPI_COMM_WORLD);
        double seconds = time_calls(self, rank, (int)bytes, calls);
        size_t segments = self->options.always_segment
                              ? tw_divide_up(bytes, self->options.buffer_bytes / SEGMENTS_IN_BUFFER)
                              : 0;
        point *own = &self->points[size];
        if (rank == 0) {
            memcpy(own->terms, (double[]){1, (double)bytes, (double)segments}, sizeof own->terms);
            own->times[self->round] = seconds;
        }
    }
    return 0;
}

/* Least squares of the relative errors, so that short messages count as much as long ones. */
static tw_message_model fit(const point *points, size_t count, size_t terms) {
    double rows[TERMS][TERMS + 1] = {{0}};
    for (const point *each = points; each < points + count; each++) {
        for (size_t i = 0; i < terms; i++) {
            for (size_t j = 0; j < terms; j++)
                rows[i][j] += each->terms[i] * each->terms[j] / (each->seconds * each->seconds);
            rows[i][TERMS] += each->terms[i] / each->seconds;
        }
    }
    for (size_t pivot = 0; pivot < terms; pivot++) {
        for (size_t i = 0; i < terms; i++) {
            double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (size_t j = 0; j <= TERMS; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    }
    double costs[TERMS] = {0};
    for (size_t i = 0; i < terms; i++)
        costs[i] = rows[i][TERMS] / rows[i][i];
    tw_message_model model = {costs[0], terms == TERMS ? costs[2] : NAN, .bandwidth = 1 / costs[1]};
    for (const point *each = points; each < points + count; each++) {
        double fitted = costs[0] + costs[1] * each->terms[1] + costs[2] * each->terms[2];
        model.worst_misfit = fmax(model.worst_misfit, fabs(fitted / each->seconds - 1));
    }
    return model;
}

static twite_status time_all(const tw_mpi_bench *request, char *data, tw_message_models *models) {
    enum { SEGMENTED = TW_COUNT(buffers), SWEEPS = SEGMENTED + 2 };
    point points[SWEEPS * SIZES];
    double start = tw_clock();
    for (size_t turn = 0; turn < (size_t)ROUNDS * SWEEPS; turn++) {
        size_t i = turn % SWEEPS;
        if (tw_interrupted())
            return TW_FAIL(TWITE_ERROR_STOPPED, "bench: interrupted");
        request->observer.report(request->observer.context,
                                 &(tw_progress){turn, (uint64_t)2 * ROUNDS * SWEEPS,
                                                tw_clock() - start, NAN, "messages"});
        sweep self = {
            {sizeof self.options, i < SEGMENTED ? buffers[i] : 0, .always_segment = i < SEGMENTED},
            i <= SEGMENTED,
            request->seconds / (ROUNDS * SWEEPS * SIZES),
            data,
            points + i * SIZES,
            turn / SWEEPS};
        TW_TRY(twite_mpiexec(2, run_sweep, &self, &self.options));
    }
    for (size_t i = 0; i < TW_COUNT(points); i++)
        points[i].seconds = tw_median(points[i].times, ROUNDS);
    const point *unsegmented = points + (size_t)SEGMENTED * SIZES;
    *models = (tw_message_models){fit(points, (size_t)SEGMENTED * SIZES, TERMS),
                                  fit(unsegmented, SIZES, TERMS - 1),
                                  fit(unsegmented + SIZES, SIZES, TERMS - 1)};
    return TWITE_OK;
}

twite_status tw_time_messages(const tw_mpi_bench *request, tw_message_models *models) {
    tw_arena arena = {0};
    char *data = tw_arena_array(&arena, 4, MOST_BYTES);
    twite_status status = data ? time_all(request, data, models) : TWITE_ERROR_MEMORY;
    tw_arena_free(&arena);
    return status;
}
