/* Which cells are too wide, and along which axis? The answer only guides refinement. */
#ifndef SMALTO_ABSTRACTION_PARTITION_BLAME_H
#define SMALTO_ABSTRACTION_PARTITION_BLAME_H

#include "abstraction/partition/partition.h"

/* For each state of a solved game, its share in the gap that the aim cares about: one number for
 * each axis, then one for the slices of its noise. They are whole, so their sums are the same in
 * any order. */
typedef struct {
    uint64_t *shares; /* From calloc. */
    size_t size;      /* Numbers for each state. */
} blame;

/* The stage is STAGE_SOLVED. ROUND_STALLED if the aim leaves no gap. Unless the answer is
 * ROUND_DONE there is nothing to free. */
round_end partition_blame(blame *found, partition *self, const round_budget *budget);

/* One thread's means of following paths; see path.c. */
typedef struct tracer tracer;

/* NULL if memory ran out. */
tracer *tracer_new(const partition *self, planner *tester, blame *found);
void tracer_free(tracer *self);

/* Follows one path from a start, and shares one unit of blame among its cells. Unless `action` is
 * NO_ACTION, the path begins with that free action, in any leaf that has it. Returns the work. */
uint64_t tracer_follow(tracer *self, node_id start, uint32_t action, uint64_t seed);

#endif
