/* What an fftw_plan or an fftwf_plan points to. */
#ifndef TW_FFTW_PLAN_H
#define TW_FFTW_PLAN_H

#include <stdio.h>

#include "engine/lanes.h"
#include "engine/problem.h"

/* No address has these bits, so a plan of the real FFTW does not start with them. */
#define TW_FFTW_MARK UINT64_C(0xF7A1657469775400)

typedef enum tw_fftw_route {
    TW_FFTW_NOTHING, /* An empty loop. */
    TW_FFTW_DIRECT,  /* One call of Twite on the caller's arrays. */
    TW_FFTW_STAGED   /* Through a packed copy. It serves every layout. */
} tw_fftw_route;

typedef struct tw_fftw_plan {
    uint64_t mark;
    tw_fftw_route route;
    atomic_bool trace_execution; /* Until the first one. */
    atomic_size_t owners;
    size_t serial; /* In the trace. */
    tw_fftw_lanes lanes;
    tw_fftw_problem problem;
    struct tw_fftw_staged *staged;
    /* A staged twin of a direct plan, for new arrays that Twite refuses. May be NULL. */
    struct tw_fftw_plan *fallback;
    tw_arena arena; /* The plan itself lies in it. */
} tw_fftw_plan;

/* If the split `arrays` are interleaved ones in the direction of `problem`, makes their first
 * pointers those of the interleaved arrays. Otherwise returns false. */
bool tw_fftw_join_parts(const tw_fftw_problem *problem, tw_fftw_arrays *arrays);

/* The only way to report a failure where FFTW's interface has none. */
_Noreturn void tw_fftw_die(const char *reason);

static inline void tw_fftw_check_plan(const tw_fftw_plan *plan) {
    if (!plan || plan->mark != TW_FFTW_MARK)
        tw_fftw_die("a plan is NULL or not ours (FFTW's MPI plans need the real FFTW)");
}

#endif
