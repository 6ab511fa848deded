#include "engine/describe.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void summarise(const tw_fftw_plan *plan, FILE *file) {
    static const char *const types[] = {"c2c", "r2c", "c2r", "r2r"};
    static const char *const routes[] = {"nothing to do", "direct", "through a copy"};
    static const char *const kinds[] = {"r2hc",    "hc2r",    "dht",     "redft00",
                                        "redft01", "redft10", "redft11", "rodft00",
                                        "rodft01", "rodft10", "rodft11"};
    const tw_fftw_problem *problem = &plan->problem;
    fprintf(file, "%s %s", problem->precision == TWITE_F32 ? "float" : "double",
            types[problem->type]);
    for (size_t i = problem->loop_rank; i < problem->rank; i++) {
        fprintf(file, "%s%td", i > problem->loop_rank ? " x " : " ", problem->dimensions[i].length);
        if (problem->type == TW_FFTW_R2R)
            fprintf(file, " %s", kinds[problem->kinds[i]]);
    }
    for (size_t i = 0; i < problem->loop_rank; i++)
        fprintf(file, "%s%td", i ? " x " : ", batch ", problem->dimensions[i].length);
    if (plan->lanes.threads > 1)
        fprintf(file, ", up to %zu threads", plan->lanes.threads);
    fprintf(file, ", %s", routes[plan->route]);
}

void tw_fftw_describe(const tw_fftw_plan *plan, FILE *file) {
    tw_fftw_check_plan(plan);
    fputs("twite: ", file);
    summarise(plan, file);
    if (plan->lanes.transform) {
        twite_fft_info info = {.size = sizeof info, .strategies = ""};
        twite_fft_plan_describe(plan->lanes.transform, &info);
        const char *text = info.strategies;
        size_t length = strlen(text);
        fprintf(file, "\n%.*s", (int)(length - (length && text[length - 1] == '\n')), text);
    }
}

double tw_fftw_estimate_operations(const tw_fftw_plan *plan) {
    tw_fftw_check_plan(plan);
    const tw_fftw_problem *problem = &plan->problem;
    double points = problem->empty ? 0 : 1;
    double stages = 0;
    for (size_t i = 0; i < problem->rank; i++) {
        double length = (double)problem->dimensions[i].length;
        points *= length;
        stages += i < problem->loop_rank ? 0 : log2(length);
    }
    return (problem->type == TW_FFTW_C2C ? 5 : 2.5) * points * stages;
}

/* Where a standard stream goes to a file, opening its name would give a second position there, and
 * the program would write over the trace. */
static FILE *open_trace(const char *name) {
    bool is_error = strcmp(name, "/dev/stderr") == 0;
    if (!is_error && strcmp(name, "/dev/stdout") != 0)
        return fopen(name, "ae");
    int copy = fcntl(is_error ? STDERR_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    FILE *file = copy < 0 ? NULL : fdopen(copy, "w");
    if (!file && copy >= 0)
        close(copy);
    return file;
}

/* Each line opens the file anew and is appended in one write, so threads and processes can share
 * it, and no descriptor stays open in the program. NULL if there is no trace. */
static FILE *begin_line(void) {
    const char *name = secure_getenv("TWITE_FFTW_TRACE");
    FILE *file = name && *name ? open_trace(name) : NULL;
    if (file)
        fprintf(file, "%ld ", (long)getpid());
    return file;
}

static void end_line(FILE *file) {
    fputc('\n', file);
    fclose(file);
}

void tw_fftw_trace_planning(tw_fftw_plan *plan) {
    static atomic_size_t traced_plans;
    FILE *file = begin_line();
    if (!file)
        return;
    if (plan) {
        plan->serial = atomic_fetch_add(&traced_plans, 1) + 1;
        plan->trace_execution = true;
        fprintf(file, "planned %zu: ", plan->serial);
        summarise(plan, file);
    } else {
        fputs("refused a plan", file);
    }
    end_line(file);
}

void tw_fftw_trace_execution(tw_fftw_plan *plan) {
    FILE *file = atomic_exchange(&plan->trace_execution, false) ? begin_line() : NULL;
    if (!file)
        return;
    fprintf(file, "executed %zu", plan->serial);
    end_line(file);
}
