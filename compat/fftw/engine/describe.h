/* Plans as text and as estimated work, and the trace that TWITE_FFTW_TRACE asks for. */
#ifndef TW_FFTW_DESCRIBE_H
#define TW_FFTW_DESCRIBE_H

#include <stdio.h>

#include "engine/plan.h"

/* A line for the problem and its route, then Twite's own descriptions. No newline ends it. */
void tw_fftw_describe(const tw_fftw_plan *plan, FILE *file);

/* The customary 5 N log2 N for each transform, and half of that for real data. Not a count. */
double tw_fftw_estimate_operations(const tw_fftw_plan *plan);

/* Records what a planner returned, which may be NULL. */
void tw_fftw_trace_planning(tw_fftw_plan *plan);
void tw_fftw_trace_execution(tw_fftw_plan *plan);

#endif
