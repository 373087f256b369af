/* The partition with the controller's action left free, as code outside this folder may use it: a
 * const view of the cells, and bounds on the risk of each action if the best controller follows.
 * It is refined, read and destroyed through partition_method. The model has a finite horizon and
 * at most SHIELD_MAX_ACTIONS actions. */
#ifndef SMALTO_ABSTRACTION_PARTITION_FREE_ACTION_H
#define SMALTO_ABSTRACTION_PARTITION_FREE_ACTION_H

#include "abstraction/method.h"

typedef struct partition partition;

/* An action in the cell of a state of the game, whose bounds are wanted tighter. */
typedef struct {
    uint32_t state, action;
} action_query;

typedef struct {
    const action_query *items; /* They last until the next call. */
    size_t count;
    double weight; /* Of all of them together, beside 1 for the aim. */
    uint64_t work; /* What listing them took. */
} action_queries;

/* The partition's own bounds need only the best action, so it refines the others only if asked.
 * It calls this before each refinement, with its game solved and the queries zeroed. */
typedef void query_source(action_queries *queries, void *context, const partition *self);

/* As partition_method.create, which passes NULL for `ask`: otherwise the action is free. */
smalto_status partition_create(partition **created, const model *loop,
                               const analysis_options *options, query_source *ask, void *context,
                               smalto_error *error);

/* Counts the caller's work as the partition's. */
void partition_charge(partition *self, uint64_t work);

/* The cells are the leaves of k-d trees. Those of the latest game have *states*, numbered from 1
 * with gaps; a tree may have been cut further since. */
typedef struct {
    uint32_t low;   /* Its low child, which the high one follows; 0 in a leaf. */
    uint32_t state; /* If it is a cell of the game; otherwise 0. */
    size_t step;    /* In a timed model, the only one at which runs are here. */
    bool start;     /* It is part of the initial box. */
    bool ended;     /* No run is alive in this leaf. */
} partition_node;

size_t partition_tree_count(const partition *self);
uint32_t partition_root(const partition *self, size_t tree);
partition_node partition_node_at(const partition *self, uint32_t node);

/* Above every state; 0 until there is a game. */
size_t partition_state_count(const partition *self);
/* The node that has this state; 0 in a gap. */
uint32_t partition_cell_of(const partition *self, size_t state);
/* For each cell that partition_method.cells visits, the state that covers it, or 0. */
void partition_start_states(uint32_t *states, const partition *self);

/* Writes a node's variable_count sides. */
void partition_box(interval *box, const partition *self, uint32_t node);
/* The hull of a tree's bounded cells gives its variables a scale. In those units: a node's volume,
 * and the widest real side of a box within the node, or NULL if it is a point. */
double partition_volume(const partition *self, uint32_t node);
interval *partition_widest_side(interval *box, const partition *self, uint32_t node);

/* For a query_source: roughly the risk of each action in the cell of a point, at the first step
 * that gets there. Returns its state, or 0 and no values if no action is chosen there. */
uint32_t partition_estimate_actions(interval *values, uint64_t *work, const partition *self,
                                    const interval *point, size_t step);

/* Steps that share one set of values. Far from the horizon they change slowly, so one stands for
 * many. */
typedef struct {
    size_t first, last;
    bool exact; /* The values are proved for step `first`, and not merely near. */
} step_window;

typedef struct {
    /* `values` bound the risk of each action. Threads call this for different states at once. */
    void (*state)(void *context, uint32_t state, const interval *values, step_window steps);
    /* After all the states that a run can be in by then. False if memory ran out. May be NULL. */
    bool (*window)(void *context, step_window steps);
    void *context;
} values_visitor;

/* Solves the game again, from the horizon back to step 0. There must be one. Once the stop token
 * expires or that has taken `work`, the values so far stand for all earlier steps. False if memory
 * ran out. */
bool partition_visit_actions(partition *self, const values_visitor *visit, uint64_t work,
                             const stop_token *stop);

#endif
