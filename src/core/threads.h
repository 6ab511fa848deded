/* What the library's own threads have in common. */
#ifndef TW_CORE_THREADS_H
#define TW_CORE_THREADS_H

#include <signal.h>

/* Threads that are started before the mask is restored take no signals but their own faults.
 * Returns the mask to restore. */
static inline sigset_t tw_block_signals(void) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    /* A fault that is blocked kills the process, past any handler that the program has. */
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

static inline void tw_restore_signals(sigset_t mask) {
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* One turn of a loop that watches memory. */
static inline void tw_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
