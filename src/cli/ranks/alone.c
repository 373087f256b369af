/* The build without MPI. */
#include "cli/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"

bool ranks_join(smalto_transport **transport)
{
    /* Copies that a launcher starts would each do all the work, and write over each other. */
    static const char *const launchers[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *rank = getenv(launchers[i]);
        if (rank != NULL && strcmp(rank, "1") == 0) {
            fputs(
                "smalto: this build has no MPI, so each rank works alone; build with make MPI=1\n",
                stderr);
        }
    }
    *transport = NULL;
    return false;
}

void ranks_leave(void)
{
}
