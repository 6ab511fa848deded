/* Chooses the route for a problem, and makes its plan. */
#ifndef TW_FFTW_PLANNING_H
#define TW_FFTW_PLANNING_H

#include "engine/plan.h"

/* NULL if memory ran out or a length is past Twite's limit. They read no array. */
tw_fftw_plan *tw_fftw_plan_create(const tw_fftw_problem *problem, size_t threads);
tw_fftw_plan *tw_fftw_plan_create_staged(const tw_fftw_problem *problem);

/* Gives up one share. Takes NULL. */
void tw_fftw_plan_release(tw_fftw_plan *plan);

#endif
