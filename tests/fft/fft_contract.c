/* What twite/fft.h refuses, and what it promises about plans and workspaces. */
#include <stdlib.h>

#include "fft/fft_trial.h"

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define STRIDES(...) ((const ptrdiff_t[]){__VA_ARGS__})
#define OPTIONS(...) ((twite_fft_options){.size = sizeof(twite_fft_options), __VA_ARGS__})

/* Stands for what a failed call must overwrite with NULL. */
static char stale;

static twite_status try_plan(twite_fft_options options) {
    twite_fft_plan *plan = (void *)&stale;
    twite_status status = twite_fft_plan_create(&options, &plan);
    assert_true((status == TWITE_OK) == (plan != NULL));
    twite_fft_plan_destroy(plan);
    return status;
}

#define assert_refused(words, ...)                                                                 \
    assert_fails(try_plan(OPTIONS(__VA_ARGS__)), TWITE_ERROR_ARGUMENT, words)

TEST(bad_options_are_named) {
    assert_refused("length", .length = 0);
    assert_refused("length", .batch = 3);
    assert_refused("length", .length = 8, .rank = 1, .shape = SIZES(8));
    assert_refused("batch", .batch = 2, .rank = 1, .shape = SIZES(8));
    assert_refused("shape", .rank = 2);
    assert_refused("shape", .rank = 2, .shape = SIZES(8, 0));
    assert_refused("shape", .rank = 2, .shape = SIZES(0, 8));
    assert_refused("shape", .rank = 2, .shape = SIZES(0, 8), .batch_rank = 1);
    assert_refused("batch_rank", .rank = 2, .shape = SIZES(8, 8), .batch_rank = 2);
    assert_refused("precision", .length = 8, .precision = (twite_precision)3);
    assert_refused("precision", .length = 8, .precision = (twite_precision)-1);
    assert_refused("norm", .length = 8, .norm = (twite_fft_norm)4);
    assert_refused("norm", .length = 8, .norm = (twite_fft_norm)-1);
    assert_refused("int8_input", .length = 8, .int8_input = 1);
    assert_refused("rank", .shape = SIZES(8));
    assert_refused("strides", .length = 8, .input_strides = STRIDES(2));
    assert_fails(try_plan((twite_fft_options){.length = 8}), TWITE_ERROR_ARGUMENT, "size");
}

TEST(the_highest_rank_works_and_no_higher) {
    size_t shape[TWITE_FFT_MAX_RANK + 1];
    for (size_t i = 0; i <= TWITE_FFT_MAX_RANK; i++)
        shape[i] = i % 21 == 0 ? 2 : 1;
    assert_refused("rank", .rank = TWITE_FFT_MAX_RANK + 1, .shape = shape);
    prepared run = prepare(OPTIONS(.rank = TWITE_FFT_MAX_RANK, .shape = shape, .batch_rank = 1), 1);
    float values[32] = {3};
    assert_ok(twite_fft_execute(run.plan, run.workspace, values, values));
    for (size_t i = 0; i < 32; i++)
        assert_true(values[i] == (i < 16 && i % 2 == 0 ? 3 : 0));
    release(run);
}

TEST(sizes_that_overflow_are_refused) {
    size_t root = (size_t)1 << 32;
    for (int real = 0; real <= 1; real++) {
        assert_refused("limit", .length = SIZE_MAX, .real = real);
        assert_refused("limit", .length = SIZE_MAX / 2 + 1, .real = real);
        assert_refused("limit", .length = TWITE_FFT_MAX_LENGTH + 1, .real = real);
        for (size_t share = 1; share <= 64; share *= 2)
            assert_refused("memory", .length = 16, .batch = SIZE_MAX / share, .real = real);
        assert_refused("memory", .length = 16, .batch = SIZE_MAX / 16 + 2, .real = real);
        assert_refused("memory", .rank = 2, .shape = SIZES(root, root), .real = real);
        assert_refused("memory", .rank = 3, .shape = SIZES(root, root, 4), .batch_rank = 2,
                       .real = real, .input_strides = STRIDES(0, 0, 1));
    }
    const ptrdiff_t strides[] = {PTRDIFF_MAX, PTRDIFF_MIN, PTRDIFF_MAX / 8, -(PTRDIFF_MAX / 8),
                                 (ptrdiff_t)1 << 61};
    for (size_t i = 0; i < TW_COUNT(strides); i++) {
        assert_refused("memory", .rank = 1, .shape = SIZES(9), .input_strides = &strides[i]);
        assert_refused("memory", .rank = 1, .shape = SIZES(9), .output_strides = &strides[i]);
    }
    /* Each dimension fits, and their sum does not. */
    assert_refused("memory", .rank = 2, .shape = SIZES(2, 2),
                   .input_strides = STRIDES(PTRDIFF_MAX / 12, -(PTRDIFF_MAX / 12)));
}

TEST(the_outputs_dimensions_must_nest) {
    assert_refused("output", .rank = 1, .shape = SIZES(4), .output_strides = STRIDES(0));
    const ptrdiff_t strides[][2] = {{0, 1}, {1, 1}, {3, 1}, {-3, 1}, {3, -1}, {1, 2}, {6, 2}};
    for (size_t i = 0; i < TW_COUNT(strides); i++) {
        for (size_t batch_rank = 0; batch_rank < 2; batch_rank++)
            assert_refused("output", .rank = 2, .shape = SIZES(3, 4), .batch_rank = batch_rank,
                           .output_strides = strides[i]);
    }
    assert_ok(try_plan(OPTIONS(.rank = 2, .shape = SIZES(3, 4), .output_strides = STRIDES(7, 2))));
}

TEST(the_stride_of_a_dimension_of_one_does_not_matter) {
    for (size_t kind = 0; kind < KINDS; kind++) {
        problem task = {.rank = 4,
                        .batch_rank = 1,
                        .shape = {1, 6, 1, 10},
                        .strided = {true, true},
                        .strides = {{0, 10, 7, 1}, {0, 10, -1, 1}}};
        task = of_kind(task, kind);
        assert_right(&task, (setting){0});
    }
}

/* Refused as a plan for work in place, and otherwise when it is run in place. */
static void assert_not_in_place(twite_fft_options options) {
    prepared run = prepare(options, 1);
    float values[256] = {1, 2, 3};
    assert_fails(twite_fft_execute(run.plan, run.workspace, values, values), TWITE_ERROR_ARGUMENT,
                 "in place");
    assert_memory_equal(values, ((float[256]){1, 2, 3}), sizeof values);
    release(run);
    options.in_place = 1;
    if (options.input_strides)
        assert_fails(try_plan(options), TWITE_ERROR_ARGUMENT, "place");
}

TEST(layouts_that_cannot_work_in_place) {
    assert_not_in_place(OPTIONS(.rank = 1, .shape = SIZES(8), .input_strides = STRIDES(2)));
    assert_not_in_place(OPTIONS(.rank = 2, .shape = SIZES(4, 4), .input_strides = STRIDES(1, 4)));
    assert_not_in_place(OPTIONS(.rank = 1, .shape = SIZES(8), .real = 1,
                                .input_strides = STRIDES(2), .output_strides = STRIDES(1)));
    assert_not_in_place(OPTIONS(.rank = 2, .shape = SIZES(3, 8), .real = 1,
                                .input_strides = STRIDES(11, 1), .output_strides = STRIDES(5, 1)));
    assert_not_in_place(OPTIONS(.length = 8, .batch = 3, .real = 1));
    assert_not_in_place(OPTIONS(.length = 8, .batch = 3, .real = 1, .inverse = 1));
}

/* Runs with the output at `distance` bytes from the input. */
static twite_status run_apart(prepared run, ptrdiff_t distance) {
    char memory[2048];
    char before[sizeof memory];
    for (size_t i = 0; i < sizeof memory; i++)
        memory[i] = before[i] = (char)(i % 61);
    char *input = memory + sizeof memory / 2;
    twite_status status = twite_fft_execute(run.plan, run.workspace, input, input + distance);
    if (status != TWITE_OK)
        assert_memory_equal(memory, before, sizeof memory);
    return status;
}

TEST(arrays_may_touch_but_not_overlap) {
    const struct {
        twite_fft_options options;
        ptrdiff_t below, above; /* The nearest distances at which they only touch. */
    } cases[] = {
        {OPTIONS(.length = 16), -128, 128},
        {OPTIONS(.length = 4, .batch = 3, .precision = TWITE_F64), -192, 192},
        {OPTIONS(.length = 16, .real = 1), -72, 64},
        {OPTIONS(.length = 15, .real = 1, .inverse = 1), -60, 64},
        {OPTIONS(.rank = 1, .shape = SIZES(16), .input_strides = STRIDES(-1)), -248, 8},
        {OPTIONS(.rank = 1, .shape = SIZES(16), .output_strides = STRIDES(-2)), -8, 368},
        {OPTIONS(.rank = 1, .shape = SIZES(16), .input_strides = STRIDES(0)), -128, 8},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        prepared run = prepare(cases[i].options, 1);
        assert_ok(run_apart(run, cases[i].below));
        assert_ok(run_apart(run, cases[i].above));
        for (ptrdiff_t distance = cases[i].below + 1; distance < cases[i].above; distance++) {
            if (distance != 0)
                assert_fails(run_apart(run, distance), TWITE_ERROR_ARGUMENT, "overlap");
        }
        release(run);
    }
}

TEST(null_is_an_error_or_nothing) {
    twite_fft_options options = OPTIONS(.length = 4);
    prepared run = prepare(options, 1);
    float values[8] = {0};
    twite_fft_plan *plan = (void *)&stale;
    twite_fft_workspace *workspace = (void *)&stale;
    twite_status refusal = TWITE_ERROR_ARGUMENT;
    assert_fails(twite_fft_plan_create(NULL, &plan), refusal, "options");
    assert_null(plan);
    assert_fails(twite_fft_plan_create(&options, NULL), refusal, "created");
    assert_fails(twite_fft_workspace_create(NULL, 1, &workspace), refusal, "plan");
    assert_null(workspace);
    assert_fails(twite_fft_workspace_create(run.plan, 1, NULL), refusal, "created");
    assert_fails(twite_fft_plan_describe(NULL, &(twite_fft_info){0}), refusal, "plan");
    assert_fails(twite_fft_plan_describe(run.plan, NULL), refusal, "info");
    assert_fails(twite_fft_execute(NULL, run.workspace, values, values), refusal, "plan");
    assert_fails(twite_fft_execute(run.plan, NULL, values, values), refusal, "workspace");
    assert_fails(twite_fft_execute(run.plan, run.workspace, NULL, values), refusal, "input");
    assert_fails(twite_fft_execute(run.plan, run.workspace, values, NULL), refusal, "output");
    twite_fft_plan_destroy(NULL);
    twite_fft_workspace_destroy(NULL);
    release(run);
}

TEST(threads_have_a_default_and_a_limit) {
    prepared run = prepare(OPTIONS(.length = 4), 1);
    twite_fft_workspace *workspace = (void *)&stale;
    assert_fails(twite_fft_workspace_create(run.plan, TWITE_MAX_THREADS + 1, &workspace),
                 TWITE_ERROR_ARGUMENT, "threads");
    assert_null(workspace);
    for (size_t threads = 0; threads <= TWITE_MAX_THREADS; threads += TWITE_MAX_THREADS) {
        float values[8] = {5};
        assert_ok(twite_fft_workspace_create(run.plan, threads, &workspace));
        assert_ok(twite_fft_execute(run.plan, workspace, values, values));
        assert_true(values[6] == 5);
        twite_fft_workspace_destroy(workspace);
    }
    release(run);
}

TEST(a_workspace_that_is_too_small_is_refused) {
    prepared small = prepare(OPTIONS(.length = 4), 1);
    prepared large = prepare(OPTIONS(.length = 10007), 1);
    float *values = must_allocate(2 * 10007, sizeof *values);
    values[0] = 1;
    assert_fails(twite_fft_execute(large.plan, small.workspace, values, values),
                 TWITE_ERROR_ARGUMENT, "workspace");
    for (size_t i = 0; i < 2 * 10007; i++)
        assert_true(values[i] == (i == 0 ? 1 : 0));
    free(values);
    release(small);
    release(large);
}

/* Its first plan leaves NaN all over it. */
TEST(a_workspace_outlives_its_plan_and_serves_smaller_ones) {
    prepared large = prepare(OPTIONS(.length = 131101, .precision = TWITE_F64), 3);
    char *values = must_allocate(131101, 16);
    memset(values, 0xFF, 131101 * 16);
    assert_ok(twite_fft_execute(large.plan, large.workspace, values, values));
    twite_fft_plan_destroy(large.plan);
    seed_random(1);
    for (size_t round = 0; round < SCALED(300, 60); round++) {
        problem task = random_problem(1500);
        prepared small = prepare(options_of(&task), 1);
        double complex *input = random_input(&task);
        setting how = random_setting(&task);
        double complex *expected = run_plan(&task, small.plan, small.workspace, how, input);
        double complex *output = run_plan(&task, small.plan, large.workspace, how, input);
        assert_same_bits(&task, output, expected, count_of(&task, OUTPUT));
        free(output);
        free(expected);
        free(input);
        release(small);
    }
    twite_fft_workspace_destroy(large.workspace);
    free(values);
}

TEST(length_and_batch_mean_packed_rows_and_any_nonzero_is_true) {
    seed_random(2);
    for (size_t round = 0; round < 4 * KINDS; round++) {
        size_t batch = round % 2 * 3;
        problem task = of_kind(rows_of(batch ? batch : 1, 30), round / 4);
        task.in_place = round & 2;
        prepared run = prepare(OPTIONS(.length = 30, .batch = batch, .precision = task.precision,
                                       .real = task.real * 256, .inverse = task.inverse * -1,
                                       .in_place = task.in_place * 2),
                               1);
        double complex *input = random_input(&task);
        double complex *output =
            run_plan(&task, run.plan, run.workspace, random_setting(&task), input);
        double complex *expected = expected_output(&task, input);
        assert_close(&task, output, expected, count_of(&task, OUTPUT), 1);
        free(expected);
        free(output);
        free(input);
        release(run);
    }
}

TEST(a_plan_keeps_no_pointer_to_its_options) {
    problem task = {.rank = 2, .shape = {12, 20}, .strided = {true, true}};
    choose_strides(&task);
    problem *copy = must_allocate(1, sizeof *copy);
    *copy = task;
    prepared run = prepare(options_of(copy), 1);
    explicit_bzero(copy, sizeof *copy);
    free(copy);
    double complex *input = random_input(&task);
    double complex *output = run_plan(&task, run.plan, run.workspace, (setting){0}, input);
    double complex *expected = expected_output(&task, input);
    assert_close(&task, output, expected, count_of(&task, OUTPUT), 1);
    free(expected);
    free(output);
    free(input);
    release(run);
}

static const char *strategies_of(const twite_fft_plan *plan) {
    twite_fft_info info = {.size = sizeof info};
    assert_ok(twite_fft_plan_describe(plan, &info));
    return info.strategies;
}

TEST(a_plan_describes_itself_the_same_way_each_time) {
    for (const size_t *length = telling_lengths; *length; length++) {
        prepared first = prepare(OPTIONS(.length = *length), 1);
        prepared second = prepare(OPTIONS(.length = *length), 1);
        const char *text = strategies_of(first.plan);
        assert_string_equal(text, strategies_of(second.plan));
        release(second);
        assert_true(strlen(text) > 0);
        release(first);
    }
}

TEST(options_from_a_later_version_work_unless_they_ask_for_more) {
    struct {
        twite_fft_options known;
        size_t added;
    } later = {{.size = sizeof later, .length = 8}, 0};
    twite_fft_plan *plan = NULL;
    assert_ok(twite_fft_plan_create(&later.known, &plan));
    twite_fft_plan_destroy(plan);
    later.added = 1;
    assert_int_equal(twite_fft_plan_create(&later.known, &plan), TWITE_ERROR_UNSUPPORTED);
    assert_null(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(the_highest_rank_works_and_no_higher),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(the_outputs_dimensions_must_nest),
        cmocka_unit_test(the_stride_of_a_dimension_of_one_does_not_matter),
        cmocka_unit_test(layouts_that_cannot_work_in_place),
        cmocka_unit_test(arrays_may_touch_but_not_overlap),
        cmocka_unit_test(null_is_an_error_or_nothing),
        cmocka_unit_test(threads_have_a_default_and_a_limit),
        cmocka_unit_test(a_workspace_that_is_too_small_is_refused),
        cmocka_unit_test(a_workspace_outlives_its_plan_and_serves_smaller_ones),
        cmocka_unit_test(length_and_batch_mean_packed_rows_and_any_nonzero_is_true),
        cmocka_unit_test(a_plan_keeps_no_pointer_to_its_options),
        cmocka_unit_test(a_plan_describes_itself_the_same_way_each_time),
        cmocka_unit_test(options_from_a_later_version_work_unless_they_ask_for_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
