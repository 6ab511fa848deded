/* What the MPI standard promises. One source is built for threaded MPI and for a real one, and
 * prints TAP. Any number of ranks will do. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

#include "mpi/checks.h"

static int run_checks(int *reports) {
    world self = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.size);
    self.next = (self.rank + 1) % self.size;
    self.previous = (self.rank + self.size - 1) % self.size;
    self.partner = (self.rank ^ 1) < self.size ? self.rank ^ 1 : MPI_PROC_NULL;
    const check *const lists[] = {message_checks, collective_checks, NULL};
    for (const check *const *list = lists; *list; list++) {
        for (const check *each = *list; each->name; each++) {
            each->run(&self);
            MPI_Barrier(MPI_COMM_WORLD);
            if (self.rank == 0)
                printf("ok %d - %s, on %d ranks\n", ++*reports, each->name, self.size);
        }
    }
    return MPI_Finalize();
}

void require_at(bool holds, const char *file, int line) {
    if (holds)
        return;
    printf("not ok 0 - %s:%d\n", file, line);
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

#if defined(TWITE_THREADED_MPI)

static int rank_main(void *reports) {
    MPI_Init(NULL, NULL);
    return run_checks(reports);
}

int main(void) {
    const struct {
        int ranks, always_segment;
        size_t buffer_bytes;
    } jobs[] = {{1, 0, 0}, {2, 0, 0},    {2, 1, 256}, {3, 0, 256},
                {4, 1, 0}, {7, 0, 1000}, {16, 0, 0},  {64, 0, 0}};
    int reports = 0;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        twite_mpi_options options = {sizeof options, jobs[i].buffer_bytes,
                                     .always_segment = jobs[i].always_segment};
        if (twite_mpiexec(jobs[i].ranks, rank_main, &reports, &options) != TWITE_OK) {
            printf("not ok %d - %s\n", ++reports, twite_error_message());
            return 1;
        }
    }
    /* The main thread is a job of one rank. */
    int status = rank_main(&reports);
    printf("1..%d\n", reports);
    return status;
}

#else

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int reports = 0;
    int status = run_checks(&reports);
    if (reports > 0)
        printf("1..%d\n", reports);
    return status;
}

#endif
