/* SIGINT, SIGTERM and SIGHUP as a request to finish early. Waits on files end soon after one. */
#ifndef TW_APP_CLI_INTERRUPT_H
#define TW_APP_CLI_INTERRUPT_H

#include "core/watch.h"

/* Starts catching them. It also turns a closed pipe and a file size limit into failed writes. */
void tw_interrupt_catch(void);

/* Gives those signals the actions that the process started with, for a child before its exec. */
void tw_interrupt_release(void);

/* The signal that was caught, or 0. */
int tw_interrupted(void);

/* A watch that gives up once a signal has been caught. */
tw_watch tw_interrupt_watch(void);

/* Ends the process by the signal that was caught, if any, so that a shell sees why it ended. */
void tw_interrupt_end(void);

#endif
