/* FFTW in the peer's loop, with a measured plan that may destroy its input. */
#include <fftw3.h>

#include "peer_loop.h"

static fftwf_plan plan;

float *peer_plan(float *samples, size_t channels, bool real, bool in_place, const char *wisdom) {
    fftwf_complex *bins = in_place ? (void *)samples : zeros((channels + 1) * sizeof *bins);
    unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    fftwf_import_wisdom_from_filename(wisdom);
    plan = real ? fftwf_plan_dft_r2c_1d((int)(2 * channels), samples, bins, flags)
                : fftwf_plan_dft_1d((int)channels, (fftwf_complex *)samples, bins, FFTW_FORWARD,
                                    flags);
    require(plan && fftwf_export_wisdom_to_filename(wisdom), wisdom);
    return (float *)bins;
}

void peer_transform(void) {
    fftwf_execute(plan);
}

const char *peer_version(void) {
    return fftwf_version;
}
