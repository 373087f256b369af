/* The defaults of a verification, some of which depend on the machine. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/verify.h"
#include "base/count.h"

/* About ten seconds on two threads. */
static const double DEFAULT_WORK = 20;
static const size_t STACK_BYTES = (size_t)8 << 20;

const char *verify_method_name(method_choice use)
{
    static const char *const names[] = {"auto", "partition", "unroll"};
    return names[use];
}

const char *verify_aim_name(aim target)
{
    static const char *const names[] = {"map", "gap", "worst", "verdict"};
    return names[target];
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

int verify_default_threads(void)
{
    /* Stacks count against `ulimit -v`, and OpenMP ends the process if it cannot have one. */
    const size_t affordable = 1 + process_limit() / 4 / STACK_BYTES;
    return (int)smaller(smaller((size_t)omp_get_max_threads(), affordable), VERIFY_MOST_THREADS);
}

/* The least number in the file `name` of the control group's folder and of those above it. */
static size_t group_limit(const char *root, char *group, const char *name)
{
    size_t least = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        char text[1024];
        snprintf(text, sizeof text, "%s%s/%s", root, group, name);
        FILE *file = fopen(text, "r");
        if (file != NULL) {
            const size_t limit =
                fgets(text, sizeof text, file) != NULL ? strtoull(text, NULL, 10) : 0;
            least = limit > 0 ? smaller(least, limit) : least;
            fclose(file);
        }
    }
    return least;
}

/* Containers and batch jobs on Linux are killed at this limit, however large the machine is. */
static size_t container_limit(void)
{
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (groups == NULL) {
        return SIZE_MAX;
    }
    size_t least = SIZE_MAX;
    char line[512];
    while (fgets(line, sizeof line, groups) != NULL) {
        char *older = strstr(line, ":memory:");
        if (older != NULL) {
            least = smaller(least, group_limit("/sys/fs/cgroup/memory", older + strlen(":memory:"),
                                               "memory.limit_in_bytes"));
        } else if (strncmp(line, "0::", 3) == 0) {
            least = smaller(least, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
        }
    }
    fclose(groups);
    return least;
}

static size_t default_bytes(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    const size_t machine = pages > 0 ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : 8ULL << 30;
    const size_t half = smaller(smaller(machine, process_limit()), container_limit()) / 2;
    return half > VERIFY_LEAST_BYTES ? half : VERIFY_LEAST_BYTES;
}

verify_options verify_resolve(const verify_options *options)
{
    static const double precisions[] = {
        [AIM_MAP] = 1e-3, [AIM_GAP] = 1e-3, [AIM_WORST] = 1e-4, [AIM_VERDICT] = 0};
    verify_options resolved = *options;
    if (!resolved.has_precision) {
        resolved.has_precision = true;
        resolved.precision = precisions[resolved.target];
    }
    if (resolved.work == 0 && resolved.seconds == 0 && resolved.cells == 0) {
        resolved.work = DEFAULT_WORK;
    }
    if (resolved.bytes == 0) {
        resolved.bytes = default_bytes();
    }
    if (resolved.threads == 0) {
        resolved.threads = verify_default_threads();
    }
    return resolved;
}
