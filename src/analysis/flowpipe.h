/* Where runs can be after each step: the reachable sets, for drawing. */
#ifndef SMALTO_ANALYSIS_FLOWPIPE_H
#define SMALTO_ANALYSIS_FLOWPIPE_H

#include <stdint.h>

#include "abstraction/cells.h"
#include "base/stop_token.h"

typedef struct {
    /* boxes[step * sides + i] holds variable i of every run that has not ended after `step` steps,
     * for each step below `steps`. Where no such run is left, lo > hi. */
    size_t sides, steps;
    interval *boxes;
    /* For each step: at least the probability, from any start, of the runs that its box leaves out
     * because they were not followed. It is 0 where the box holds them all. */
    double *omitted;
} flowpipe;

/* Unrolls the map's cells, or fewer and larger ones if they are many, within about `work` nominal
 * nanoseconds and `bytes` of scratch memory. `stop` may be NULL. Free the result with
 * flowpipe_free.
 */
smalto_status flowpipe_compute(flowpipe *sets, const model *loop, const cell_map *map,
                               uint64_t work, size_t bytes, const stop_token *stop,
                               smalto_error *error);
void flowpipe_free(flowpipe *sets);

#endif
