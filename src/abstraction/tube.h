/* Where runs can be after each step: the reachable sets, for drawing. */
#ifndef SMALTO_ABSTRACTION_TUBE_H
#define SMALTO_ABSTRACTION_TUBE_H

#include <stdint.h>

#include "abstraction/cells.h"
#include "base/watch.h"

typedef struct {
    /* boxes[step * sides + i] holds variable i of every run that has not ended after `step` steps,
     * for each step below `steps`. Where no such run is left, lo > hi. */
    size_t sides, steps;
    interval *boxes;
    /* For each step: at least the probability, from any start, of the runs that its box leaves out
     * because they were not followed. It is 0 where the box holds them all. */
    double *omitted;
} tube;

/* Unrolls the map's cells, or fewer and larger ones if they are many, within about `work` nominal
 * nanoseconds and `bytes` of scratch memory. `limit` may be NULL. Free the result with tube_free.
 */
smalto_status tube_compute(tube *sets, const model *loop, const cell_map *map, uint64_t work,
                           size_t bytes, const watch *limit, smalto_error *error);
void tube_free(tube *sets);

#endif
