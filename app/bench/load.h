/* Watches how much of the CPUs other work takes during a benchmark.
 *
 * The time of the CPUs allowed that was neither idle nor this process's went to other programs, or
 * to a hypervisor's other guests. It is judged a second at a time, since a short burst ruins the
 * figures that it meets and would vanish in the mean of a whole run. */
#ifndef TW_APP_BENCH_LOAD_H
#define TW_APP_BENCH_LOAD_H

#include <sched.h>

#include "io/text/text.h"

/* Running totals, in seconds. */
typedef struct tw_load_sample {
    double clock;
    double own;           /* The CPU time of this process and its children. */
    double idle, counted; /* Summed over the CPUs. `counted` is in any state, idle too. */
    size_t cpus;          /* 0 if Linux does not say. */
} tw_load_sample;

typedef struct tw_load {
    size_t threads;
    cpu_set_t allowed[8];            /* 8192 CPUs, the most that Linux is built for. */
    tw_load_sample previous, latest; /* The starts of the last closed interval and the open one. */
    double other_cpus;               /* The most that others took in an interval; NaN if unknown. */
    bool busy;                       /* That was enough to spoil the figures. */
    char warning[128];               /* For a heading or a figure. Empty unless `busy`. */
} tw_load;

/* `threads` is the most that the benchmark runs at once. */
void tw_load_start(tw_load *load, size_t threads);

/* Call it between measurements, as often as there is a chance. Most calls only read the clock. */
void tw_load_look(tw_load *load);

/* Judges the time that is left, and adds a note if the machine was busy. */
void tw_load_finish(tw_load *load, tw_notes *notes);

/* Judges one interval, for the calls above and for tests. */
void tw_load_judge(tw_load *load, const tw_load_sample *from, const tw_load_sample *to);

#endif
