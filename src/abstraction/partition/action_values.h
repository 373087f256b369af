/* The value of each action in each cell of a partition with `free_action`, step by step. */
#ifndef SMALTO_ABSTRACTION_PARTITION_ACTION_VALUES_H
#define SMALTO_ABSTRACTION_PARTITION_ACTION_VALUES_H

#include "abstraction/partition/partition.h"

/* What an override must gain in one step, however small the risk is. */
static inline double override_margin(const model *loop)
{
    return 0.25 * loop->threshold.lo / (double)(loop->horizon + 1);
}

/* By how much an override must lower the upper bound of an action with this value. */
static inline double override_gain(double margin, interval value)
{
    return greater(margin, 0.02 * value.hi);
}

/* Steps that share one set of values. Far from the horizon they change slowly, so one stands for
 * many. */
typedef struct {
    size_t first, last;
    bool exact; /* The values are proved for step `first`, and not merely near. */
} step_window;

typedef struct {
    /* `values` bound the risk of each action, if the best controller follows it. Threads call this
     * for different states at once. */
    void (*state)(void *context, uint32_t state, const interval *values, step_window steps);
    /* After all the states that a run can be in by then. False if memory ran out. May be NULL. */
    bool (*window)(void *context, step_window steps);
    void *context;
} values_visitor;

/* Goes from the horizon back to step 0. The partition has a game, and its own solver is dropped.
 * Once the stop token expires or the solver has done `work`, the values so far stand for all
 * earlier steps. False if memory ran out. */
bool action_values_visit(partition *best, const values_visitor *visit, uint64_t work,
                         const stop_token *stop);

#endif
