#include "app/bench/load.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/clock.h"

static const double interval_seconds = 1;

/* Others may take this share of the CPUs that the threads need. */
static const double tolerated_share_of_threads = 0.1;

/* Even where the threads have CPUs to themselves, they share cores, caches and memory with the
 * rest. So others may take no more than this share of all CPUs. */
static const double tolerated_share_of_cpus = 0.25;

static double tick_seconds(void) {
    return 1 / (double)sysconf(_SC_CLK_TCK);
}

static double cpu_seconds(int whose) {
    struct rusage usage = {0};
    getrusage(whose, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* A CPU's line in /proc/stat is "cpuN" and its ticks in each state. The states after these eight
 * are parts of the first two. */
static void add_cpu(const tw_load *self, const char *line, tw_load_sample *sample) {
    enum { IDLE = 3, WAITING_FOR_IO = 4, STATES = 8 };
    char *next = NULL;
    if (!isdigit((unsigned char)line[3]))
        return;
    size_t cpu = strtoul(line + 3, &next, 10);
    if (!CPU_ISSET_S(cpu, sizeof self->allowed, self->allowed))
        return;
    sample->cpus++;
    for (int state = 0; state < STATES; state++) {
        double seconds = (double)strtoull(next, &next, 10) * tick_seconds();
        sample->counted += seconds;
        sample->idle += state == IDLE || state == WAITING_FOR_IO ? seconds : 0;
    }
}

static tw_load_sample take_sample(const tw_load *self) {
    tw_load_sample sample = {0};
    FILE *file = fopen("/proc/stat", "re");
    char line[256];
    while (file && fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0)
        add_cpu(self, line, &sample);
    if (file)
        fclose(file);
    sample.own = cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN);
    sample.clock = tw_clock();
    return sample;
}

void tw_load_start(tw_load *load, size_t threads) {
    *load = (tw_load){.threads = threads, .other_cpus = NAN};
    /* If this fails no CPU is watched, and the load stays unknown. */
    sched_getaffinity(0, sizeof load->allowed, load->allowed);
    load->previous = load->latest = take_sample(load);
}

void tw_load_judge(tw_load *load, const tw_load_sample *from, const tw_load_sample *to) {
    double seconds = to->clock - from->clock;
    double cpus = (double)to->cpus;
    /* Some sandboxes show counts that stand still. */
    if (to->cpus == 0 || to->cpus != from->cpus ||
        to->counted - from->counted <= cpus * seconds / 2)
        return;
    /* Each CPU's idle time is rounded to a tick, which must not pass for other work. */
    double ours = to->idle - from->idle + cpus * tick_seconds() + to->own - from->own;
    double others = fmax(cpus - ours / seconds, 0);
    double needed = fmin((double)load->threads, cpus);
    load->other_cpus = fmax(load->other_cpus, others);
    if (load->other_cpus <=
        fmin(cpus - needed + tolerated_share_of_threads * needed, tolerated_share_of_cpus * cpus))
        return;
    load->busy = true;
    snprintf(load->warning, sizeof load->warning,
             "Measured on a busy machine: other work took up to %.1f of %zu CPU%s",
             load->other_cpus, to->cpus, to->cpus == 1 ? "" : "s");
}

void tw_load_look(tw_load *load) {
    if (tw_clock() - load->latest.clock < interval_seconds)
        return;
    load->previous = load->latest;
    load->latest = take_sample(load);
    tw_load_judge(load, &load->previous, &load->latest);
}

void tw_load_finish(tw_load *load, tw_notes *notes) {
    tw_load_sample now = take_sample(load);
    /* A short remainder is judged with the interval before it, so that a blip does not count. */
    bool is_short = now.clock - load->latest.clock < interval_seconds;
    tw_load_judge(load, is_short ? &load->previous : &load->latest, &now);
    if (load->busy)
        tw_note(notes, "the machine was busy, so the figures may be far from its best; measure "
                       "again when it is idle, or choose idle CPUs with taskset");
}
