#include "call.h"

#include <math.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs Python's switch interval, which is 5 ms by default. */
static const double seconds_between_looks = 0.2;

/* It is read for every row of an image, where the precise clock would cost too much. */
static double coarse_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void run_handlers(tw_call *call) {
    /* Python runs them on the main thread alone, so no other needs to wait for the GIL. */
    if (syscall(SYS_gettid) != getpid()) {
        call->next_look = HUGE_VAL;
        return;
    }
    PyEval_RestoreThread(call->state);
    call->raised = PyErr_CheckSignals() < 0;
    call->state = PyEval_SaveThread();
    call->next_look = coarse_clock() + seconds_between_looks;
}

static bool has_raised(void *context) {
    tw_call *call = context;
    if (!call->raised && pthread_equal(pthread_self(), call->caller) &&
        coarse_clock() >= call->next_look)
        run_handlers(call);
    return call->raised;
}

tw_watch tw_call_begin(tw_call *call) {
    *call = (tw_call){PyEval_SaveThread(), pthread_self(), coarse_clock() + seconds_between_looks,
                      false};
    return (tw_watch){has_raised, call};
}

bool tw_call_end(tw_call *call) {
    PyEval_RestoreThread(call->state);
    return !call->raised;
}
