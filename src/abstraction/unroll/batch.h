/* The unrolling method's state, and working on many of its cells at once. */
#ifndef SMALTO_ABSTRACTION_UNROLL_BATCH_H
#define SMALTO_ABSTRACTION_UNROLL_BATCH_H

#include "abstraction/unroll/improve.h"

enum {
    MOST_JOBS = 4096
};

typedef struct {
    tree_place place;
    bool splits, skipped;
    uint16_t axis;
    unroll_cell cells[2];
} batch_job;

/* What some jobs took and met. */
typedef struct {
    uint64_t work, walk_work, steps;
    size_t largest_residual;
    unsigned notes;
} batch_counts;

typedef struct {
    const analysis_options *options;
    improve_terms terms;
    cell_tree tree;
    improver *threads;
    quota room;      /* The threads' scratch memory. */
    batch_job *jobs; /* MOST_JOBS of them... */
    interval *boxes; /* ...each with variable_count sides. */
    size_t job_count;
    batch_counts elsewhere; /* Of the jobs that other processes have done. */

    cell_tally tally;
    uint64_t work;
    double job_cost; /* The recent mean. */
    uint64_t walk_work, walk_steps;
    size_t residual_bytes;
    size_t largest_residual; /* Among recent ones, in bytes. */
    unsigned notes;
} unrolling;

/* The memory held, and that which one more cell needs. */
size_t batch_bytes(const unrolling *self);
size_t batch_cell_bytes(const model *loop);

/* Queues a cell; there must be room. */
void batch_add(unrolling *self, tree_place place, const interval *box);

/* Improves the cells of some queued jobs, on this process's threads. */
void batch_run(unrolling *self, size_t first, size_t end);

/* Returns and resets the counts of all jobs since the last call. */
batch_counts batch_take_counts(unrolling *self);

/* The mean work of a walk's step so far. */
static inline double batch_step_cost(const unrolling *self)
{
    return ((double)self->walk_work + 1e3) / ((double)self->walk_steps + 1.0);
}

/* Each empties the queue. Improving leaves out the jobs for which the budget of a round that began
 * at the work `begun` has nothing left. It is false, and changes no cell, if memory ran out. */
bool batch_improve(unrolling *self, const round_budget *budget, uint64_t begun);
void batch_rebind(unrolling *self);

#endif
