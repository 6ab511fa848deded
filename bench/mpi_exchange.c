/* Times MPI_Sendrecv_replace between two ranks. One source is built for both kinds of MPI.
 *
 * Usage: mpi_exchange BYTES TOUCH [segments]. It prints the median seconds of a call. With TOUCH 1,
 * each rank changes every cache line of its data between calls, as a real program would. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 21, LINE = 64 };

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int rank_main(void *arguments) {
    char **argv = arguments;
    int bytes = (int)strtol(argv[1], NULL, 10);
    int touches = argv[2][0] == '1';
    int calls = (20000000 / (bytes + 1000) + 1) | 1;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned char *data = aligned_alloc(LINE, (size_t)(bytes / LINE + 1) * LINE);
    memset(data, rank, (size_t)bytes);
    double times[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int call = 0; call < calls; call++) {
            for (int i = 0; touches && i < bytes; i += LINE)
                data[i]++;
            MPI_Sendrecv_replace(data, bytes, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
        }
        times[turn] = (MPI_Wtime() - start) / calls;
    }
    int wrong = 0;
    for (int i = 0; i < bytes; i++)
        wrong |= data[i] != (unsigned char)(1 - rank + (i % LINE ? 0 : touches * TURNS * calls));
    free(data);
    qsort(times, TURNS, sizeof *times, by_value);
    if (rank == 0)
        printf("%.12f\n", times[TURNS / 2]);
    return MPI_Finalize() || wrong;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
#if defined(TWITE_THREADED_MPI)
    twite_mpi_options options = {sizeof options, .always_segment = argc > 3};
    return twite_mpiexec(2, rank_main, argv, &options) != TWITE_OK;
#else
    MPI_Init(&argc, &argv);
    return rank_main(argv);
#endif
}
