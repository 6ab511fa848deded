/* Tables and spectra are computed in IEEE's default mode whatever the caller's is, so that results
 * do not depend on the thread that made them, and a NaN in the data raises no trap. */
#ifndef TW_CORE_FP_MODE_H
#define TW_CORE_FP_MODE_H

#if defined(__x86_64__)
typedef unsigned tw_fp_mode;
#else
#include <fenv.h>
typedef fenv_t tw_fp_mode;
#endif

tw_fp_mode tw_fp_mode_current(void);

/* Sets the default mode, and returns the one to restore. */
tw_fp_mode tw_fp_mode_enter(void);
void tw_fp_mode_restore(tw_fp_mode mode);

#endif
