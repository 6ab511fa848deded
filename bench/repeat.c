/* The timing loop of the FFT benchmark, which fft.py loads. */
#include <stddef.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

/* Every contender's call takes at most four words, and MKL's is variadic. */
typedef void call_fn(void *first, ...);

EXPORT double seconds_for(call_fn *call, void *const *arguments, size_t times);
EXPORT int mkl_serv_intel_cpu_true(void);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double seconds_for(call_fn *call, void *const *arguments, size_t times) {
    double start = now();
    for (size_t i = 0; i < times; i++)
        call(arguments[0], arguments[1], arguments[2], arguments[3]);
    return now() - start;
}

/* MKL keeps its fastest kernels for Intel's CPUs. With this in place of its own test, it chooses by
 * the instruction sets alone. */
int mkl_serv_intel_cpu_true(void) {
    return 1;
}
