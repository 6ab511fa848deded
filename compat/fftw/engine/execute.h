/* Runs a plan along its route, on the given arrays. */
#ifndef TW_FFTW_EXECUTE_H
#define TW_FFTW_EXECUTE_H

#include "engine/plan.h"

void tw_fftw_execute(tw_fftw_plan *plan, void *input, void *output);
void tw_fftw_execute_split(tw_fftw_plan *plan, const tw_fftw_arrays *arrays);

#endif
