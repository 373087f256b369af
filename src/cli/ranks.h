/* The processes that the program runs as: MPI's ranks in a build with MPI=1, and otherwise one. */
#ifndef SMALTO_CLI_RANKS_H
#define SMALTO_CLI_RANKS_H

#include "base/worker_pool.h"

typedef struct {
    worker_pool pool; /* It has no workers if this process is alone. */
    bool is_worker;   /* False for rank 0, which reads the options and writes the results. */
} ranks;

ranks ranks_join(void);

/* Waits until all that was sent has gone. */
void ranks_leave(const ranks *world);

#endif
