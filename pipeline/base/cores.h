/* How many threads are worth starting. */
#pragma once

/* The cores that this process may run on, or fewer if its control groups grant it less time than that. */
int usable_core_count(void);
/* The tightest CPU quota over a process, in cores, rounded up; INT_MAX without one. `membership` is its
 * /proc/PID/cgroup, and `mount` is where the groups are mounted. */
int cgroup_core_quota(const char *membership, const char *mount);
