/* Compares an OpenCL device's transforms and spectra with the CPU's, on noise.
 *
 * Usage: gpu_check [DEVICE]
 *
 * It prints each case's error as a share of the result's norm, and fails if any is above the limit
 * that docs/offload.md gives.
 */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/integer.h"
#include "support.h"
#include "twite/offload.h"

/* Enough for several of a device's pieces. */
enum { FFT_VALUES = 3 << 20, SAMPLE_BYTES = 48 << 20 };

static const double most_spectrum_error = 1e-5;

/* A kurtosis right at its limit may fall on either side. */
static const double most_flags_apart = 1e-4;

static bool judge(const char *name, double error, double limit) {
    printf("%-64s %8.1e%s\n", name, error, error <= limit ? "" : "  WRONG");
    fflush(stdout);
    return error <= limit;
}

static double number_at(const void *numbers, size_t index, bool doubles) {
    return doubles ? ((const double *)numbers)[index] : (double)((const float *)numbers)[index];
}

/* Twice the CPU's bound in docs/fft.md. In double, the reference has an error of its own. */
static double fft_limit(size_t length, bool doubles) {
    size_t rest = length;
    for (size_t factor = 2; factor <= 7; factor++) {
        while (rest % factor == 0)
            rest /= factor;
    }
    return (doubles ? 1.5 * DBL_EPSILON : (double)FLT_EPSILON) *
           fmax(sqrt(log2((double)length)), 2) * (rest > 1 ? 2.5 : 1);
}

static double *transform_on_cpu(twite_fft_options options, const double *source, size_t count) {
    options.precision = TWITE_F64;
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    double *target = zeros(count, sizeof *target);
    must(twite_fft_plan_create(&options, &plan));
    must(twite_fft_workspace_create(plan, 1, &workspace));
    must(twite_fft_execute(plan, workspace, source, target));
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);
    return target;
}

static bool check_fft(twite_device *device, twite_fft_options options) {
    bool doubles = options.precision == TWITE_F64;
    size_t number_bytes = doubles ? sizeof(double) : sizeof(float);
    options.size = sizeof options;
    options.batch = tw_max(FFT_VALUES / options.length, 1);
    twite_device_plan *plan = NULL;
    twite_device_plan_info info = {.size = sizeof info};
    must(twite_device_plan_fft(device, &options, &plan));
    must(twite_device_plan_describe(plan, &info));
    size_t counts[] = {info.source_bytes / number_bytes, info.target_bytes / number_bytes};
    double *wide = zeros(counts[0], sizeof *wide);
    float *narrow = zeros(counts[0], sizeof *narrow);
    for (size_t i = 0; i < counts[0]; i++)
        wide[i] = (double)(narrow[i] = (float)next_noise() / 7);
    void *got = zeros(counts[1], number_bytes);
    twite_job job = {sizeof job, plan, doubles ? (void *)wide : narrow, got, 1};
    twite_ticket ticket = 0;
    must(twite_job_submit(device, &job, &ticket));
    must(twite_job_wait(device, ticket, INFINITY));
    twite_device_plan_destroy(plan);

    double *right = transform_on_cpu(options, wide, counts[1]);
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < counts[1]; i++) {
        errors += pow(number_at(got, i, doubles) - right[i], 2);
        squares += right[i] * right[i];
    }
    free(wide);
    free(narrow);
    free(got);
    free(right);
    char name[80];
    snprintf(name, sizeof name, "fft of %zu %s %s%s", options.length,
             options.real ? "real" : "complex", doubles ? "doubles" : "floats",
             options.inverse ? ", inverse" : "");
    return judge(name, sqrt(errors / squares), fft_limit(options.length, doubles));
}

typedef struct spectra {
    float *values;
    size_t count;
} spectra;

static int append_spectrum(void *context, const twite_spectrum *spectrum) {
    spectra *all = context;
    size_t count = spectrum->products * spectrum->channels;
    all->values = reallocarray(all->values, all->count + count, sizeof(float));
    require(all->values, "memory");
    memcpy(all->values + all->count, spectrum->values, count * sizeof(float));
    all->count += count;
    return 0;
}

/* With a gap in the middle. On the CPU for NULL. */
static spectra make_spectra(twite_device *device, twite_spectrometer_options options,
                            const char *samples) {
    spectra all = {0};
    options.size = sizeof options;
    options.sink = append_spectrum;
    options.sink_context = &all;
    twite_spectrometer *spectrometer = NULL;
    twite_spectrometer_info info = {.size = sizeof info};
    must(device ? twite_device_spectrometer_create(device, &options, &spectrometer)
                : twite_spectrometer_create(&options, &spectrometer));
    must(twite_spectrometer_describe(spectrometer, &info));
    size_t half = SAMPLE_BYTES / info.step_bytes / 2;
    must(twite_spectrometer_push(spectrometer, samples, half));
    must(twite_spectrometer_skip(spectrometer, 1000));
    must(twite_spectrometer_push(spectrometer, samples + half * info.step_bytes, half));
    must(twite_spectrometer_finish(spectrometer));
    twite_spectrometer_destroy(spectrometer);
    return all;
}

typedef struct spectrum_case {
    const char *name;
    twite_spectrometer_options options;
} spectrum_case;

static bool check_spectra(twite_device *device, const spectrum_case *own) {
    char *samples = zeros(SAMPLE_BYTES, 1);
    for (size_t i = 0; i < SAMPLE_BYTES; i++)
        samples[i] = (char)next_noise();
    for (size_t i = 0; own->options.sample_type == TWITE_SAMPLE_F32 && i < SAMPLE_BYTES / 4; i++)
        ((float *)(void *)samples)[i] = (float)next_noise();
    spectra got = make_spectra(device, own->options, samples);
    spectra right = make_spectra(NULL, own->options, samples);
    double errors = 0;
    double squares = 0;
    double apart = 0;
    for (size_t i = 0; i < tw_min(got.count, right.count); i++) {
        apart += !isnan(got.values[i]) != !isnan(right.values[i]);
        if (!isnan(got.values[i] + right.values[i])) {
            errors += pow((double)got.values[i] - (double)right.values[i], 2);
            squares += pow((double)right.values[i], 2);
        }
    }
    bool alike = got.count == right.count && apart <= most_flags_apart * (double)right.count;
    free(samples);
    free(got.values);
    free(right.values);
    return judge(own->name, alike ? sqrt(errors / squares) : (double)INFINITY, most_spectrum_error);
}

static const twite_fft_options fft_cases[] = {
    {.length = 1024},
    {.length = 1009, .inverse = 1},
    {.length = 1 << 22},
    {.length = 1 << 17, .real = 1},
    {.length = 1 << 19, .real = 1, .inverse = 1},
    {.length = 2018, .real = 1},
    {.length = 105, .real = 1, .inverse = 1},
    {.length = 1000, .precision = TWITE_F64, .norm = TWITE_FFT_NORM_ORTHO},
    {.length = 1 << 16, .precision = TWITE_F64, .real = 1}};

static const spectrum_case spectrum_cases[] = {
    {"spectrum of 262144 channels", {.channels = 262144}},
    {"spectrum of 1024 channels, 1 thread", {.channels = 1024, .integrate = 100, .threads = 1}},
    {"spectrum of 4096 channels, 8 taps, Stokes, kurtosis",
     {.channels = 4096,
      .integrate = 512,
      .streams = 2,
      .products = TWITE_PRODUCTS_STOKES,
      .taps = 8,
      .kurtosis_sigma = 3}},
    {"spectrum of 1000 channels, complex 16-bit samples, Hann",
     {.channels = 1000,
      .integrate = 33,
      .sample_type = TWITE_SAMPLE_I16,
      .complex_samples = 1,
      .window = TWITE_WINDOW_HANN}},
    {"spectrum of 64 coarse channels, complex unsigned bytes",
     {.channels = 128,
      .integrate = 64,
      .streams = 2,
      .coarse_channels = 64,
      .sample_type = TWITE_SAMPLE_U8,
      .complex_samples = 1}},
    {"spectrum of 65537 channels, floats", {.channels = 65537, .sample_type = TWITE_SAMPLE_F32}}};

int main(int argc, char **argv) {
    twite_device *device = NULL;
    twite_device_info info = {.size = sizeof info};
    must(twite_device_open(argc > 1 ? argv[1] : "opencl", NULL, &device));
    must(twite_device_describe(device, &info));
    printf("%s: %s\n", info.name, info.description);
    bool right = true;
    for (size_t i = 0; i < TW_COUNT(fft_cases); i++) {
        if (info.has_double || fft_cases[i].precision != TWITE_F64)
            right = check_fft(device, fft_cases[i]) && right;
    }
    for (size_t i = 0; i < TW_COUNT(spectrum_cases); i++)
        right = check_spectra(device, &spectrum_cases[i]) && right;
    twite_device_close(device);
    return !right;
}
