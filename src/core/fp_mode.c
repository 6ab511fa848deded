#include "core/fp_mode.h"

#if defined(__x86_64__)

/* fesetenv() would also load the x87 state, which is slow and which nothing here uses. */
#include <xmmintrin.h>

tw_fp_mode tw_fp_mode_current(void) {
    return _mm_getcsr();
}

tw_fp_mode tw_fp_mode_enter(void) {
    tw_fp_mode mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST);
    return mode;
}

void tw_fp_mode_restore(tw_fp_mode mode) {
    _mm_setcsr(mode);
}

#else

tw_fp_mode tw_fp_mode_current(void) {
    tw_fp_mode mode;
    fegetenv(&mode);
    return mode;
}

tw_fp_mode tw_fp_mode_enter(void) {
    tw_fp_mode mode = tw_fp_mode_current();
    fesetenv(FE_DFL_ENV);
    return mode;
}

void tw_fp_mode_restore(tw_fp_mode mode) {
    fesetenv(&mode);
}

#endif
