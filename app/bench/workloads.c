#include "app/bench/workloads.h"

#include <math.h>

#include "core/integer.h"

const char *const tw_area_names[] = {"spectrum", "fft", "image", NULL};

#define SPECTRUM(channels) TW_AREA_SPECTRUM, (size_t)2 * (channels), 1, .real = true
#define FFT(across, down) .area = TW_AREA_FFT, across, down
#define IMAGE(operation, ...)                                                                      \
    TW_AREA_IMAGE, 1920, 1080,                                                                     \
        .real = true, .step = {sizeof(twite_image_step), TWITE_IMAGE_##operation, __VA_ARGS__}

/* A pixel's flops are those of the separable forms: 6 for the Gaussian; 8 for the gradients and 4
 * for their magnitude; for Harris the gradients, 3 products, 12 for their sums and 7 for the score.
 */
const tw_workload tw_workloads[] = {
    {"spectrum-262144", "spectrum, 262144 ch", SPECTRUM(262144), .on_roofline = true},
    {"spectrum-262144-q15", "spectrum, 262144 ch, q15", SPECTRUM(262144), .precision = TWITE_Q15},
    {"spectrum-262144-4taps", "spectrum, 262144 ch, 4 taps", SPECTRUM(262144), .taps = 4},
    {"spectrum-1024", "spectrum, 1024 ch", SPECTRUM(1024), .on_roofline = true},
    {"fft-1024", "FFT 1024", FFT(1024, 1), .on_roofline = true},
    {"fft-4096", "FFT 4096", FFT(4096, 1)},
    {"fft-4096-f64", "FFT 4096, f64", FFT(4096, 1), TWITE_F64},
    {"fft-4096-batch", "FFT 4096, batch of 4096", FFT(4096, 1), .frames = 4096,
     .on_roofline = true},
    {"rfft-524288", "real FFT 2^19", FFT(524288, 1), .real = true},
    {"rfft-524288-q15", "real FFT 2^19, q15", FFT(524288, 1), TWITE_Q15, true},
    {"fft-1048576", "FFT 2^20", FFT(1048576, 1), .on_roofline = true},
    {"fft-1024x1024", "FFT 1024 x 1024", FFT(1024, 1024)},
    {"gaussian-u8", "Gaussian 3 x 3, u8", IMAGE(GAUSSIAN, .sigma = 0), .precision = TWITE_Q15},
    {"gaussian-f32", "Gaussian 3 x 3, f32", IMAGE(GAUSSIAN, .sigma = 0), .pixel_flops = 6,
     .on_roofline = true},
    {"sobel-u8", "Sobel L1, u8", IMAGE(SOBEL, .l2 = 0), .precision = TWITE_Q15},
    {"sobel-f32", "Sobel L2, f32", IMAGE(SOBEL, .l2 = 1), .pixel_flops = 12, .on_roofline = true},
    {"canny-u8", "Canny with blur, u8", IMAGE(CANNY, .low = 50, .high = 150, .blur = 1),
     .precision = TWITE_Q15},
    {"harris-f32", "Harris, f32", IMAGE(HARRIS, .block = 3), .pixel_flops = 30,
     .on_roofline = true},
    {"highpass-f32", "FFT high-pass, f32", IMAGE(HIGHPASS, .sigma = 3), .pixel_flops = 1,
     .on_roofline = true}};

_Static_assert(TW_COUNT(tw_workloads) == TW_WORKLOADS, "the header has the count");

tw_frame_cost tw_workload_cost(const tw_workload *workload) {
    double samples = (double)(workload->width * workload->height);
    double transform = (workload->real ? 2.5 : 5) * log2(samples);
    bool integers = workload->precision == TWITE_Q15;
    double flops = transform;
    double bytes = 1;
    if (workload->area == TW_AREA_SPECTRUM) {
        /* Each bin, of two samples, takes two products and two sums. */
        flops += 2 + (workload->taps ? 2 * (double)workload->taps - 1 : 0);
    } else if (workload->area == TW_AREA_FFT) {
        bytes = 2 * (double)tw_workload_number_bytes(workload) * (workload->real ? 1 : 2);
    } else {
        bool transforms = workload->step.operation == TWITE_IMAGE_HIGHPASS;
        flops = workload->pixel_flops + (transforms ? 2 * transform : 0);
        bytes = integers ? 2 : 8;
    }
    return (tw_frame_cost){samples, integers ? 0 : flops * samples, bytes * samples};
}

bool tw_workload_is_batched(const tw_workload *workload) {
    return workload->area == TW_AREA_SPECTRUM || workload->frames > 0;
}
