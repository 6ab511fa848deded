/* The linker routes the library's allocations through here, to count them and to make them fail. */
#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/integer.h"
#include "support/image_reference.h"
#include "support/testing.h"
#include "twite/energy.h"
#include "twite/fft.h"
#include "twite/offload.h"
#include "twite/roofline.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *array, size_t bytes), *__wrap_realloc(void *array, size_t bytes);
int __real_posix_memalign(void **array, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **array, size_t alignment, size_t bytes);
void __real_free(void *array), __wrap_free(void *array);
void *__real_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset);
void *__wrap_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *start, size_t bytes), __wrap_munmap(void *start, size_t bytes);
typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const struct dirent **one, const struct dirent **other);
int __real_scandir64(const char *folder, struct dirent ***list, entry_filter *filter,
                     entry_order *order);
int __wrap_scandir64(const char *folder, struct dirent ***list, entry_filter *filter,
                     entry_order *order);

static atomic_long attempts, live, failing_attempt;
static atomic_size_t bytes_asked;

static bool allow(size_t bytes) {
    bytes_asked += bytes;
    bool allowed = ++attempts != failing_attempt;
    live += allowed;
    return allowed;
}

void *__wrap_malloc(size_t bytes) {
    return allow(bytes) ? __real_malloc(bytes) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return allow(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *array, size_t bytes) {
    if (!allow(bytes))
        return NULL;
    live -= array != NULL;
    return __real_realloc(array, bytes);
}

int __wrap_posix_memalign(void **array, size_t alignment, size_t bytes) {
    return allow(bytes) ? __real_posix_memalign(array, alignment, bytes) : ENOMEM;
}

void *__wrap_mmap64(void *at, size_t bytes, int protection, int flags, int file, off_t offset) {
    return allow(bytes) ? __real_mmap64(at, bytes, protection, flags, file, offset) : MAP_FAILED;
}

void __wrap_free(void *array) {
    live -= array != NULL;
    __real_free(array);
}

int __wrap_munmap(void *start, size_t bytes) {
    live--;
    return __real_munmap(start, bytes);
}

/* The C library allocates the list and each entry, and ours frees them. */
int __wrap_scandir64(const char *folder, struct dirent ***list, entry_filter *filter,
                     entry_order *order) {
    if (!allow(0)) {
        errno = ENOMEM;
        return -1;
    }
    int count = __real_scandir64(folder, list, filter, order);
    live += count > 0 ? count : -1;
    return count;
}
// NOLINTEND(bugprone-reserved-identifier)

static int count_spectrum(void *context, const twite_spectrum *spectrum) {
    *(uint64_t *)context = spectrum->index + 1;
    return 0;
}

static uint64_t spectra;

static const twite_spectrometer_options options = {.size = sizeof options,
                                                   .channels = 4096,
                                                   .integrate = 40,
                                                   .streams = 2,
                                                   .threads = 2,
                                                   .window = TWITE_WINDOW_HANN,
                                                   .sink = count_spectrum,
                                                   .sink_context = &spectra};

static void fail_each_allocation(twite_spectrometer_options chosen) {
    twite_status status = TWITE_ERROR_MEMORY;
    long failures = 0;
    while (status != TWITE_OK) {
        attempts = live = 0;
        failing_attempt = failures + 1;
        twite_spectrometer *spectrometer = NULL;
        status = twite_spectrometer_create(&chosen, &spectrometer);
        if (attempts >= failing_attempt) {
            assert_fails(status, TWITE_ERROR_MEMORY, "out of memory");
            assert_null(spectrometer);
            failures++;
        } else {
            assert_ok(status);
        }
        twite_spectrometer_destroy(spectrometer);
        assert_int_equal(live, 0);
    }
    failing_attempt = 0;
    assert_true(failures > 10);
}

TEST(any_allocation_may_fail_and_nothing_leaks) {
    twite_spectrometer_options fixed = options;
    fixed.precision = TWITE_Q15;
    twite_spectrometer_options elaborate = options;
    elaborate.products = TWITE_PRODUCTS_STOKES;
    elaborate.kurtosis_sigma = 3;
    elaborate.taps = 4;
    fail_each_allocation(options);
    fail_each_allocation(fixed);
    fail_each_allocation(elaborate);
    fixed.taps = 4;
    elaborate.precision = TWITE_Q15;
    fail_each_allocation(fixed);
    fail_each_allocation(elaborate);
    twite_spectrometer_options dispersed = options;
    dispersed.window = TWITE_WINDOW_DEFAULT;
    dispersed.dispersion = &(twite_dispersion){sizeof(twite_dispersion), 1, 1e9, 1e7, .align = 1};
    for (dispersed.channels = 3; dispersed.channels < 64; dispersed.channels += 29)
        fail_each_allocation(dispersed);
}

TEST(running_allocates_nothing) {
    static char samples[2 * 100003];
    twite_spectrometer *spectrometer = NULL;
    assert_ok(twite_spectrometer_create(&options, &spectrometer));
    attempts = 0;
    for (int i = 0; i < 20; i++)
        assert_ok(twite_spectrometer_push(spectrometer, samples, sizeof samples / 2));
    assert_ok(twite_spectrometer_finish(spectrometer));
    assert_int_equal(spectra, 20 * 100003 / 8192 / 40);
    assert_int_equal(attempts, 0);
    twite_spectrometer_destroy(spectrometer);
}

#define FFT_OPTIONS(...)                                                                           \
    { .size = sizeof(twite_fft_options), __VA_ARGS__ }

/* Between them, they take every strategy. */
static const twite_fft_options transforms[] = {
    FFT_OPTIONS(.length = 64, .batch = 2000),
    FFT_OPTIONS(.length = 4096, .real = 1, .inverse = 1),
    FFT_OPTIONS(.length = 1 << 17, .precision = TWITE_F64),
    FFT_OPTIONS(.length = 1 << 18, .real = 1),
    FFT_OPTIONS(.length = 61 * 45, .real = 1),
    FFT_OPTIONS(.length = 10007),
    FFT_OPTIONS(.length = 2 * 1031, .real = 1, .inverse = 1, .precision = TWITE_F64),
    FFT_OPTIONS(.rank = 3, .shape = (const size_t[]){67, 48, 30}, .real = 1, .inverse = 1),
    FFT_OPTIONS(.rank = 2, .shape = (const size_t[]){5, 1000},
                .input_strides = (const ptrdiff_t[]){2, 11}),
    FFT_OPTIONS(.length = 32, .precision = TWITE_Q15),
    FFT_OPTIONS(.length = 1 << 18, .real = 1, .inverse = 1, .precision = TWITE_Q15),
};

enum { TRANSFORMS = TW_COUNT(transforms) };

TEST(any_allocation_of_a_plan_or_workspace_may_fail_and_nothing_leaks) {
    for (size_t i = 0; i < TRANSFORMS; i++) {
        twite_status status = TWITE_ERROR_MEMORY;
        for (failing_attempt = 1; status != TWITE_OK; failing_attempt++) {
            attempts = live = 0;
            twite_fft_plan *plan = NULL;
            twite_fft_workspace *workspace = NULL;
            status = twite_fft_plan_create(&transforms[i], &plan);
            assert_true((status == TWITE_OK) == (plan != NULL));
            if (plan)
                status = twite_fft_workspace_create(plan, 2, &workspace);
            if (attempts >= failing_attempt) {
                assert_fails(status, TWITE_ERROR_MEMORY, "out of memory");
                assert_null(workspace);
            } else {
                assert_ok(status);
            }
            twite_fft_workspace_destroy(workspace);
            twite_fft_plan_destroy(plan);
            assert_int_equal(live, 0);
        }
        assert_true(failing_attempt > 3);
    }
    failing_attempt = 0;
}

TEST(a_transform_allocates_nothing) {
    static double input[2 << 17];
    static double output[2 << 17];
    failing_attempt = 0;
    for (size_t i = 0; i < TRANSFORMS; i++) {
        twite_fft_plan *plan = NULL;
        twite_fft_workspace *workspace = NULL;
        assert_ok(twite_fft_plan_create(&transforms[i], &plan));
        assert_ok(twite_fft_workspace_create(plan, 2, &workspace));
        attempts = 0;
        static int16_t exponents[512];
        assert_ok(
            transforms[i].precision == TWITE_Q15
                ? twite_fft_execute_fixed(plan, workspace, input, NULL, (void *)output, exponents)
                : twite_fft_execute(plan, workspace, input, output));
        assert_int_equal(attempts, 0);
        twite_fft_workspace_destroy(workspace);
        twite_fft_plan_destroy(plan);
    }
}

/* Everything that the plan and the workspace ever ask for, the bins and their exponents. */
TEST(the_main_job_in_fixed_point_fits_in_1400_kb) {
    enum { LENGTH = 1 << 19 };
    twite_fft_options job =
        FFT_OPTIONS(.length = LENGTH, .real = 1, .precision = TWITE_Q15, .int8_input = 1);
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    twite_fft_info info = {.size = sizeof info};
    int8_t *samples = must_allocate(LENGTH, 1);
    samples[0] = 64;
    failing_attempt = 0;
    bytes_asked = 0;
    assert_ok(twite_fft_plan_create(&job, &plan));
    assert_ok(twite_fft_plan_describe(plan, &info));
    assert_ok(twite_fft_workspace_create(plan, 1, &workspace));
    int16_t *bins = must_allocate(LENGTH + 2, sizeof *bins);
    int16_t *exponents = must_allocate(info.output_blocks, sizeof *exponents);
    assert_ok(twite_fft_execute_fixed(plan, workspace, samples, NULL, bins, exponents));
    assert_int_equal(bins[LENGTH], 64 << -exponents[0]);
    print_message("# %zu bytes\n", (size_t)bytes_asked);
    assert_in_range(bytes_asked, 2 * LENGTH, 1400000);
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);
    free(exponents);
    free(bins);
    free(samples);
}

static const twite_image_step image_steps[] = {
    IMAGE_STEP(GAUSSIAN, .sigma = 1), IMAGE_STEP(SOBEL, .l2 = 0),
    IMAGE_STEP(HARRIS, .block = 3),   IMAGE_STEP(CANNY, .low = 50, .high = 150, .blur = 1),
    IMAGE_STEP(HIGHPASS, .sigma = 4), IMAGE_STEP(CORNERS, .distance = 5)};

TEST(any_allocation_of_a_pipeline_or_its_corners_may_fail_and_nothing_leaks) {
    static uint8_t pixels[40][70];
    for (size_t y = 0; y < 40; y += 9)
        memset(&pixels[y][y], 255, 20);
    const twite_image_step steps[] = {image_steps[0], image_steps[3], image_steps[4],
                                      image_steps[5]};
    twite_pipeline_options chosen = {sizeof chosen, 70, 40, TWITE_PIXEL_U8, steps, 4, .threads = 1};
    twite_status status = TWITE_ERROR_MEMORY;
    for (failing_attempt = 1; status != TWITE_OK; failing_attempt++) {
        attempts = live = 0;
        twite_pipeline *pipeline = NULL;
        status = twite_pipeline_create(&chosen, &pipeline);
        if (status == TWITE_OK)
            status = twite_pipeline_run(pipeline,
                                        &(twite_image){pixels, 70, 40, .type = chosen.type}, NULL);
        if (attempts >= failing_attempt)
            assert_fails(status, TWITE_ERROR_MEMORY, "out of memory");
        twite_pipeline_destroy(pipeline);
        assert_int_equal(live, 0);
    }
    assert_true(failing_attempt > 30);
    failing_attempt = 0;
}

TEST(an_image_allocates_nothing) {
    twite_image image = packed_image(600, 400, TWITE_PIXEL_F32);
    twite_pipeline_options chosen = {sizeof chosen, 600, 400,         image.type,
                                     image_steps,   5,   .threads = 2};
    twite_pipeline *pipeline = NULL;
    assert_ok(twite_pipeline_create(&chosen, &pipeline));
    attempts = 0;
    assert_ok(twite_pipeline_run(pipeline, &image, &image));
    assert_int_equal(attempts, 0);
    twite_pipeline_destroy(pipeline);
    free(image.pixels);
}

TEST(local_operators_take_2_mb_at_8192_pixels_a_side_and_canny_24) {
    for (size_t i = 0; i < 8; i++) {
        const twite_image_step *step = &image_steps[i / 2];
        twite_pipeline_options chosen = {
            sizeof chosen, 8192, 8192,        i % 2 ? TWITE_PIXEL_F32 : TWITE_PIXEL_U8,
            step,          1,    .threads = 1};
        twite_pipeline *pipeline = NULL;
        twite_pipeline_info info = {.size = sizeof info};
        bytes_asked = 0;
        assert_ok(twite_pipeline_create(&chosen, &pipeline));
        assert_ok(twite_pipeline_describe(pipeline, &info));
        assert_in_range(bytes_asked, info.memory,
                        step->operation == TWITE_IMAGE_CANNY ? 24000000 : 2000000);
        twite_pipeline_destroy(pipeline);
    }
}

TEST(any_allocation_of_a_roofline_may_fail_and_nothing_leaks) {
    const twite_roofline_options quick = {sizeof quick, 2, .seconds = 1e-3};
    twite_roofline *roofline = NULL;
    long failures = 0;
    for (; !roofline; failures++) {
        attempts = live = 0;
        failing_attempt = failures + 1;
        twite_status status = twite_roofline_create(&quick, &roofline);
        assert_int_equal(status, attempts >= failing_attempt ? TWITE_ERROR_MEMORY : TWITE_OK);
        assert_int_equal(live, status == TWITE_OK);
    }
    failing_attempt = 0;
    twite_roofline_destroy(roofline);
    assert_true(failures > 5);
}

TEST(any_allocation_of_meters_or_a_region_may_fail_and_nothing_leaks) {
    /* Those with a text are files. */
    static const struct {
        const char *path, *text;
    } tree[] = {{"class", NULL},
                {"class/powercap", NULL},
                {"class/powercap/intel-rapl:0", NULL},
                {"class/powercap/intel-rapl:0/name", "package-0"},
                {"class/powercap/intel-rapl:0/energy_uj", "7"},
                {"class/hwmon", NULL},
                {"class/hwmon/hwmon0", NULL},
                {"class/hwmon/hwmon0/name", "ina226"},
                {"class/hwmon/hwmon0/power1_input", "2000000"}};
    char root[] = "meters-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < TW_COUNT(tree); i++) {
        FILE *file = tree[i].text ? fopen(tree[i].path, "w") : NULL;
        assert_true(file ? fputs(tree[i].text, file) >= 0 && fclose(file) == 0
                         : mkdir(tree[i].path, 0700) == 0);
    }
    const twite_energy_options chosen = {
        .size = sizeof chosen, .sysfs_root = ".", .total = "package-0,ina226"};
    twite_status status = TWITE_ERROR_MEMORY;
    for (failing_attempt = 1; status != TWITE_OK; failing_attempt++) {
        attempts = live = 0;
        twite_energy *energy = NULL;
        status = twite_energy_create(&chosen, &energy);
        assert_true((status == TWITE_OK) == (energy != NULL));
        if (energy)
            status = twite_energy_start(energy, "region");
        if (attempts >= failing_attempt)
            assert_fails(status, TWITE_ERROR_MEMORY, "out of memory");
        else
            assert_ok(status);
        twite_energy_destroy(energy);
        assert_int_equal(live, 0);
    }
    assert_true(failing_attempt > 10);
    failing_attempt = 0;
    for (size_t i = TW_COUNT(tree); i-- > 0;)
        assert_int_equal(remove(tree[i].path), 0);
    assert_true(chdir("..") == 0 && rmdir(root) == 0);
}

static twite_status use_a_device(void) {
    twite_device *device = NULL;
    twite_device_plan *plan = NULL;
    twite_spectrometer *spectrometer = NULL;
    twite_status status = twite_device_open("coherent", NULL, &device);
    if (status == TWITE_OK)
        status = twite_device_plan_fft(
            device, &(twite_fft_options){sizeof(twite_fft_options), .length = 1000}, &plan);
    if (status == TWITE_OK)
        status = twite_device_spectrometer_create(device, &options, &spectrometer);
    twite_spectrometer_destroy(spectrometer);
    twite_device_close(device);
    return status;
}

TEST(any_allocation_of_a_device_may_fail_and_nothing_leaks) {
    twite_status status = TWITE_ERROR_MEMORY;
    for (failing_attempt = 1; status != TWITE_OK; failing_attempt++) {
        attempts = live = 0;
        status = use_a_device();
        if (attempts >= failing_attempt)
            assert_fails(status, TWITE_ERROR_MEMORY, "out of memory");
        else
            assert_ok(status);
        assert_int_equal(live, 0);
    }
    assert_true(failing_attempt > 20);
    failing_attempt = 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail_and_nothing_leaks),
        cmocka_unit_test(running_allocates_nothing),
        cmocka_unit_test(any_allocation_of_a_plan_or_workspace_may_fail_and_nothing_leaks),
        cmocka_unit_test(a_transform_allocates_nothing),
        cmocka_unit_test(the_main_job_in_fixed_point_fits_in_1400_kb),
        cmocka_unit_test(any_allocation_of_a_pipeline_or_its_corners_may_fail_and_nothing_leaks),
        cmocka_unit_test(an_image_allocates_nothing),
        cmocka_unit_test(any_allocation_of_a_roofline_may_fail_and_nothing_leaks),
        cmocka_unit_test(any_allocation_of_meters_or_a_region_may_fail_and_nothing_leaks),
        cmocka_unit_test(any_allocation_of_a_device_may_fail_and_nothing_leaks),
        cmocka_unit_test(local_operators_take_2_mb_at_8192_pixels_a_side_and_canny_24),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
