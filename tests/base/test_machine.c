/* The limits of control groups, read from a mock of /proc and /sys. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/machine.h"
#include "support/test.h"

/* `files` has a path and its text, again and again, and then NULL. */
static machine_limits limits_of(const char *const *files)
{
    for (; *files != NULL; files += 2) {
        for (const char *slash = strchr(*files, '/'); slash != NULL;
             slash = strchr(slash + 1, '/')) {
            char folder[256];
            snprintf(folder, sizeof folder, "%.*s", (int)(slash - *files), *files);
            mkdir(test_path(folder), 0700);
        }
        test_write(files[0], files[1]);
    }
    return machine_container(test_path("."));
}

#define CHECK_LIMITS(memory, cores, ...)                                                           \
    do {                                                                                           \
        const machine_limits found = limits_of((const char *const[]){__VA_ARGS__, NULL});          \
        CHECK(found.bytes == (memory) && found.processors == (cores), "%zu bytes, %zu processors", \
              found.bytes, found.processors);                                                      \
    } while (0)

TEST(machine, the_least_limit_of_nested_groups_counts)
{
    CHECK_LIMITS(SIZE_MAX, SIZE_MAX, "elsewhere", "");
    CHECK_LIMITS(SIZE_MAX, SIZE_MAX, "proc/self/cgroup", "0::/a/b\n",
                 "sys/fs/cgroup/a/b/memory.max", "max\n", "sys/fs/cgroup/a/b/memory.high", "max\n",
                 "sys/fs/cgroup/a/b/cpu.max", "max 100000\n", "sys/fs/cgroup/a/c/memory.max",
                 "1000\n");
    CHECK_LIMITS(9000, 3, "sys/fs/cgroup/a/b/memory.max", "9000\n", "sys/fs/cgroup/a/b/cpu.max",
                 "250000 100000\n");
    CHECK_LIMITS(5000, 2, "sys/fs/cgroup/a/memory.high", "5000\n", "sys/fs/cgroup/a/cpu.max",
                 "100000 50000\n");
    CHECK_LIMITS(4000, 1, "sys/fs/cgroup/memory.high", "4000\n", "sys/fs/cgroup/cpu.max",
                 "1000 100000\n");
}

TEST(machine, the_older_groups_have_a_tree_for_each_controller)
{
    CHECK_LIMITS(
        SIZE_MAX, SIZE_MAX, "proc/self/cgroup",
        "7:cpuset:/\n5:cpuacct,cpu:/job/step\n4:memory:/job\n1:name=systemd:/other\nbroken\n",
        "sys/fs/cgroup/cpu/job/step/cpu.cfs_quota_us", "-1\n",
        "sys/fs/cgroup/cpu/job/step/cpu.cfs_period_us", "100000\n",
        "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    CHECK_LIMITS(7000, 4, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "400000\n",
                 "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n",
                 "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
    /* Docker shows a container its own group at the top, under the host's name for it. */
    CHECK_LIMITS(3000, 2, "proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n",
                 "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n",
                 "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n",
                 "sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
}
