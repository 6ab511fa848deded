/* Transforms the last axis of a .npy file, as numpy.fft does. */
#ifndef TW_APP_FFT_JOB_H
#define TW_APP_FFT_JOB_H

#include "app/cli/progress.h"
#include "io/file/npy.h"
#include "io/text/text.h"
#include "twite/offload.h"

typedef struct tw_fft_request {
    const char *input, *output, *output_format; /* The format may be NULL. */
    bool force;
    bool inverse;
    uint64_t real_length; /* With `inverse`: the length of a real result. 0 for a complex one. */
    twite_fft_norm norm;
    size_t threads;     /* 0 for the CPUs allowed. */
    const char *device; /* Or NULL. */
    tw_observer observer;
} tw_fft_request;

typedef struct tw_fft_result {
    const char *transform; /* numpy's name for it. */
    uint64_t length;
    uint64_t rows; /* Fewer than the input has, after an interrupt. */
    tw_npy_array input, output;
    double seconds;
    twite_device_info device; /* All zeros without one. */
    char plan[4096];          /* Its description; empty where there were no rows. */
} tw_fft_result;

twite_status tw_fft_run(const tw_fft_request *request, tw_fft_result *result, tw_notes *notes);

#endif
