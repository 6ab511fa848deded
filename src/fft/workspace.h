/* What the Python package needs of a workspace beyond the public calls. */
#ifndef TW_FFT_WORKSPACE_H
#define TW_FFT_WORKSPACE_H

#include "core/watch.h"
#include "twite/fft.h"

/* Sets the watch for the transforms that follow. One that is abandoned still succeeds. The watch is
 * asked wherever threads could share the work, even on one thread. `plan` is the one that the
 * workspace was made for. */
twite_status tw_fft_workspace_watch(const twite_fft_plan *plan, twite_fft_workspace *workspace,
                                    tw_watch watch);

#endif
