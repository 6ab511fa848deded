/* A call into the library without the GIL, which Ctrl-C can end. */
#ifndef TW_PYTHON_CALL_H
#define TW_PYTHON_CALL_H

#include "module.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/watch.h"

/* It must stay in place from its beginning to its end. */
typedef struct tw_call {
    PyThreadState *state;
    pthread_t caller;
    double next_look; /* The time at which the caller next runs Python's signal handlers. */
    atomic_bool raised;
} tw_call;

/* Releases the GIL. Returns a watch that runs Python's signal handlers now and then, and gives up
 * when one raises an exception. */
tw_watch tw_call_begin(tw_call *call);

/* Takes the GIL back. Returns false if a handler has raised an exception, which is then set. */
bool tw_call_end(tw_call *call);

#endif
