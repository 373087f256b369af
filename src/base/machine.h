/* What the machine, its `ulimit` and a container let this process use. */
#ifndef SMALTO_BASE_MACHINE_H
#define SMALTO_BASE_MACHINE_H

#include <stddef.h>

/* SIZE_MAX stands for no limit. */
typedef struct {
    size_t bytes, processors;
} machine_limits;

/* The least limits of the process's Linux control groups and of those above them, in version 1 or
 * 2. A quota of processor time is rounded up to whole processors. `root` goes before every path,
 * and is "" outside tests. */
machine_limits machine_container(const char *root);

size_t machine_memory(void);
/* Gives the system the pages of freed memory, which would otherwise stay resident. */
void machine_release_memory(void);

/* One for each processor that can be kept busy; at least 1. OMP_NUM_THREADS overrules a quota. */
size_t machine_threads(void);

#endif
