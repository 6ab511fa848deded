#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/cpus.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/isa.h"
#include "core/memory.h"
#include "core/pool.h"
#include "support/testing.h"

static void *fail_elsewhere(void *unused) {
    tw_set_message("theirs");
    return unused;
}

TEST(each_thread_has_its_own_message) {
    tw_set_message("ours");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    tw_set_message("%s, with context", twite_error_message());
    assert_string_equal(twite_error_message(), "ours, with context");
}

TEST(twite_isa_caps_the_choice) {
    const char *given = getenv("TWITE_ISA");
    char original[32];
    snprintf(original, sizeof original, "%s", given ? given : "");
    for (int level = 0; level < TW_ISA_COUNT; level++) {
        tw_isa chosen = TW_ISA_COUNT;
        setenv("TWITE_ISA", tw_isa_name((tw_isa)level), 1);
        assert_ok(tw_isa_select(&chosen));
        assert_true(tw_isa_available(chosen));
        assert_true(tw_isa_available((tw_isa)level) ? (int)chosen == level : (int)chosen < level);
    }
    setenv("TWITE_ISA", "avx3", 1);
    assert_null(twite_isa());
    assert_non_null(strstr(twite_error_message(), "avx3"));
    setenv("TWITE_ISA", original, 1);
}

TEST(arrays_are_aligned_zeroed_and_apart) {
    enum { ARRAYS = 24 };
    tw_arena arena = {0};
    unsigned char *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        size_t bytes = ((size_t)1 << i) + 1;
        arrays[i] = tw_arena_array(&arena, bytes, 1);
        assert_int_equal((uintptr_t)arrays[i] % TW_CACHE_LINE, 0);
        assert_true(arrays[i][0] == 0 && arrays[i][bytes - 1] == 0);
        memset(arrays[i], (int)i + 1, bytes);
    }
    for (size_t i = 0; i < ARRAYS; i++)
        assert_true(arrays[i][0] == i + 1 && arrays[i][(size_t)1 << i] == i + 1);
    assert_false(arena.failed);
    assert_null(tw_arena_array(&arena, SIZE_MAX / 2 + 2, 2));
    assert_true(arena.failed);
    tw_arena_free(&arena);
}

static size_t cpus_of(const char *membership, const char *const files[][2], size_t count) {
    char root[] = "/tmp/twite-cgroup-XXXXXX";
    char path[256];
    static const char *const folders[] = {"a", "a/b", "cpu,cpuacct", "cpu,cpuacct/a"};
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < TW_COUNT(folders); i++) {
        snprintf(path, sizeof path, "%s/%s", root, folders[i]);
        assert_int_equal(mkdir(path, 0700), 0);
    }
    for (size_t i = 0; i <= count; i++) {
        snprintf(path, sizeof path, "%s/%s", root, i < count ? files[i][0] : "membership");
        FILE *file = fopen(path, "we");
        assert_non_null(file);
        fputs(i < count ? files[i][1] : membership, file);
        fclose(file);
    }
    size_t cpus = tw_cgroup_cpus(path, root);
    remove(path);
    for (size_t i = count + TW_COUNT(folders); i-- > 0;) {
        snprintf(path, sizeof path, "%s/%s", root,
                 i < TW_COUNT(folders) ? folders[i] : files[i - TW_COUNT(folders)][0]);
        remove(path);
    }
    assert_int_equal(remove(root), 0);
    return cpus;
}

TEST(the_tightest_cgroup_quota_counts) {
    static const char *const nested[][2] = {{"a/b/cpu.max", "max 100000\n"},
                                            {"a/cpu.max", "250000 100000\n"},
                                            {"cpu.max", "800000 100000\n"}};
    assert_int_equal(cpus_of("0::/a/b\n", nested, 3), 3);
    assert_int_equal(cpus_of("0::/\n", nested, 3), 8);
    assert_true(cpus_of("0::/a/b\n", nested, 1) == SIZE_MAX);
    static const char *const version_1[][2] = {{"cpu,cpuacct/a/cpu.cfs_quota_us", "50000\n"},
                                               {"cpu,cpuacct/a/cpu.cfs_period_us", "100000\n"},
                                               {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                                               {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}};
    assert_int_equal(cpus_of("5:memory:/b\n4:cpu,cpuacct:/a\n", version_1, 4), 1);
    assert_true(cpus_of("4:cpu,cpuacct:/\n", version_1, 4) == SIZE_MAX);
}

TEST(the_affinity_mask_counts) {
    cpu_set_t original;
    cpu_set_t one;
    assert_int_equal(sched_getaffinity(0, sizeof original, &original), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(tw_cpus_allowed(), 1);
    sched_setaffinity(0, sizeof original, &original);
}

enum { WORKERS = 4 };

typedef struct meeting {
    pthread_barrier_t barrier;
    atomic_uint workers_seen, taking_interrupts, taking_faults;
} meeting;

static void meet(void *argument, size_t worker) {
    meeting *place = argument;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    place->workers_seen |= 1U << worker;
    place->taking_interrupts += !sigismember(&blocked, SIGINT);
    place->taking_faults += !sigismember(&blocked, SIGBUS);
    pthread_barrier_wait(&place->barrier);
}

/* Returns only if every worker has a thread of its own. */
static bool all_meet(tw_pool *pool) {
    meeting place = {.workers_seen = 0};
    tw_task tasks[WORKERS];
    pthread_barrier_init(&place.barrier, NULL, WORKERS);
    for (size_t i = 0; i < WORKERS; i++) {
        tasks[i] = (tw_task){.run = meet, .argument = &place};
        tw_pool_submit(pool, &tasks[i]);
    }
    for (size_t i = 0; i < WORKERS; i++)
        tw_pool_wait(pool, &tasks[i]);
    pthread_barrier_destroy(&place.barrier);
    return place.workers_seen == (1U << WORKERS) - 1 && place.taking_interrupts == 1 &&
           place.taking_faults == WORKERS;
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

TEST(all_workers_run_at_once_then_sleep) {
    tw_pool *pool = NULL;
    assert_ok(tw_pool_create(WORKERS, &pool));
    assert_true(all_meet(pool));

    /* Workers that spun would use all of the pause, or more. */
    double before = cpu_seconds();
    nanosleep(&(struct timespec){0, 200000000}, NULL);
    assert_true(cpu_seconds() - before < 0.1);
    tw_pool_destroy(pool);
}

static void count_slowly(void *count, size_t worker) {
    (void)worker;
    ++*(atomic_int *)count;
    usleep(50000);
    ++*(atomic_int *)count;
}

TEST(a_fork_waits_for_tasks_and_the_child_gets_threads) {
    tw_pool *pool = NULL;
    atomic_int count = 0;
    tw_task task = {.run = count_slowly, .argument = &count};
    assert_ok(tw_pool_create(WORKERS, &pool));
    tw_pool_submit(pool, &task);
    while (count == 0)
        sched_yield();
    pid_t child = fork();
    bool right = child >= 0 && count == 2 && tw_pool_is_done(pool, &task);
    if (child == 0) {
        alarm(60);
        _exit(!right || (THREADS_AFTER_FORK && !all_meet(pool)));
    }
    int status = 1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(right && status == 0 && all_meet(pool));
    tw_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_has_its_own_message),
        cmocka_unit_test(twite_isa_caps_the_choice),
        cmocka_unit_test(arrays_are_aligned_zeroed_and_apart),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
        cmocka_unit_test(the_affinity_mask_counts),
        cmocka_unit_test(all_workers_run_at_once_then_sleep),
        cmocka_unit_test(a_fork_waits_for_tasks_and_the_child_gets_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
