/* Real-to-real transforms. Along each dimension in turn, a block of lines is loaded into the form
 * that an FFT of about their length takes, transformed, and stored. */
#ifndef TW_FFTW_R2R_H
#define TW_FFTW_R2R_H

#include "engine/plan.h"

/* Both return false, with Twite's error message, on failure. */
bool tw_fftw_r2r_plan(tw_fftw_plan *plan);
bool tw_fftw_r2r_run(const tw_fftw_plan *plan, tw_fftw_lane *lane, const tw_fftw_arrays *arrays);

#endif
