/* The partition method's state, for the files that build on it. docs/partition.md has the method.
 *
 * A pass refines the tree where the last pass laid the blame, links the cells into a game, solves
 * that, and publishes the starts' bounds. Nothing in it depends on the number of threads. */
#ifndef SMALTO_ABSTRACTION_PARTITION_PARTITION_H
#define SMALTO_ABSTRACTION_PARTITION_PARTITION_H

#include "abstraction/method.h"
#include "abstraction/partition/draft.h"
#include "markov/game_solve.h"

typedef struct {
    _Alignas(128) planner *planner;
    drafter drafter;
} partition_worker;

typedef struct linker linker;
typedef struct doubts doubts;

typedef enum {
    STAGE_SEED,  /* The tree has no nodes, and the initial box is one cell. */
    STAGE_LINK,  /* The tree has changed since the game was made. */
    STAGE_SOLVE, /* The game is new. The solver may be under way. */
    STAGE_SOLVED /* The tree, the game, the solver and the bounds agree. */
} partition_stage;

/* What the latest pass took, from which the next is predicted. A cell has `cell_units` units. */
typedef struct {
    double units;     /* In the game. */
    double step_work; /* For each unit that was stepped. */
    uint64_t link_work, solve_work, blame_work;
    double path_work; /* For each path of the blame. */
    size_t link_bytes, peak_bytes;
    size_t forever_bytes; /* What the unbounded solver took. */
    /* The growth that it was meant to have, as a share, and how many times that its peak grew. */
    double meant_growth, surprise;
    /* The most that one leaf has lately taken to step and draft. */
    uint64_t leaf_work, leaf_bytes;
    /* The aim's measure and the units before the pass. */
    double last_distance, last_units;
} pass_costs;

/* Of a pass that steps as much as the game holds. */
static inline double pass_work(const pass_costs *costs)
{
    return (double)(costs->link_work + costs->solve_work) + costs->units * costs->step_work;
}

typedef struct {
    const model *loop;
    const analysis_options *options;
    step_options stepping;
    quota room;                /* The planners' scratch memory. */
    partition_worker *workers; /* One for each thread. A rebind leaves them no planners. */
    partition_stage stage;
    linker *link; /* Not NULL while a link is paused. */
    tree space;
    game rules;       /* No states until the first link. */
    node_id *node_of; /* Each state's node. */
    game_solver solver;
    doubts *doubted; /* Further places to refine; borrowed, and may be NULL. */

    cell_tally tally;
    interval *box; /* Room for variable_count sides. */
    uint64_t work, passes;
    unsigned stalls; /* Passes in a row that found nothing to refine. */
    size_t plan_bytes, sketch_bytes;
    size_t last_bytes; /* The latest round's budget. */
    unsigned notes;
    bool unexplored; /* The last link had no budget to step all the cells that it reached. */
    pass_costs costs;
} partition;

/* As partition_method.create. With `free_action`, the controller is replaced by the best one. */
smalto_status partition_create(partition **created, const model *loop,
                               const analysis_options *options, bool free_action,
                               smalto_error *error);

static inline double cell_units(const tree_cell *cell)
{
    return 2.0 + (cell->plan != NULL ? cell->plan->node_count + cell->plan->pieces : 1.0);
}

/* A pass is planned to fit the budget's memory. One that turns out to need more than this, which
 * is what the caller keeps back for estimates that miss, is given up. */
static inline size_t partition_most_bytes(const round_budget *budget)
{
    return budget->bytes + (budget->bytes < SIZE_MAX / 2 ? budget->bytes / 16 : 0);
}

/* The steps that a run may take. */
static inline size_t partition_horizon(const partition *self)
{
    return self->loop->endless ? SIZE_MAX : self->loop->horizon;
}

/* The end that stands for a cell's runs if no step is left. */
static inline uint8_t cell_end(const tree_cell *cell)
{
    return (cell->at_horizon & MAY_FAIL) == 0 ? GAME_SAFE
           : cell->at_horizon == MAY_FAIL     ? GAME_FAILED
                                              : GAME_UNKNOWN;
}

#endif
