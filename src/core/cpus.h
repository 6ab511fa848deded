/* How many CPUs the process may use. */
#ifndef TW_CORE_CPUS_H
#define TW_CORE_CPUS_H

#include <stddef.h>

/* The lesser of what the affinity mask and the cgroup allow; at least 1. */
size_t tw_cpus_allowed(void);

/* The tightest CPU quota, rounded up, of the process's cgroup and its ancestors; SIZE_MAX where
 * there is none. `membership` is /proc/self/cgroup and `mount` is /sys/fs/cgroup, but in tests. */
size_t tw_cgroup_cpus(const char *membership, const char *mount);

#endif
