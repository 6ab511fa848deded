/* The real-to-real transforms, against their definitions in FFTW's manual. */
#include <math.h>
#include <stdlib.h>

#include "support/testing.h"
#include "twite/fft.h"

/* What input j of n adds to output k. */
static double factor(twite_fft_kind kind, double n, double j, double k) {
    double turn = 2 * M_PI * fmod(j * k, n) / n;
    switch (kind) {
    case TWITE_FFT_DCT_1:
        return (j == 0 || j == n - 1 ? 1 : 2) * cos(M_PI * j * k / (n - 1));
    case TWITE_FFT_DCT_2:
        return 2 * cos(M_PI * (j + 0.5) * k / n);
    case TWITE_FFT_DCT_3:
        return (j == 0 ? 1 : 2) * cos(M_PI * j * (k + 0.5) / n);
    case TWITE_FFT_DCT_4:
        return 2 * cos(M_PI * (j + 0.5) * (k + 0.5) / n);
    case TWITE_FFT_DST_1:
        return 2 * sin(M_PI * (j + 1) * (k + 1) / (n + 1));
    case TWITE_FFT_DST_2:
        return 2 * sin(M_PI * (j + 0.5) * (k + 1) / n);
    case TWITE_FFT_DST_3:
        return (j == n - 1 ? 1 : 2) * sin(M_PI * (j + 1) * (k + 0.5) / n);
    case TWITE_FFT_DST_4:
        return 2 * sin(M_PI * (j + 0.5) * (k + 0.5) / n);
    case TWITE_FFT_HARTLEY:
        return cos(turn) + sin(turn);
    case TWITE_FFT_TO_HALF_COMPLEX:
        return 2 * k <= n ? cos(turn) : sin(turn);
    default:
        return j == 0 || 2 * j == n ? cos(turn) : 2 * (2 * j < n ? cos(turn) : sin(turn));
    }
}

static size_t bytes_in(twite_precision precision) {
    return precision == TWITE_F32 ? sizeof(float) : sizeof(double);
}

static double value_at(const char *array, size_t index, twite_precision precision) {
    float narrow = 0;
    double wide = 0;
    size_t bytes = bytes_in(precision);
    memcpy(precision == TWITE_F32 ? (void *)&narrow : &wide, array + index * bytes, bytes);
    return narrow + wide;
}

static void fill(char *array, size_t count, twite_precision precision) {
    size_t bytes = bytes_in(precision);
    for (size_t i = 0; i < count; i++) {
        float narrow = (float)sin((double)(i * i) + 1);
        double wide = narrow;
        memcpy(array + i * bytes, precision == TWITE_F32 ? (void *)&narrow : &wide, bytes);
    }
}

static void transform(twite_fft_options options, const void *input, void *output) {
    twite_fft_plan *plan = NULL;
    twite_fft_workspace *workspace = NULL;
    options.size = sizeof options;
    assert_ok(twite_fft_plan_create(&options, &plan));
    assert_ok(twite_fft_workspace_create(plan, 1, &workspace));
    assert_ok(twite_fft_execute(plan, workspace, input, output));
    twite_fft_workspace_destroy(workspace);
    twite_fft_plan_destroy(plan);
}

/* The arrays start at odd addresses, and end where their memory does. */
static void check_lines(twite_fft_kind kind, twite_precision precision, size_t n, size_t lines,
                        bool side_by_side) {
    size_t bytes = n * lines * bytes_in(precision);
    char *memory[] = {malloc(bytes + 1), malloc(bytes + 1)};
    char *input = memory[0] + 1;
    char *output = memory[1] + 1;
    size_t step = side_by_side ? lines : 1;
    size_t pitch = side_by_side ? 1 : n;
    const ptrdiff_t strides[] = {(ptrdiff_t)pitch, (ptrdiff_t)step};
    twite_fft_options options = {.rank = 2,
                                 .shape = (size_t[]){lines, n},
                                 .batch_rank = 1,
                                 .input_strides = strides,
                                 .output_strides = strides,
                                 .precision = precision,
                                 .kinds = &kind};
    fill(input, n * lines, precision);
    transform(options, input, output);
    /* In double, the reference's own angles are off by about n roundings. */
    double tolerance =
        2 * sqrt((double)n) * (precision == TWITE_F32 ? 0x1p-20 : 0x1p-49 * (double)n);
    for (size_t k = 0; k < n; k++) {
        for (size_t line = 0; line<lines; line += lines> 2 ? lines / 2 : 1) {
            double sum = 0;
            for (size_t j = 0; j < n; j++)
                sum += factor(kind, (double)n, (double)j, (double)k) *
                       value_at(input, line * pitch + j * step, precision);
            assert_true(fabs(value_at(output, line * pitch + k * step, precision) - sum) <=
                        tolerance);
        }
    }
    transform(options, input, input);
    assert_memory_equal(input, output, bytes);
    free(memory[0]);
    free(memory[1]);
}

TEST(every_kind_is_its_definition_in_any_layout) {
    static const size_t lengths[] = {1, 2, 3, 4, 7, 8, 9, 14, 16, 19, 32, 33, 64, 67};
    static const size_t line_counts[] = {1, 5, 19};
    for (twite_fft_kind kind = TWITE_FFT_DCT_1; kind <= TWITE_FFT_FROM_HALF_COMPLEX; kind++) {
        for (size_t i = kind == TWITE_FFT_DCT_1; i < sizeof lengths / sizeof *lengths; i++) {
            for (size_t way = 0; way < 12; way++)
                check_lines(kind, way % 2 ? TWITE_F64 : TWITE_F32, lengths[i], line_counts[way / 4],
                            way / 2 % 2);
        }
    }
}

TEST(the_inverse_undoes_a_kind_for_each_dimension) {
    enum { ROWS = 8, COLUMNS = 45, COUNT = ROWS * COLUMNS };
    double given[COUNT];
    double result[COUNT];
    fill((char *)given, COUNT, TWITE_F64);
    for (twite_fft_kind kind = TWITE_FFT_DCT_1; kind <= TWITE_FFT_FROM_HALF_COMPLEX; kind++) {
        twite_fft_options options = {
            .rank = 2,
            .shape = (size_t[]){ROWS, COLUMNS},
            .precision = TWITE_F64,
            .norm = kind % 2 ? TWITE_FFT_NORM_ORTHO : TWITE_FFT_NORM_BACKWARD,
            .kinds = (twite_fft_kind[]){kind, TWITE_FFT_FROM_HALF_COMPLEX + 1 - kind}};
        transform(options, given, result);
        options.inverse = 1;
        transform(options, result, result);
        for (size_t i = 0; i < COUNT; i++)
            assert_true(fabs(result[i] - given[i]) < 0x1p-48);
    }
}

TEST(kinds_that_cannot_be_done_are_refused) {
    twite_fft_plan *plan = NULL;
    twite_fft_kind kind = TWITE_FFT_DCT_1;
    twite_fft_options options = {.size = sizeof options, .length = 1, .kinds = &kind};
    assert_fails(twite_fft_plan_create(&options, &plan), TWITE_ERROR_ARGUMENT, "2 or more");
    kind = 0;
    assert_fails(twite_fft_plan_create(&options, &plan), TWITE_ERROR_ARGUMENT, "kinds[0] is 0");
    options.real = 1;
    assert_fails(twite_fft_plan_create(&options, &plan), TWITE_ERROR_ARGUMENT, "neither real");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_its_definition_in_any_layout),
        cmocka_unit_test(the_inverse_undoes_a_kind_for_each_dimension),
        cmocka_unit_test(kinds_that_cannot_be_done_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
