#include "app/ranks/cluster.h"

#include <stdio.h>
#include <string.h>

#include "app/ranks/launch.h"
#include "app/ranks/team.h"
#include "core/error.h"

static tw_team world;
static bool has_met;

void tw_cluster_start(int *argc, char ***argv) {
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    world = tw_team_join(false);
}

size_t tw_cluster_size(void) {
    return (size_t)world.size;
}

bool tw_process_leads(void) {
    return world.rank == 0;
}

/* Every rank comes here once, so that none waits in a job for one that has given up before it. */
static twite_status meet(twite_status status) {
    has_met = true;
    return tw_team_agree(&world, status);
}

void tw_cluster_end(twite_status status) {
    if (!has_met && status == TWITE_OK)
        status = TW_FAIL(TWITE_ERROR_ARGUMENT, "the ranks have different arguments");
    if (!has_met)
        meet(status);
    MPI_Finalize();
}

/* The instruction set decides the order of a unit's sums, and the bits of floats. */
static twite_status check_alike(void) {
    struct {
        char version[32], isa[32];
    } first = {0};
    snprintf(first.version, sizeof first.version, "%s", twite_version());
    snprintf(first.isa, sizeof first.isa, "%s", twite_isa() ? twite_isa() : "none");
    tw_team_broadcast(&world, &first, sizeof first, 0);
    if (strcmp(first.version, twite_version()) != 0)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "this is version %s, and rank 0 is %s; install one everywhere",
                       twite_version(), first.version);
    if (!twite_isa())
        return TWITE_ERROR_ARGUMENT;
    if (strcmp(first.isa, twite_isa()) != 0)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED,
                       "this machine uses %s, and rank 0 uses %s; set TWITE_ISA on every rank to "
                       "one that all have",
                       twite_isa(), first.isa);
    return TWITE_OK;
}

twite_status tw_team_run(size_t ranks, tw_rank_program *program, void *context) {
    (void)ranks;
    TW_TRY(meet(TWITE_OK));
    TW_TRY(tw_team_agree(&world, check_alike()));
    twite_status status = program(&world, context);
    if (world.rank > 0)
        return TW_FAIL(TWITE_ERROR_STOPPED, "rank 0 has the result");
    return status;
}
