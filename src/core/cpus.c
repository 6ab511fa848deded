#include "core/cpus.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/integer.h"

enum { PATH_BYTES = 4096 };

/* Reads up to two numbers. One that is absent, or a word such as "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_BYTES + 32];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static size_t quota_of_folder(const char *folder) {
    long long quota_and_period[2];
    read_numbers(folder, "cpu.max", quota_and_period);
    if (quota_and_period[0] <= 0) {
        /* Version 1 of cgroups has a file for each. */
        long long period[2];
        read_numbers(folder, "cpu.cfs_quota_us", quota_and_period);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota_and_period[1] = period[0];
    }
    if (quota_and_period[0] <= 0 || quota_and_period[1] <= 0)
        return SIZE_MAX;
    return tw_divide_up((size_t)quota_and_period[0], (size_t)quota_and_period[1]);
}

static size_t quota_of_group(const char *mount, const char *controllers, const char *group) {
    char folder[PATH_BYTES];
    int length = snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
    if (length < 0 || length >= PATH_BYTES)
        return SIZE_MAX;
    size_t cpus = SIZE_MAX;
    for (char *end = folder + length; end > folder + strlen(mount); end = strrchr(folder, '/')) {
        *end = '\0';
        cpus = tw_min(cpus, quota_of_folder(folder));
    }
    return cpus;
}

size_t tw_cgroup_cpus(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t cpus = SIZE_MAX;
    char line[PATH_BYTES];
    while (fgets(line, sizeof line, file)) {
        /* A line is ID:CONTROLLERS:GROUP. Version 2 names no controllers. */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "cpu"))
            cpus = tw_min(cpus, quota_of_group(mount, controllers, group));
    }
    fclose(file);
    return cpus;
}

static size_t affinity_cpus(void) {
#if defined(CPU_COUNT_S)
    cpu_set_t masks[8]; /* 8192 CPUs, the most that Linux is built for. */
    if (sched_getaffinity(0, sizeof masks, masks) == 0)
        return (size_t)CPU_COUNT_S(sizeof masks, masks);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t tw_cpus_allowed(void) {
    return tw_min(affinity_cpus(), tw_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup"));
}
