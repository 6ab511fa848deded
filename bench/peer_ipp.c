/* Intel's IPP in the peer's loop, for powers of two.
 *
 * IPP comes from its Python package, which has no headers and is not there when this file is
 * compiled. So the library is opened at run time, from LD_LIBRARY_PATH.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "peer_loop.h"

enum { IPP_FFT_NODIV_BY_ANY = 8, IPP_HINT_NONE = 0 };

typedef struct ipp_version {
    int numbers[4];
    char cpu[4];
    const char *name, *version;
} ipp_version;

typedef int size_function(int order, int scaling, int hint, int *table, int *setup, int *work);
typedef int init_function(void **spec, int order, int scaling, int hint, void *table, void *setup);
typedef int transform_function(const float *source, float *target, const void *spec, void *work);

static struct {
    transform_function *transform;
    void *spec, *work;
    float *samples, *bins;
    bool real;
} plan;

static void *ipp_function(const char *name) {
    void *library = dlopen("libipps.so.12", RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return function;
}

float *peer_plan(float *samples, size_t channels, bool real, bool in_place, const char *wisdom) {
    (void)wisdom;
    ((int (*)(void))ipp_function("ippInit"))();
    size_function *size = ipp_function(real ? "ippsFFTGetSize_R_32f" : "ippsFFTGetSize_C_32fc");
    init_function *init = ipp_function(real ? "ippsFFTInit_R_32f" : "ippsFFTInit_C_32fc");
    int order = __builtin_ctzl(real ? 2 * channels : channels);
    int table = 0;
    int setup = 0;
    int work = 0;
    require(size(order, IPP_FFT_NODIV_BY_ANY, IPP_HINT_NONE, &table, &setup, &work) == 0 &&
                init(&plan.spec, order, IPP_FFT_NODIV_BY_ANY, IPP_HINT_NONE, zeros((size_t)table),
                     zeros((size_t)setup)) == 0,
            "IPP's plan");
    plan.transform = ipp_function(real ? "ippsFFTFwd_RToPerm_32f" : "ippsFFTFwd_CToC_32fc");
    plan.work = zeros((size_t)work);
    plan.samples = samples;
    plan.bins = in_place ? samples : zeros(2 * channels * sizeof(float));
    plan.real = real;
    return plan.bins;
}

void peer_transform(void) {
    plan.transform(plan.samples, plan.bins, plan.spec, plan.work);
    /* The packed format keeps the Nyquist bin where channel 0 has its imaginary part. */
    if (plan.real)
        plan.bins[1] = 0;
}

const char *peer_version(void) {
    static char text[128];
    const ipp_version *found = ((const ipp_version *(*)(void))ipp_function("ippsGetLibVersion"))();
    snprintf(text, sizeof text, "%s %s", found->name, found->version);
    return text;
}
