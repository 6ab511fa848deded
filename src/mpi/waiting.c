#include "mpi/waiting.h"

#include <sched.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/threads.h"

enum { SPINS_BETWEEN_YIELDS = 256, SHARED_CPU_YIELDS = 8 };

/* Several times what it costs to wake a thread. */
static const double spin_seconds = 200e-6;

/* Whatever changes after `asleep` is set brings a wake, and the last look sees all before it. */
static void sleep_once(tw_rank *self, const tw_transfer *transfer) {
    self->asleep = true;
    if (tw_make_progress(self) || transfer->done) {
        self->asleep = false;
        return;
    }
    if (tw_park(self, transfer))
        tw_give_way(self);
}

void tw_await(tw_rank *self, const tw_transfer *transfer) {
    const tw_world *world = self->world;
    double deadline = 0;
    for (size_t idle = 0; !transfer->done; idle++) {
        if (world->failed)
            tw_rank_leave(self);
        if (tw_make_progress(self)) {
            idle = 0;
        } else if (world->has_own_cpus && idle % SPINS_BETWEEN_YIELDS != SPINS_BETWEEN_YIELDS - 1) {
            tw_relax();
        } else {
            double now = tw_clock();
            deadline = idle < SPINS_BETWEEN_YIELDS ? now + spin_seconds : deadline;
            if (world->has_own_cpus ? now < deadline : idle < SHARED_CPU_YIELDS) {
                sched_yield();
            } else {
                sleep_once(self, transfer);
                idle = 0;
            }
        }
    }
}

void tw_send_and_receive(tw_rank *self, tw_transfer *send, tw_transfer *receive) {
    tw_start_send(self, send, receive->peer == TWITE_MPI_PROC_NULL);
    tw_start_receive(self, receive);
    tw_await(self, receive);
    tw_await(self, send);
}

void tw_run_exchange(tw_rank *self) {
    tw_exchange *own = &self->exchange;
    tw_start_exchange(self);
    tw_await(self, &own->receive);
    tw_await(self, &own->send);
    free(own->rest);
    own->rest = NULL;
}
