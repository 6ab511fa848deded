/* The roofline's plan and arithmetic. What it measures is compared with likwid in the benchmark. */
#include "twite/roofline.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/integer.h"
#include "measure/roofline/sweep.h"
#include "support/testing.h"

static const size_t kib = 1024;

static void write_cache(const char *folder, size_t cpu, size_t index, const char *const values[4]) {
    static const char *const names[] = {"type", "level", "size", "shared_cpu_list"};
    for (size_t i = 0; i < TW_COUNT(names); i++) {
        char path[256];
        snprintf(path, sizeof path, "%s/cpu%zu/cache/index%zu/%s", folder, cpu, index, names[i]);
        for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            mkdir(path, 0700);
            *slash = '/';
        }
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        fprintf(file, "%s\n", values[i]);
        fclose(file);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void assert_caches(tw_caches caches, size_t first, size_t second, size_t third) {
    const size_t wanted[] = {first * kib, second * kib, third * kib};
    assert_memory_equal(caches.bytes, wanted, sizeof wanted);
}

TEST(a_cache_counts_once_however_many_threads_share_it) {
    char folder[] = "/tmp/twite-caches-XXXXXX";
    assert_non_null(mkdtemp(folder));
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    assert_caches(tw_caches_listed(folder, &cpus, 1), 0, 0, 0);
    for (size_t cpu = 0; cpu < 4; cpu++) {
        const char *core = cpu % 2 ? "1,3" : "0,2";
        write_cache(folder, cpu, 0, (const char *[]){"Instruction", "1", "32K", core});
        write_cache(folder, cpu, 1, (const char *[]){"Data", "1", "48K", core});
        write_cache(folder, cpu, 2, (const char *[]){"Unified", "2", "1024K", core});
        write_cache(folder, cpu, 3, (const char *[]){"Unified", "3", "32768K", "0-3"});
        CPU_SET(cpu, &cpus);
    }
    assert_caches(tw_caches_listed(folder, &cpus, 1), 48, 1024, 32768);
    assert_caches(tw_caches_listed(folder, &cpus, 4), 96, 2048, 32768);
    CPU_CLR(0, &cpus);
    CPU_CLR(2, &cpus);
    assert_caches(tw_caches_listed(folder, &cpus, 2), 48, 1024, 32768);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TEST(caches_that_are_not_listed_are_found_from_the_steps) {
    const double three[] = {180, 200, 205, 190, 95, 100, 98, 99, 90, 50, 24, 23, 22, 15, 11, 11};
    assert_caches(tw_caches_inferred(4 * kib, three, TW_COUNT(three)), 32, 1024, 16384);
    const double two[] = {9, 9, 9, 8, 6, 6, 6, 6, 5, 2, 2, 2, 2};
    assert_caches(tw_caches_inferred(4 * kib, two, TW_COUNT(two)), 32, 1024, 0);
}

TEST(each_level_is_timed_on_sets_that_the_one_above_cannot_hold) {
    const struct {
        size_t threads, kibibytes[3];
    } machines[] = {{1, {48, 1024, 32768}},
                    {32, {1536, 40960, 49152}},
                    {28, {896, 28672, 20000}},
                    {4, {128, 1024, 0}}};
    for (size_t m = 0; m < TW_COUNT(machines); m++) {
        static tw_roofline_sweep sweep;
        sweep = (tw_roofline_sweep){.threads = machines[m].threads};
        size_t reach[TWITE_MEMORY_LEVELS + 1] = {0};
        for (size_t level = 0; level < TW_CACHE_LEVELS; level++) {
            sweep.caches.bytes[level] = machines[m].kibibytes[level] * kib;
            reach[level + 1] = reach[level] + sweep.caches.bytes[level];
        }
        reach[TWITE_MEMORY_LEVELS] = SIZE_MAX;
        tw_roofline_sweep_plan(&sweep);
        size_t long_chains[TWITE_MEMORY_LEVELS] = {0};
        assert_true(sweep.count < TW_MOST_CELLS);
        for (const tw_sweep_cell *cell = sweep.cells; cell < sweep.cells + sweep.count; cell++) {
            size_t least = reach[cell->level] * (cell->level == TWITE_LEVEL_DRAM ? 3 : 1);
            assert_in_range(cell->trial.bytes * sweep.threads, least + 1, reach[cell->level + 1]);
            assert_true(!cell->trial.doubles || cell->trial.bytes <= TW_DOUBLE_TRIAL_BYTES);
            long_chains[cell->level] +=
                cell->trial.kernel == TW_TRIAL_UPDATE && cell->trial.links > 1;
        }
        for (size_t level = 0; level < TWITE_MEMORY_LEVELS; level++)
            assert_int_equal(long_chains[level], reach[level + 1] > reach[level] ? 9 : 0);
    }
}

static twite_roofline_place locate(const twite_roofline *roofline, twite_roofline_point point) {
    twite_roofline_place place = {.size = sizeof place};
    point.size = sizeof point;
    point.seconds = 1e-9;
    assert_ok(twite_roofline_locate(roofline, &point, &place));
    return place;
}

static int keep_share(void *context, double share) {
    assert_true(share >= *(double *)context);
    *(double *)context = share;
    return 0;
}

TEST(a_point_is_held_against_the_lower_of_its_roofs) {
    double share = 0;
    twite_roofline_options options = {sizeof options, 2, 0.01, keep_share, &share};
    twite_roofline *roofline = NULL;
    assert_ok(twite_roofline_create(&options, &roofline));
    assert_true(share == 1);
    twite_roofline_info info = {.size = sizeof info};
    assert_ok(twite_roofline_describe(roofline, &info));
    assert_int_equal(info.threads, 2);
    double first = info.bandwidth_gbs[TWITE_LEVEL_L1];
    double memory = info.bandwidth_gbs[TWITE_LEVEL_DRAM];

    twite_roofline_place place = locate(roofline, (twite_roofline_point){.bytes = memory / 4});
    assert_true(place.level == TWITE_LEVEL_DRAM && place.memory_bound);
    assert_float_equal(place.share, 0.25, 1e-6);
    place = locate(roofline, (twite_roofline_point){.bytes = 2 * first});
    assert_int_equal(place.level, TWITE_LEVEL_L1);
    assert_float_equal(place.share, 2, 1e-6);
    place = locate(roofline, (twite_roofline_point){.bytes = memory / 4, .working_set = 64});
    assert_int_equal(place.level, TWITE_LEVEL_L1);
    double ceiling = fmax(info.peak_gflops[1], info.fma_add_gflops[1]);
    place = locate(roofline, (twite_roofline_point){.flops = ceiling / 2,
                                                    .bytes = memory / 4,
                                                    .working_set = SIZE_MAX,
                                                    .precision = TWITE_F64});
    assert_true(place.level == TWITE_LEVEL_DRAM && !place.memory_bound);
    assert_float_equal(place.share, 0.5, 1e-6);

    double gflops = 0;
    assert_ok(twite_roofline_sustain(roofline, TWITE_F64, 0.01, &gflops));
    assert_true(gflops > 0);
    assert_fails(twite_roofline_sustain(roofline, TWITE_Q15, 1, &gflops), TWITE_ERROR_ARGUMENT,
                 "precision");
    assert_fails(twite_roofline_sustain(roofline, TWITE_F32, NAN, &gflops), TWITE_ERROR_ARGUMENT,
                 "seconds");
    twite_roofline_point empty = {.size = sizeof empty};
    assert_fails(twite_roofline_locate(roofline, &empty, &place), TWITE_ERROR_ARGUMENT, "above 0");
    twite_roofline_trial trial = {.size = sizeof trial};
    assert_ok(twite_roofline_describe_trial(roofline, info.trials - 1, &trial));
    assert_fails(twite_roofline_describe_trial(roofline, info.trials, &trial), TWITE_ERROR_ARGUMENT,
                 "index");
    twite_roofline_destroy(roofline);
}

static int stop(void *context, double share) {
    (void)context, (void)share;
    return 1;
}

TEST(a_refusal_or_a_stop_leaves_nothing) {
    twite_roofline *roofline = NULL;
    twite_roofline_options options = {sizeof options, 1, -1, stop, NULL};
    assert_fails(twite_roofline_create(&options, &roofline), TWITE_ERROR_ARGUMENT, "seconds");
    options.seconds = TWITE_ROOFLINE_MAX_SECONDS;
    assert_fails(twite_roofline_create(&options, &roofline), TWITE_ERROR_STOPPED, "stopped");
    options.threads = TWITE_MAX_THREADS + 1;
    assert_fails(twite_roofline_create(&options, &roofline), TWITE_ERROR_ARGUMENT, "threads");
    assert_null(roofline);
    assert_fails(twite_roofline_describe(NULL, NULL), TWITE_ERROR_ARGUMENT, "roofline");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_counts_once_however_many_threads_share_it),
        cmocka_unit_test(caches_that_are_not_listed_are_found_from_the_steps),
        cmocka_unit_test(each_level_is_timed_on_sets_that_the_one_above_cannot_hold),
        cmocka_unit_test(a_point_is_held_against_the_lower_of_its_roofs),
        cmocka_unit_test(a_refusal_or_a_stop_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
