/* What a device computes, against references in double. The argument names the device, and the
 * default is "coherent". The cases are small enough for a simulator of OpenCL. */
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/integer.h"
#include "support/testing.h"
#include "twite/offload.h"

static const char *device_name = "coherent";

static twite_device *open_device(void) {
    twite_device *device = NULL;
    assert_ok(twite_device_open(device_name, NULL, &device));
    seed_random(9);
    return device;
}

static twite_device_plan_info info_of(const twite_device_plan *plan) {
    twite_device_plan_info info = {.size = sizeof info};
    assert_ok(twite_device_plan_describe(plan, &info));
    return info;
}

typedef enum placing { OWN_MEMORY, OTHER_MEMORY, MISALIGNED, IN_PLACE, PLACINGS } placing;

/* Runs `count` items from a copy of the source, and returns a copy of the target. */
static void *run(twite_device *device, const twite_device_plan *plan, const void *source,
                 size_t count, placing place) {
    size_t bytes[] = {count * info_of(plan).source_bytes, count * info_of(plan).target_bytes};
    void *blocks[2];
    char *arrays[2];
    bool own = place == OWN_MEMORY || place == IN_PLACE;
    for (size_t i = 0; i < 2; i++) {
        if (own)
            assert_ok(twite_device_alloc(device, bytes[i], &blocks[i]));
        else
            blocks[i] = must_allocate(bytes[i] + (place == MISALIGNED), 1);
        arrays[i] = (char *)blocks[place == IN_PLACE ? 0 : i] + (place == MISALIGNED);
    }
    twite_job job = {sizeof job, plan, memcpy(arrays[0], source, bytes[0]), arrays[1], count};
    twite_ticket ticket = 0;
    assert_ok(twite_job_submit(device, &job, &ticket));
    assert_ok(twite_job_wait(device, ticket, 600));
    if (place != IN_PLACE)
        assert_memory_equal(arrays[0], source, bytes[0]);
    void *target = memcpy(must_allocate(bytes[1], 1), arrays[1], bytes[1]);
    for (size_t i = 0; i < 2; i++)
        own ? twite_device_free(device, blocks[i]) : free(blocks[i]);
    return target;
}

static double complex element_at(const float *numbers, size_t index, bool real) {
    return real ? numbers[index] : numbers[2 * index] + I * numbers[2 * index + 1];
}

/* The inverse is the conjugate of the conjugate's transform. */
static void compare_row(const twite_fft_options *options, const float *source, const float *target,
                        error_sum *errors) {
    size_t length = options->length;
    size_t bins = options->real ? length / 2 + 1 : length;
    double complex *values = must_allocate(length, sizeof *values);
    for (size_t i = 0; i < length; i++) {
        if (!options->inverse)
            values[i] = element_at(source, i, options->real);
        else
            values[i] = i < bins ? conj(element_at(source, i, false))
                                 : element_at(source, length - i, false);
    }
    reference_dft(values, length);
    double scale = options->norm == TWITE_FFT_NORM_ORTHO ? sqrt((double)length)
                   : options->inverse                    ? (double)length
                                                         : 1;
    bool gives_reals = options->real && options->inverse;
    for (size_t i = 0; i < (options->inverse ? length : bins); i++) {
        double complex right = gives_reals        ? creal(values[i])
                               : options->inverse ? conj(values[i])
                                                  : values[i];
        add_error(errors, element_at(target, i, gives_reals), right / scale);
    }
    free(values);
}

TEST(transforms_in_any_memory) {
    static const twite_fft_options cases[] = {{.length = 64, .batch = 3},
                                              {.length = 128, .inverse = 1},
                                              {.length = 32, .batch = 2, .real = 1},
                                              {.length = 16, .batch = 5, .real = 1, .inverse = 1},
                                              {.length = 8, .norm = TWITE_FFT_NORM_ORTHO}};
    twite_device *device = open_device();
    for (size_t i = 0; i < TW_COUNT(cases) * PLACINGS; i++) {
        static twite_device_plan *plan;
        twite_fft_options options = cases[i / PLACINGS];
        options.size = sizeof options;
        if (i % PLACINGS == 0)
            assert_ok(twite_device_plan_fft(device, &options, &plan));
        if (i % PLACINGS == IN_PLACE && options.real)
            continue;
        enum { ITEMS = 5 };
        size_t rows = ITEMS * tw_max(options.batch, 1);
        size_t floats[] = {ITEMS * info_of(plan).source_bytes / sizeof(float),
                           ITEMS * info_of(plan).target_bytes / sizeof(float)};
        float *source = must_allocate(floats[0], sizeof(float));
        fill_random(source, floats[0], TWITE_SAMPLE_F32);
        float *target = run(device, plan, source, ITEMS, (placing)(i % PLACINGS));
        error_sum errors = {0};
        for (size_t row = 0; row < rows; row++)
            compare_row(&options, source + row * floats[0] / rows, target + row * floats[1] / rows,
                        &errors);
        assert_true(error_within(errors, float_tolerance(options.length)));
        free(source);
        free(target);
    }
    twite_device_close(device);
}

TEST(a_chain_rounds_once_a_link) {
    enum { LENGTH = 5 * TWITE_CHAIN_MULTIPLE, LINKS = 7 };
    twite_device *device = open_device();
    float source[2 * LENGTH];
    fill_random(source, TW_COUNT(source), TWITE_SAMPLE_F32);
    twite_device_plan *plan = NULL;
    assert_ok(twite_device_plan_chain(
        device, &(twite_chain_options){sizeof(twite_chain_options), LENGTH, LINKS, .factor = 0.25},
        &plan));
    for (placing place = 0; place < PLACINGS; place++) {
        float *target = run(device, plan, source, 2, place);
        for (size_t i = 0; i < TW_COUNT(source); i++) {
            float right = source[i];
            for (int link = 0; link < LINKS; link++)
                right += right / 4;
            assert_true(target[i] == right);
        }
        free(target);
    }
    twite_device_close(device);
}

/* By the layout in docs/offload.md, for two inputs. The second leaves out its first frame. */
static void check_units(twite_device *device, tw_frame_shape shape) {
    enum { UNITS = 2, INPUTS = 2, FRAMES = 3, MASK_BYTES = 16 };
    twite_spectrometer_options options = {sizeof options,
                                          shape.channels,
                                          FRAMES,
                                          INPUTS,
                                          .sample_type = shape.type,
                                          .complex_samples = !shape.real,
                                          .window = shape.window,
                                          .taps = shape.taps};
    twite_device_plan *plan = NULL;
    assert_ok(twite_device_plan_units(device, &options, UNITS, &plan));
    size_t plane_bytes = (FRAMES + shape.taps - 1) * tw_block_bytes(&shape);
    size_t unit_bytes = tw_round_up(MASK_BYTES + INPUTS * plane_bytes, 16);
    assert_int_equal(info_of(plan).source_bytes, UNITS * unit_bytes);
    assert_int_equal(info_of(plan).target_bytes, shape.channels * UNITS * INPUTS * sizeof(float));
    char *source = must_allocate(UNITS, unit_bytes);
    fill_random(source, UNITS * unit_bytes / number_bytes(shape.type), shape.type);
    for (size_t unit = 0; unit < UNITS; unit++)
        memcpy(source + unit * unit_bytes, (uint32_t[]){0, 1}, INPUTS * sizeof(uint32_t));
    for (placing place = 0; place < IN_PLACE; place++) {
        float *sums = run(device, plan, source, 1, place);
        error_sum errors = {0};
        for (size_t plane = 0; plane < (size_t)UNITS * INPUTS; plane++) {
            double *powers = must_allocate(shape.channels, sizeof *powers);
            const char *samples =
                source + plane / INPUTS * unit_bytes + MASK_BYTES + plane % INPUTS * plane_bytes;
            for (size_t frame = plane % INPUTS; frame < FRAMES; frame++)
                add_reference_powers(powers, samples + frame * tw_block_bytes(&shape), 1, &shape);
            for (size_t channel = 0; channel < shape.channels; channel++)
                add_error(&errors, sums[plane * shape.channels + channel], powers[channel]);
            free(powers);
        }
        assert_true(error_within(errors, 1e-5));
        free(sums);
    }
    free(source);
}

TEST(units_of_each_type_of_sample) {
    twite_device *device = open_device();
    check_units(device, (tw_frame_shape){16, TWITE_SAMPLE_I8, true, TWITE_WINDOW_RECT, .taps = 1});
    check_units(device, (tw_frame_shape){32, TWITE_SAMPLE_U8, false, TWITE_WINDOW_HANN, .taps = 4});
    check_units(device,
                (tw_frame_shape){8, TWITE_SAMPLE_I16, true, TWITE_WINDOW_HAMMING, .taps = 2});
    check_units(device, (tw_frame_shape){4, TWITE_SAMPLE_F32, false, TWITE_WINDOW_HANN, .taps = 1});
    twite_device_close(device);
}

static int keep_spectrum(void *context, const twite_spectrum *spectrum) {
    memcpy((float *)context + spectrum->index * spectrum->channels, spectrum->values,
           spectrum->channels * sizeof(float));
    return 0;
}

static int copy_samples(void *context, const twite_planes *planes) {
    memcpy(planes->samples, (const char *)context + planes->first, planes->count);
    return 0;
}

TEST(a_spectrometer_has_the_same_bits_however_its_input_is_cut) {
    enum { CHANNELS = 64, SPECTRA = 6, FRAMES = 100, TAPS = 3, GAP = 30000, GAP_STEPS = 15000 };
    enum { STEPS = (SPECTRA * FRAMES + TAPS - 1) * 2 * CHANNELS, WAYS = 4 };
    static char samples[STEPS];
    static float values[WAYS][SPECTRA * CHANNELS];
    fill_random(samples, STEPS, TWITE_SAMPLE_I8);
    /* Every device has the same executor, and this one is quick with a batch for each flush. */
    twite_device *device = NULL;
    assert_ok(twite_device_open("coherent", NULL, &device));
    for (size_t way = 0; way < WAYS; way++) {
        twite_spectrometer_options options = {sizeof options,
                                              CHANNELS,
                                              FRAMES,
                                              .threads = 1 + way % 2,
                                              .sink = keep_spectrum,
                                              .sink_context = values[way],
                                              .taps = TAPS};
        twite_spectrometer *made = NULL;
        assert_ok(twite_device_spectrometer_create(device, &options, &made));
        for (size_t done = 0, count = 0; done < STEPS; done += count) {
            bool is_lost = done >= GAP && done < GAP + GAP_STEPS;
            size_t end = done < GAP ? GAP : is_lost ? GAP + GAP_STEPS : STEPS;
            count = tw_min(end - done, way == 0 ? STEPS : 1 + random_below(14000));
            assert_ok(is_lost ? twite_spectrometer_skip(made, count)
                      : random_below(2)
                          ? twite_spectrometer_push(made, samples + done, count)
                          : twite_spectrometer_read_from(made, copy_samples, samples, done, count));
            if (way > 0)
                assert_ok(twite_spectrometer_flush(made));
        }
        assert_ok(twite_spectrometer_finish(made));
        twite_spectrometer_destroy(made);
        assert_true(values[way][SPECTRA * CHANNELS - 1] > 0);
        assert_memory_equal(values[way], values[0], sizeof values[0]);
    }
    twite_device_close(device);
}

/* Making a plan runs it, and compares it with the CPU's. */
TEST(cross_products_and_squares_pass_their_known_answer_check) {
    twite_device *device = open_device();
    for (size_t channels = 1; channels < 20; channels += 9) {
        twite_spectrometer_options options = {sizeof options,
                                              channels,
                                              9,
                                              2,
                                              3,
                                              .complex_samples = channels < 19,
                                              .products = TWITE_PRODUCTS_STOKES,
                                              .kurtosis_sigma = 3};
        twite_device_plan *plan = NULL;
        assert_ok(twite_device_plan_units(device, &options, 2, &plan));
        assert_int_equal(info_of(plan).target_bytes, channels * 2 * 3 * (4 + 2) * sizeof(float));
    }
    twite_device_close(device);
}

/* A write after the close would be to freed memory. */
TEST(many_jobs_are_in_flight_and_a_close_ends_them) {
    enum { LENGTH = 16 * TWITE_CHAIN_MULTIPLE, JOBS = 40 };
    twite_device *device = open_device();
    twite_device_plan *plan = NULL;
    assert_ok(twite_device_plan_chain(
        device, &(twite_chain_options){sizeof(twite_chain_options), LENGTH, 33, .factor = -2},
        &plan));
    float(*numbers)[LENGTH] = must_allocate(JOBS, sizeof *numbers);
    twite_ticket tickets[JOBS];
    for (size_t i = 0; i < JOBS; i++) {
        numbers[i][LENGTH - 1] = (float)i;
        twite_job job = {sizeof job, i == 1 ? NULL : plan, numbers[i], numbers[i], i != 1};
        assert_ok(twite_job_submit(device, &job, &tickets[i]));
    }
    assert_ok(twite_job_wait(device, tickets[9], 600));
    twite_device_close(device);
    for (size_t i = 2; i < JOBS; i++)
        assert_true(numbers[i][LENGTH - 1] == -(float)i ||
                    (i > 9 && numbers[i][LENGTH - 1] == (float)i));
    free(numbers);
}

TEST(after_a_fork_a_device_works_or_is_refused) {
    twite_device_close(open_device());
    pid_t child = THREADS_AFTER_FORK ? fork() : -1;
    if (child == 0) {
        alarm(60);
        twite_device *device = NULL;
        twite_ticket ticket = 0;
        if (twite_device_open(device_name, NULL, &device) != TWITE_OK)
            _exit(strcmp(device_name, "coherent") == 0 ||
                  !strstr(twite_error_message(), "fork first"));
        twite_job_submit(device, &(twite_job){.size = sizeof(twite_job)}, &ticket);
        _exit(twite_job_wait(device, ticket, 30) != TWITE_OK);
    }
    int status = 0;
    if (THREADS_AFTER_FORK)
        assert_true(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    device_name = argc > 1 ? argv[1] : device_name;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transforms_in_any_memory),
        cmocka_unit_test(a_chain_rounds_once_a_link),
        cmocka_unit_test(units_of_each_type_of_sample),
        cmocka_unit_test(a_spectrometer_has_the_same_bits_however_its_input_is_cut),
        cmocka_unit_test(cross_products_and_squares_pass_their_known_answer_check),
        cmocka_unit_test(many_jobs_are_in_flight_and_a_close_ends_them),
        cmocka_unit_test(after_a_fork_a_device_works_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
