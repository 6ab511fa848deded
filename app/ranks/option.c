#include "app/ranks/option.h"

#include "app/ranks/launch.h"
#include "core/error.h"
#include "twite-mpi/twite_mpi.h"

twite_status tw_parse_ranks(const char *text, void *field) {
    return tw_parse_size(text, 1, tw_cluster_size() ? INT32_MAX : TWITE_MPI_MAX_RANKS, field);
}

twite_status tw_settle_ranks(size_t *ranks) {
    size_t started = tw_cluster_size();
    if (started && *ranks && *ranks != started)
        return TW_FAIL(
            TWITE_ERROR_ARGUMENT,
            "--ranks is %zu, but this job was started with %zu; give the number to mpirun -n alone",
            *ranks, started);
    *ranks = started ? started : *ranks;
    return TWITE_OK;
}
