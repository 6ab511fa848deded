/* When a benchmark's machine counts as busy. The samples are made up, so the real load is free. */
#include "app/bench/load.h"

#include <math.h>

#include "support/testing.h"

static tw_load judged(size_t cpus, size_t threads, double seconds, double own, double others) {
    tw_load load = {.threads = threads, .other_cpus = NAN};
    double all = (double)cpus * seconds;
    tw_load_sample end = {seconds, own * seconds, all - (own + others) * seconds, all, cpus};
    tw_load_judge(&load, &(tw_load_sample){.cpus = cpus}, &end);
    return load;
}

static void our_own_work_and_a_little_of_others_are_no_load(void **state) {
    (void)state;
    assert_false(judged(4, 4, 1, 4, 0).busy);
    assert_false(judged(4, 16, 1, 3.8, 0.2).busy);
    assert_false(judged(64, 1, 1, 1, 8).busy);
    assert_string_equal(judged(4, 4, 1, 1, 0).warning, "");
}

static void work_on_the_cpus_that_we_need_or_on_many_others_is_load(void **state) {
    (void)state;
    assert_true(judged(1, 1, 1, 0.5, 0.5).busy);
    assert_true(judged(64, 64, 1, 56, 8).busy);
    assert_true(judged(64, 1, 1, 1, 32).busy);
    assert_non_null(strstr(judged(4, 4, 10, 3, 1).warning, "1.0 of 4 CPUs"));
}

static void a_tick_of_rounding_is_no_load(void **state) {
    (void)state;
    assert_false(judged(4, 4, 0.02, 1, 1.9).busy);
}

static void a_burst_is_remembered(void **state) {
    (void)state;
    tw_load load = judged(2, 2, 1, 1, 1);
    tw_load_judge(&load, &(tw_load_sample){.cpus = 2}, &(tw_load_sample){30, 60, 0, 60, 2});
    assert_true(load.busy && load.other_cpus > 0.9);
}

static void counts_that_stand_still_leave_the_load_unknown(void **state) {
    (void)state;
    tw_load load = {.threads = 2, .other_cpus = NAN};
    tw_load_judge(&load, &(tw_load_sample){.cpus = 2}, &(tw_load_sample){1, 1, 0, 0, 2});
    assert_true(!load.busy && isnan(load.other_cpus));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_work_and_a_little_of_others_are_no_load),
        cmocka_unit_test(work_on_the_cpus_that_we_need_or_on_many_others_is_load),
        cmocka_unit_test(a_tick_of_rounding_is_no_load),
        cmocka_unit_test(a_burst_is_remembered),
        cmocka_unit_test(counts_that_stand_still_leave_the_load_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
