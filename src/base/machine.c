#include "base/machine.h"

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/count.h"

enum {
    PATH_SIZE = 4096,
    STACK_BYTES = 8 << 20
};

/* Reads the file's first two numbers. One that is missing, "max" or negative is 0. */
static void read_numbers(uint64_t numbers[2], const char *folder, const char *name)
{
    char text[PATH_SIZE + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "r");
    char *at = file != NULL ? fgets(text, sizeof text, file) : NULL;
    for (size_t i = 0; i < 2; i++) {
        const long long number = at != NULL ? strtoll(at, &at, 10) : 0;
        numbers[i] = number > 0 ? (uint64_t)number : 0;
    }
    if (file != NULL) {
        fclose(file);
    }
}

/* A folder has the files of one version only. */
static void read_group(machine_limits *limits, const char *folder)
{
    static const char *const memory[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    uint64_t numbers[2];
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) {
        read_numbers(numbers, folder, memory[i]);
        limits->bytes = numbers[0] > 0 ? smaller(limits->bytes, numbers[0]) : limits->bytes;
    }
    read_numbers(numbers, folder, "cpu.max");
    if (numbers[0] == 0) {
        uint64_t period[2];
        read_numbers(numbers, folder, "cpu.cfs_quota_us");
        read_numbers(period, folder, "cpu.cfs_period_us");
        numbers[1] = period[0];
    }
    if (numbers[0] > 0 && numbers[1] > 0) {
        limits->processors = smaller(limits->processors, (numbers[0] - 1) / numbers[1] + 1);
    }
}

/* A line is "ID:CONTROLLERS:GROUP". Version 2 has no controllers; each tree of version 1 has a
 * folder named after its own. A container may see only its own group, at the top of the tree. */
static void read_line(machine_limits *limits, const char *root, char *line)
{
    char *controllers = strchr(line, ':');
    char *group = controllers != NULL ? strchr(++controllers, ':') : NULL;
    if (group == NULL) {
        return;
    }
    *group++ = '\0';
    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        /* A tree of several controllers is also linked from each one's name. */
        for (const char *name = controllers; name != NULL; name = strchr(name, ',')) {
            name += *name == ',';
            char folder[PATH_SIZE];
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%.*s%s", root,
                     (int)strcspn(name, ","), name, group);
            read_group(limits, folder);
        }
    }
}

static bool sets_limits(const char *line)
{
    return strncmp(line, "0::", 3) == 0 || strstr(line, "memory") != NULL ||
           strstr(line, "cpu") != NULL;
}

machine_limits machine_container(const char *root)
{
    machine_limits limits = {SIZE_MAX, SIZE_MAX};
    char line[PATH_SIZE];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "r");
    if (groups == NULL) {
        return limits;
    }
    while (fgets(line, sizeof line, groups) != NULL) {
        if (sets_limits(line)) {
            read_line(&limits, root, line);
        }
    }
    fclose(groups);
    return limits;
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    const bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? (size_t)limit.rlim_cur : SIZE_MAX;
}

static size_t process_limit(void)
{
    return smaller(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
}

size_t machine_memory(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    const size_t fitted = pages > 0 ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : 8ULL << 30;
    return smaller(smaller(fitted, process_limit()), machine_container("").bytes);
}

void machine_release_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

size_t machine_threads(void)
{
    /* Stacks count against `ulimit -v`, and OpenMP ends the process if it cannot have one. */
    const size_t affordable = 1 + process_limit() / 4 / STACK_BYTES;
    const size_t busy =
        getenv("OMP_NUM_THREADS") == NULL ? machine_container("").processors : SIZE_MAX;
    return smaller(smaller((size_t)omp_get_max_threads(), affordable), busy);
}
