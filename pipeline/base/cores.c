#include "pipeline/base/cores.h"

#include "pipeline/base/portable.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads the one or two numbers of a group's file. A word, as `max`, reads as 0. */
static void read_numbers(const char *group, const char *name, long long *first, long long *second) {
    char path[PATH_MAX + 32];
    char line[64];
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *rest = fgets(line, sizeof line, file);
    if (rest)
        *first = strtoll(line, &rest, 10);
    if (rest && second)
        *second = strtoll(rest, NULL, 10);
    fclose(file);
}

/* A group may run for `quota` in each `period`. Version 2 keeps both in one file. */
static int group_quota(const char *group) {
    long long quota = 0;
    long long period = 0;
    read_numbers(group, "cpu.max", &quota, &period);
    read_numbers(group, "cpu.cfs_quota_us", &quota, NULL);
    read_numbers(group, "cpu.cfs_period_us", &period, NULL);
    return quota > 0 && period > 0 ? (int)MIN((quota - 1) / period + 1, INT_MAX) : INT_MAX;
}

/* Every ancestor binds too. In a container the mount may be the group itself, which the climb also finds. */
static int tightest_quota(const char *mount, const char *hierarchy, const char *path) {
    char group[PATH_MAX];
    snprintf(group, sizeof group, "%s%s%s/", mount, hierarchy, path);
    const char *root_end = group + strlen(mount) + strlen(hierarchy);
    int tightest = INT_MAX;
    for (char *slash; (slash = strrchr(group, '/')) && slash >= root_end;) {
        *slash = '\0';
        int quota = group_quota(group);
        tightest = MIN(tightest, quota);
    }
    return tightest;
}

int cgroup_core_quota(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    int tightest = INT_MAX;
    /* A line is NUMBER:CONTROLLERS:PATH, with no controllers in version 2. */
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        path[strcspn(path, "\n")] = '\0';
        const char *hierarchy = *controllers ? NULL : "";
        while (controllers)
            if (strcmp(strsep(&controllers, ","), "cpu") == 0)
                hierarchy = "/cpu";
        int quota = hierarchy ? tightest_quota(mount, hierarchy, path) : INT_MAX;
        tightest = MIN(tightest, quota);
    }
    if (file)
        fclose(file);
    return tightest;
}

static int own_quota;

static void find_own_quota(void) {
    own_quota = cgroup_core_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

int usable_core_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_quota);
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)CLAMP(count, 1, own_quota);
}
