/* Regions, on a RAPL tree whose counter steps by known amounts. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/integer.h"
#include "support/testing.h"
#include "twite/energy.h"

enum { RANGE_JOULES = 100, THREADS = 4, REPEATS = 100 };

#define ZONE "class/powercap/intel-rapl:0"

static const char *const folders[] = {"class", "class/powercap", ZONE};
static const char *const files[] = {ZONE "/name", ZONE "/max_energy_range_uj", ZONE "/energy_uj"};
static long counter_joules;
static twite_energy *energy;

static bool put(const char *path, const char *text) {
    FILE *file = fopen("next", "w");
    return file && fputs(text, file) >= 0 && fclose(file) == 0 && rename("next", path) == 0;
}

static bool use(long joules) {
    char text[32];
    counter_joules = (counter_joules + joules) % RANGE_JOULES;
    snprintf(text, sizeof text, "%ld000000\n", counter_joules);
    return put(files[2], text);
}

static int set_up(void **state) {
    (void)state;
    twite_energy_options options = {
        .size = sizeof options, .sysfs_root = ".", .total = "package-0"};
    return !(put(files[0], "package-0\n") && put(files[1], "100000000\n") && use(7) &&
             twite_energy_create(&options, &energy) == TWITE_OK);
}

static int tear_down(void **state) {
    (void)state;
    twite_energy_destroy(energy);
    return 0;
}

static twite_energy_reading total_of(const char *region) {
    twite_energy_reading reading = {.size = sizeof reading};
    assert_ok(twite_energy_read(energy, region, TWITE_ENERGY_TOTAL, &reading));
    return reading;
}

#define assert_joules(region, expected)                                                            \
    assert_true(fabs(total_of(region).joules - (expected)) < 1e-9)

static void use_in(const char *region, long joules) {
    assert_ok(twite_energy_start(energy, region));
    assert_true(use(joules));
    assert_ok(twite_energy_stop(energy, region));
}

TEST(the_poller_sees_three_wraps) {
    assert_ok(twite_energy_start(energy, NULL));
    for (int step = 1; step <= 5; step++) {
        assert_true(use(60));
        for (int wait = 0; wait < 30000 && !(total_of(NULL).joules > 60 * step - 1); wait++)
            usleep(1000);
    }
    assert_ok(twite_energy_stop(energy, ""));
    assert_joules(NULL, 300);
}

TEST(regions_nest_overlap_and_repeat) {
    assert_ok(twite_energy_start(energy, "outer"));
    use_in("inner", 1);
    assert_true(use(2));
    use_in("inner", 4);
    use_in("outer", 8);
    assert_ok(twite_energy_start(energy, "late"));
    assert_true(use(16));
    assert_ok(twite_energy_stop(energy, "outer"));
    assert_true(use(32));
    assert_ok(twite_energy_stop(energy, "late"));
    assert_joules("inner", 5);
    assert_joules("outer", 31);
    assert_joules("late", 48);
    assert_int_equal(total_of("inner").starts, 2);
    assert_true(total_of("inner").seconds < total_of("outer").seconds);
    assert_ok(twite_energy_forget(energy, "inner"));
    use_in("inner", 3);
    assert_joules("inner", 3);
}

/* Returns NULL, or else its argument after a failure. */
static void *work(void *name) {
    static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;
    bool good = true;
    for (int i = 0; i < REPEATS; i++) {
        twite_energy_reading reading = {.size = sizeof reading};
        good &= twite_energy_start(energy, "shared") == TWITE_OK;
        pthread_mutex_lock(&counter_lock);
        good &= twite_energy_start(energy, name) == TWITE_OK && use(1) &&
                twite_energy_stop(energy, name) == TWITE_OK;
        pthread_mutex_unlock(&counter_lock);
        good &= twite_energy_read(energy, "shared", 0, &reading) == TWITE_OK;
        good &= twite_energy_stop(energy, "shared") == TWITE_OK;
    }
    return good ? NULL : name;
}

TEST(threads_in_one_region_count_once) {
    char names[THREADS][2] = {"a", "b", "c", "d"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, names[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        assert_null(failed);
        assert_joules(names[i], REPEATS);
    }
    assert_joules("shared", THREADS * REPEATS);
    assert_int_equal(total_of("shared").starts, THREADS * REPEATS);
}

TEST(a_failed_meter_spoils_only_the_regions_that_it_fails_in) {
    use_in("before", 1);
    assert_ok(twite_energy_start(energy, "ends badly"));
    assert_true(use(2));
    assert_int_equal(unlink(files[2]), 0);
    assert_ok(twite_energy_stop(energy, "ends badly"));
    use_in("starts badly", 4);
    use_in("after", 8);
    use_in("nothing", 0);
    assert_joules("before", 1);
    assert_joules("after", 8);
    assert_true(isnan(total_of("ends badly").joules) && isnan(total_of("starts badly").joules));
    assert_int_equal(total_of("starts badly").fault, TWITE_ENERGY_UNREAD);
    assert_true(isnan(total_of("nothing").joules));
    assert_int_equal(total_of("nothing").fault, TWITE_ENERGY_STILL);
}

TEST(misuse_is_refused) {
    twite_energy_reading reading = {.size = sizeof reading};
    twite_energy *other = energy;
    twite_energy_options options = {.size = sizeof options, .sysfs_root = ".", .total = "dram"};
    use_in("done", 1);
    assert_fails(twite_energy_stop(energy, "done"), TWITE_ERROR_ARGUMENT, "'done' is not running");
    assert_fails(twite_energy_read(energy, "new", 0, &reading), TWITE_ERROR_ARGUMENT,
                 "never started");
    assert_fails(twite_energy_read(energy, "done", 999, &reading), TWITE_ERROR_ARGUMENT,
                 "no domain 999");
    assert_fails(twite_energy_read(energy, "done", 0, NULL), TWITE_ERROR_ARGUMENT,
                 "reading is NULL");
    assert_fails(twite_energy_start(NULL, "done"), TWITE_ERROR_ARGUMENT, "energy is NULL");
    assert_fails(twite_energy_create(&options, &other), TWITE_ERROR_ARGUMENT, "'dram'");
    assert_null(other);
    options.scale_count = 1;
    assert_fails(twite_energy_create(&options, &other), TWITE_ERROR_ARGUMENT, "scale_domains");
}

#define WITH_METER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_METER(the_poller_sees_three_wraps), WITH_METER(regions_nest_overlap_and_repeat),
        WITH_METER(threads_in_one_region_count_once),
        WITH_METER(a_failed_meter_spoils_only_the_regions_that_it_fails_in),
        WITH_METER(misuse_is_refused)};
    char root[] = P_tmpdir "/twite-energy-XXXXXX";
    if (!mkdtemp(root) || chdir(root) != 0)
        return 1;
    for (size_t i = 0; i < TW_COUNT(folders); i++)
        mkdir(folders[i], 0700);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < TW_COUNT(files); i++)
        unlink(files[i]);
    for (size_t i = TW_COUNT(folders); i-- > 0;)
        rmdir(folders[i]);
    rmdir(root);
    return failures;
}
