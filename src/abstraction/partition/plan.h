/* One step from one cell, kept in a form that outlasts changes to the other cells. */
#ifndef SMALTO_ABSTRACTION_PARTITION_PLAN_H
#define SMALTO_ABSTRACTION_PARTITION_PLAN_H

#include "abstraction/partition/glide.h"
#include "abstraction/partition/slope.h"
#include "system/step.h"

/* A fork of the stepper. Node i of a plan becomes node i of the cell's row in a game. */
typedef struct {
    uint8_t kind; /* A fork_kind. FORK_CASES without branches is taken by no run. */
    bool sliced : 1, reads_set : 1;
    bool glides : 1; /* A glide follows the sides of its landing. */
    uint16_t count;
    uint32_t first; /* Its first branch; for FORK_LANDED, a tree node that covers the landing. */
    uint32_t data;  /* Where its probabilities, or the sides of its landing, start. */
    uint32_t label; /* The branch's label, but under FORK_FAULTS the identity of its rate. */
    uint16_t guard; /* The slope of the guard that cuts most off this branch. */
    uint16_t slope; /* Of its driver; for FORK_LANDED, the first of one for each axis. */
} plan_node;

/* One allocation: the nodes, the intervals, then the slopes. */
typedef struct plan {
    uint32_t node_count, bytes;
    uint32_t intervals, slopes; /* Offsets in bytes. */
    uint32_t pieces;            /* About how many its glides have. */
    bool sliced;
    bool fresh; /* Its landings are not yet part of their modes' reach. */
    plan_node nodes[];
} plan;

static inline const interval *plan_intervals(const plan *step, const plan_node *node)
{
    return (const interval *)(const void *)((const char *)step + step->intervals) + node->data;
}

static inline const glide *plan_glide(const plan *step, const tree *space, const plan_node *node)
{
    return (const glide *)(const void *)(plan_intervals(step, node) + space->axes);
}

/* NULL for NO_SLOPE. */
static inline const float *plan_slope(const plan *step, const tree *space, uint16_t slope)
{
    const float *slopes = (const float *)(const void *)((const char *)step + step->slopes);
    return slope == NO_SLOPE ? NULL : slopes + slope * slope_size(space);
}

/* One thread's means of stepping the cells of one tree. */
typedef struct planner planner;

/* With `rates_vary`, the plans hold for any rates of the faults. NULL if memory ran out. */
planner *planner_new(tree *space, const step_options *options, bool rates_vary);
void planner_free(planner *self);

/* Frees what large plans have left behind. Between two calls of the functions below, the planner
 * does so itself if the quota in its options asks. */
void planner_release(planner *self);

/* Returns and resets the work done, in nominal nanoseconds. */
uint64_t planner_take_work(planner *self);

/* That work, without resetting it. */
uint64_t planner_work(const planner *self);

/* Fills in a bounded leaf's MAY bits and its `over`. It touches no other leaf. */
void planner_test(planner *self, node_id leaf);

/* The slope of a condition that cuts the leaf on arrival or at the horizon, valid until the next
 * call; NULL if there is none. `choice` picks among several. */
const float *planner_edge(planner *self, node_id leaf, bool at_horizon, uint64_t choice);

typedef enum {
    PLAN_MADE,
    PLAN_NEEDS_MODE, /* Runs land in a mode that may not be added. */
    PLAN_NO_MEMORY
} plan_outcome;

typedef struct {
    size_t modes;       /* Modes are added while there are fewer than this. */
    uint64_t work;      /* The branches that are left after this much work count as unknown. */
    uint64_t most_work; /* So does a branch that is under way after this much. */
    size_t bytes;       /* A larger plan is made with less detail, or else cut short. */
} plan_limits;

/* Gives a bounded leaf its plan. Unless it adds modes, it touches no other leaf. */
plan_outcome planner_step(planner *self, node_id leaf, plan_limits limits);

#endif
