/* c2c, r2c and c2r through a packed copy. All of the input is read before any output is written,
 * so the arrays may lie in any way. c2c is always forward: the backward one swaps the parts. */
#ifndef TW_FFTW_STAGED_H
#define TW_FFTW_STAGED_H

#include "engine/plan.h"

/* Both return false, with Twite's error message, on failure. */
bool tw_fftw_staged_plan(tw_fftw_plan *plan);
bool tw_fftw_staged_run(const tw_fftw_plan *plan, tw_fftw_lane *lane, const tw_fftw_arrays *arrays);

#endif
