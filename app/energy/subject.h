/* The command that is measured. It has our streams, and the signal actions that we started with. */
#ifndef TW_APP_ENERGY_SUBJECT_H
#define TW_APP_ENERGY_SUBJECT_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "twite/core.h"

/* All zeros is one that has not been started. */
typedef struct tw_subject {
    pid_t process; /* 0 unless it is running. */
    int signals;   /* A descriptor that receives those that we block meanwhile. */
    sigset_t mask_before;
    int exit_status;   /* As a shell gives it: 128 + `ending_signal`, 127 if not found, or 126. */
    int ending_signal; /* Or 0. */
} tw_subject;

/* `words` ends with NULL. The command is looked up in PATH. */
twite_status tw_subject_start(tw_subject *subject, char *const *words);

/* Waits until it ends, `descriptor` (or -1) can be read, or the time is up (never, if -1).
 * SIGINT, SIGTERM, SIGHUP and SIGQUIT are passed on to it. Returns whether it is still running. */
bool tw_subject_wait(tw_subject *subject, int descriptor, int milliseconds);

/* Ends this process as the command ended, unless that was in success. */
void tw_subject_imitate_end(const tw_subject *subject);

#endif
