#include "app/cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "core/integer.h"
#include "io/file/scope.h"

static const int changed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
static struct sigaction first_actions[TW_COUNT(changed_signals)];
static atomic_int caught;

static void remember(int number) {
    caught = number;
}

void tw_interrupt_catch(void) {
    for (size_t i = 0; i < TW_COUNT(changed_signals); i++)
        sigaction(changed_signals[i], NULL, &first_actions[i]);
    /* Without SA_RESTART, a blocked call returns. */
    struct sigaction action = {.sa_handler = remember};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it is ignored, and stays so. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    tw_scope_set_default(tw_interrupt_watch());
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void tw_interrupt_release(void) {
    for (size_t i = 0; i < TW_COUNT(changed_signals); i++)
        sigaction(changed_signals[i], &first_actions[i], NULL);
}

int tw_interrupted(void) {
    return caught;
}

static bool has_caught(void *context) {
    (void)context;
    return caught != 0;
}

tw_watch tw_interrupt_watch(void) {
    return (tw_watch){.abandoned = has_caught};
}

void tw_interrupt_end(void) {
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}
