/* The processes that the program runs as: MPI's ranks in a build with MPI=1, and otherwise one. */
#ifndef SMALTO_CLI_RANKS_H
#define SMALTO_CLI_RANKS_H

#include "smalto/transport.h"

/* Gives the way to the other ranks, which is NULL without MPI and lasts until ranks_leave. Returns
 * false for rank 0, which reads the options and writes the results, and true for a worker. */
bool ranks_join(smalto_transport **transport);

/* Waits until all that was sent has gone. */
void ranks_leave(void);

#endif
