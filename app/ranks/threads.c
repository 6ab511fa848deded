/* Ranks as threads of this process. */
#include <pthread.h>
#include <signal.h>

#include "app/ranks/launch.h"
#include "app/ranks/team.h"
#include "core/error.h"

typedef struct launch {
    tw_rank_program *program;
    void *context;
    sigset_t blocked; /* In the caller. */
    tw_verdict verdict;
} launch;

size_t tw_cluster_size(void) {
    return 0;
}

bool tw_process_leads(void) {
    return true;
}

static int run_rank(void *argument) {
    launch *self = argument;
    tw_team team = tw_team_join(true);
    if (team.rank == 0)
        pthread_sigmask(SIG_SETMASK, &self->blocked, NULL);
    twite_status status = self->program(&team, self->context);
    if (team.rank == 0)
        self->verdict = tw_verdict_of(&team, status);
    return 0;
}

/* An interrupt must reach the leader, which alone may be waiting for a pipe. */
twite_status tw_team_run(size_t ranks, tw_rank_program *program, void *context) {
    launch self = {program, .context = context};
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &interrupts, &self.blocked);
    twite_status status = twite_mpiexec((int)ranks, run_rank, &self, NULL);
    pthread_sigmask(SIG_SETMASK, &self.blocked, NULL);
    TW_TRY(status);
    return tw_verdict_status(&self.verdict);
}
