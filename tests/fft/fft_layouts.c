/* Transforms of every kind and layout give what a plain one gives, and touch nothing else. */
#include <stdlib.h>
#include <sys/mman.h>

#include "fft/fft_trial.h"

TEST(every_strategy_in_place_and_not) {
    seed_random(1);
    for (const size_t *length = telling_lengths; *length; length++) {
        for (size_t kind = 0; kind < KINDS; kind++) {
            if (*length > SCALED(100000, 4096) && random_below(SCALED(2, 4)) > 0)
                continue;
            problem task = of_kind(rows_of(*length < 2000 ? 3 : 1, *length), kind);
            task.in_place = true;
            task.norm = (twite_fft_norm)random_below(4);
            assert_right(&task, random_setting(&task));
        }
    }
}

TEST(every_short_length) {
    seed_random(2);
    for (size_t length = 1; length <= SCALED(300, 70); length++) {
        for (size_t kind = 0; kind < KINDS; kind++) {
            problem task = of_kind(rows_of(1 + random_below(length < 64 ? 20 : 2), length), kind);
            assert_right(&task, (setting){.at_start = random_below(2)});
        }
    }
}

TEST(random_shapes_strides_and_alignments) {
    for (uint64_t seed = 0; seed < SCALED(2000, 300); seed++) {
        seed_random(seed << 20);
        problem task = random_problem(seed % 50 ? 3000 : SCALED(150000, 20000));
        assert_right(&task, random_setting(&task));
    }
}

TEST(input_elements_may_overlap) {
    seed_random(3);
    for (size_t round = 0; round < SCALED(300, 60); round++) {
        problem task = random_problem(2000);
        task.in_place = false;
        task.strided[INPUT] = true;
        for (size_t axis = 0; axis < task.rank; axis++)
            task.strides[INPUT][axis] = (ptrdiff_t)random_below(6) - 2;
        assert_right(&task, random_setting(&task));
    }
}

TEST(columns_in_counts_around_a_vector) {
    static const size_t counts[] = {2, 3, 4, 7, 8, 9, 15, 16, 17, 32, 35};
    static const size_t lengths[] = {2, 15, 64, 67, 122, 360, SCALED(2048, 128)};
    seed_random(4);
    for (size_t i = 0; i < TW_COUNT(counts); i++) {
        for (size_t j = 0; j < TW_COUNT(lengths); j++) {
            for (size_t kind = 0; kind < KINDS; kind += SCALED(1, 1 + random_below(4))) {
                problem task = of_kind(rows_of(counts[i], lengths[j]), kind);
                task.in_place = !task.real && random_below(2);
                ptrdiff_t pitch = (ptrdiff_t)(counts[i] + random_below(2));
                for (int side = INPUT; side <= OUTPUT; side++) {
                    task.strided[side] = true;
                    task.strides[side][0] = 1;
                    task.strides[side][1] = pitch;
                }
                assert_right(&task, random_setting(&task));
            }
        }
    }
}

TEST(long_lines_with_strides) {
    static const size_t shapes[][2] = {{3, 4096}, {17, 5000}, {2, 65536}, {20000, 9}, {1031, 18}};
    seed_random(5);
    for (size_t round = 0; round < SCALED(20, 5); round++) {
        problem task =
            of_kind(rows_of(shapes[round % 5][0], shapes[round % 5][1]), random_below(KINDS));
        task.batch_rank = round % 5 < 3;
        task.in_place = random_below(2);
        task.strided[INPUT] = task.strided[OUTPUT] = true;
        choose_strides(&task);
        assert_right(&task, random_setting(&task));
    }
}

/* The pitch is in complex elements. */
static problem pitched_image(size_t kind, size_t width, size_t pitch) {
    problem task = of_kind((problem){.rank = 2, .shape = {18, width}, .in_place = true}, kind);
    for (int side = INPUT; side <= OUTPUT; side++) {
        task.strided[side] = true;
        task.strides[side][0] = (ptrdiff_t)(is_real(&task, side) ? 2 * pitch : pitch);
        task.strides[side][1] = 1;
    }
    return task;
}

TEST(real_rows_in_place_need_a_pitch_that_holds_their_bins) {
    static const size_t widths[] = {2, 3, 30, 31, 64, 65, 134, 512};
    seed_random(6);
    for (size_t i = 0; i < TW_COUNT(widths); i++) {
        for (size_t kind = 0; kind < KINDS; kind++) {
            size_t bins = widths[i] / 2 + 1;
            for (size_t pitch = bins - 1; pitch <= bins + 2; pitch++) {
                problem task = pitched_image(kind | 2, widths[i], pitch);
                task.batch_rank = kind / 2 % 2;
                twite_fft_options options = options_of(&task);
                twite_fft_plan *plan = NULL;
                if (pitch < bins)
                    assert_int_equal(twite_fft_plan_create(&options, &plan), TWITE_ERROR_ARGUMENT);
                else
                    assert_right(&task, random_setting(&task));
            }
        }
    }
}

TEST(every_offset_in_a_cache_line_gives_the_same_bits) {
    static const size_t lengths[] = {5, 16, 64, 67, 100, 256, 1024, SCALED(4096, 243)};
    seed_random(7);
    for (size_t round = 0; round < KINDS * TW_COUNT(lengths); round++) {
        problem task = of_kind(rows_of(2, lengths[round / KINDS]), round % KINDS);
        double complex *input = random_input(&task);
        double complex *aligned = run_with(&task, (setting){.at_start = true}, input);
        /* Each whole number, and one offset within a number. */
        for (size_t slack = 0; slack <= 64; slack += SCALED(4, 16)) {
            setting how = {.slack = {slack < 64 ? slack : 1, slack < 64 ? slack * 3 % 64 : 3}};
            double complex *output = run_with(&task, how, input);
            assert_same_bits(&task, output, aligned, count_of(&task, OUTPUT));
            free(output);
        }
        free(aligned);
        free(input);
    }
}

TEST(the_inverse_ignores_imaginary_parts_that_a_real_signal_cannot_have) {
    seed_random(8);
    for (const size_t *length = telling_lengths; *length; length++) {
        problem task = of_kind(rows_of(2, *length), 6 + random_below(2));
        double complex *input = random_input(&task);
        double complex *expected = run_with(&task, (setting){0}, input);
        size_t bins = *length / 2 + 1;
        input[0] = creal(input[0]) + 1e30 * (double complex)I;
        if (*length % 2 == 0)
            input[2 * bins - 1] = creal(input[2 * bins - 1]) - 1e30 * (double complex)I;
        double complex *output = run_with(&task, (setting){0}, input);
        assert_close(&task, output, expected, count_of(&task, OUTPUT), 1);
        free(output);
        free(expected);
        free(input);
    }
}

/* Three rows of 48 values, with rows or values so far apart that the last index is above 2^32. */
static void run_sparse(char *const arrays[2], size_t kind, size_t far_axis, ptrdiff_t sign) {
    problem task = of_kind(rows_of(3, 48), kind);
    task.batch_rank = random_below(2);
    double complex *input = random_input(&task);
    char *origins[2];
    for (int side = INPUT; side <= OUTPUT; side++) {
        ptrdiff_t steps = (ptrdiff_t)extent_of(&task, side, far_axis) - 1;
        ptrdiff_t far = ((ptrdiff_t)1 << 32) / steps + 1000;
        task.strided[side] = true;
        task.strides[side][far_axis] = sign * far;
        task.strides[side][!far_axis] = 1;
        origins[side] =
            arrays[side] + (sign < 0) * steps * far * (ptrdiff_t)element_bytes(&task, side);
    }
    double complex *output = run_at(&task, input, origins);
    double complex *expected = expected_output(&task, input);
    assert_close(&task, output, expected, count_of(&task, OUTPUT), 1);
    free(expected);
    free(output);
    free(input);
}

TEST(offsets_above_four_thousand_million_elements) {
    size_t bytes = (size_t)65 << 30;
    char *start = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        skip();
    madvise(start, 2 * bytes, MADV_NOHUGEPAGE);
    seed_random(9);
    for (size_t round = 0; round < 4 * KINDS; round++)
        run_sparse((char *[]){start, start + bytes}, round / 4, round % 2, round & 2 ? -1 : 1);
    munmap(start, 2 * bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_strategy_in_place_and_not),
        cmocka_unit_test(every_short_length),
        cmocka_unit_test(random_shapes_strides_and_alignments),
        cmocka_unit_test(input_elements_may_overlap),
        cmocka_unit_test(columns_in_counts_around_a_vector),
        cmocka_unit_test(long_lines_with_strides),
        cmocka_unit_test(real_rows_in_place_need_a_pitch_that_holds_their_bins),
        cmocka_unit_test(every_offset_in_a_cache_line_gives_the_same_bits),
        cmocka_unit_test(the_inverse_ignores_imaginary_parts_that_a_real_signal_cannot_have),
        cmocka_unit_test(offsets_above_four_thousand_million_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
