#include "app/bench/published.h"

#include <string.h>

#include "core/integer.h"

enum { FIXED_FFT, COHERENT_FFT, IMAGES, ROOFLINE };

typedef enum metric {
    MILLISECONDS,
    LATENCY_MICROSECONDS,
    GFLOPS,
    MEGAPIXELS,
    FFTS_PER_JOULE,
    TOTAL_GFLOPS_PER_WATT,
    DYNAMIC_GFLOPS_PER_WATT,
    PEAK_F32,
    PEAK_F64,
    PEAK_F32_PER_WATT,
    PEAK_F64_PER_WATT,
    DRAM_GBS
} metric;

static const struct {
    const char *title, *citation, *remark;
} papers[TW_PAPERS] = {
    [FIXED_FFT] = {"The paper on fixed-point FFTs for the SKA",
                   "J. Hasco\u00ebt, J.-F. Nezan, A. Ensor and B. Dupont de Dinechin, "
                   "\"Implementation of a Fast Fourier Transform Algorithm onto a Manycore "
                   "Processor\", DASIP 2015.",
                   "Tables VI and VII: one transform of 2^19 real samples. Its times leave out "
                   "the transfers to the chip. The i7's energy is from its typical 80 W."},
    [COHERENT_FFT] =
        {"The paper on an FFT in a coherently attached FPGA",
         "H. Giefers, R. Polig and C. Hagleitner, "
         "\"Accelerating arithmetic kernels with coherent attached FPGA coprocessors\".",
         "Table I and the latency test: 4096 points. Its power is that of a whole "
         "POWER8 node, and its latencies are means."},
    [IMAGES] = {"The paper on threaded MPI for image kernels",
                "J. A. Ross, D. A. Richie and S. J. Park, "
                "\"Implementing Image Processing Algorithms for the Epiphany Many-Core Coprocessor "
                "with Threaded MPI\".",
                "Table II. Its images fit the chip, and its times leave out off-chip memory; ours "
                "are 1920 x 1080. Its Canny is in float, and links edges by one hop."},
    [ROOFLINE] = {
        "The paper on an FPGA's empirical roofline",
        "E. Calore and S. F. Schifano, "
        "\"Energy-Efficiency Evaluation of FPGAs for Floating-Point Intensive Workloads\".",
        "Table 1 and Figure 2, at 200 MHz. Its power is that of the compute module."}};

static const struct {
    size_t paper;
    const char *what, *machine;
    double value;
    metric metric;
    const char *workload; /* NULL for a roof. */
} figures[] = {
    {FIXED_FFT, "fixed point, ms", "MPPA-256, 16 clusters", 1.07, MILLISECONDS, "rfft-524288-q15"},
    {FIXED_FFT, "fixed point, ms", "Core i7-3820, 1 core", 78, MILLISECONDS, "rfft-524288-q15"},
    {FIXED_FFT, "float, ms", "Core i7-3820, 1 core", 228, MILLISECONDS, "rfft-524288"},
    {FIXED_FFT, "FFT/J", "MPPA-256, 16 clusters", 107.42, FFTS_PER_JOULE, "rfft-524288-q15"},
    {FIXED_FFT, "FFT/J", "Cortex-A7, 1 core", 2.5, FFTS_PER_JOULE, "rfft-524288-q15"},
    {FIXED_FFT, "FFT/J", "Core i7-3820, 1 core", 0.16, FFTS_PER_JOULE, "rfft-524288-q15"},
    {COHERENT_FFT, "batch, GFLOPS", "POWER8, 1 thread", 10.7, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "POWER8, 12 threads", 33.5, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "FPGA, coherent", 22.8, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "batch, GFLOPS", "FPGA, OpenCL, own memory", 76.1, GFLOPS, "fft-4096-batch"},
    {COHERENT_FFT, "GFLOPS/W, total", "FPGA, coherent", 0.061, TOTAL_GFLOPS_PER_WATT,
     "fft-4096-batch"},
    {COHERENT_FFT, "GFLOPS/W, dynamic", "FPGA, coherent", 1.425, DYNAMIC_GFLOPS_PER_WATT,
     "fft-4096-batch"},
    {COHERENT_FFT, "latency, \u00b5s", "POWER8", 47.5, LATENCY_MICROSECONDS, "fft-4096"},
    {COHERENT_FFT, "latency, \u00b5s", "FPGA, coherent", 69, LATENCY_MICROSECONDS, "fft-4096"},
    {IMAGES, "Gaussian, u8, Mpixel/s", "Epiphany, 16 cores", 473, MEGAPIXELS, "gaussian-u8"},
    {IMAGES, "Gaussian, f32, Mpixel/s", "Epiphany, 16 cores", 1112, MEGAPIXELS, "gaussian-f32"},
    {IMAGES, "Sobel, u8, Mpixel/s", "Epiphany, 16 cores", 207.4, MEGAPIXELS, "sobel-u8"},
    {IMAGES, "Sobel, f32, Mpixel/s", "Epiphany, 16 cores", 361.1, MEGAPIXELS, "sobel-f32"},
    {IMAGES, "Canny, Mpixel/s", "Epiphany, 16 cores", 35.3, MEGAPIXELS, "canny-u8"},
    {IMAGES, "Harris, Mpixel/s", "Epiphany, 16 cores", 141.5, MEGAPIXELS, "harris-f32"},
    {IMAGES, "FFT filter, Mpixel/s", "Epiphany, 16 cores", 13.8, MEGAPIXELS, "highpass-f32"},
    {ROOFLINE, "peak, f32, GFLOPS", "XCZU9EG", 172.6, PEAK_F32, NULL},
    {ROOFLINE, "peak, f64, GFLOPS", "XCZU9EG", 63.5, PEAK_F64, NULL},
    {ROOFLINE, "f32, GFLOPS/W", "XCZU9EG", 21.0, PEAK_F32_PER_WATT, NULL},
    {ROOFLINE, "f64, GFLOPS/W", "XCZU9EG", 4.7, PEAK_F64_PER_WATT, NULL},
    {ROOFLINE, "memory, GB/s", "XCZU9EG", 2.8, DRAM_GBS, NULL}};

static double roof_figure(const tw_survey *survey, metric wanted) {
    if (wanted == PEAK_F32 || wanted == PEAK_F64)
        return survey->roofs.peak_gflops[wanted == PEAK_F64];
    if (wanted == DRAM_GBS)
        return survey->roofs.bandwidth_gbs[TWITE_LEVEL_DRAM];
    return survey->sustained[wanted == PEAK_F64_PER_WATT].gflops_per_watt.total;
}

static double kernel_figure(const tw_kernel_result *kernel, metric wanted) {
    tw_kernel_rates rates = tw_kernel_rates_of(kernel->workload, kernel->throughputs);
    const double values[] = {[MILLISECONDS] = 1e3 / kernel->throughputs->frames_per_second,
                             [LATENCY_MICROSECONDS] = 1e6 * kernel->latency.median,
                             [GFLOPS] = rates.gflops,
                             [MEGAPIXELS] = rates.megasamples,
                             [FFTS_PER_JOULE] = rates.ffts_per_joule.total,
                             [TOTAL_GFLOPS_PER_WATT] = rates.gflops_per_watt.total,
                             [DYNAMIC_GFLOPS_PER_WATT] = rates.gflops_per_watt.dynamic};
    return values[wanted];
}

static const tw_kernel_result *find_kernel(const tw_bench_result *result, const char *name) {
    for (size_t i = 0; i < result->count && name; i++) {
        if (strcmp(result->kernels[i].workload->name, name) == 0)
            return &result->kernels[i];
    }
    return NULL;
}

const char *tw_published_table(tw_table *table, const tw_bench_result *result, size_t paper) {
    tw_table_begin(table, papers[paper].title, 2,
                   TW_HEADER("figure", "their machine", "theirs, as published", "ours, 1 thread"));
    for (size_t i = 0; i < TW_COUNT(figures); i++) {
        const tw_kernel_result *kernel = find_kernel(result, figures[i].workload);
        if (figures[i].paper != paper || (figures[i].workload && !kernel))
            continue;
        tw_table_text(table, "%s", figures[i].what);
        tw_table_text(table, "%s", figures[i].machine);
        tw_table_text(table, "%g", figures[i].value);
        tw_table_number(table, kernel ? kernel_figure(kernel, figures[i].metric)
                                      : roof_figure(&result->survey, figures[i].metric));
    }
    return papers[paper].remark;
}

const char *tw_published_citation(size_t paper) {
    return papers[paper].citation;
}
