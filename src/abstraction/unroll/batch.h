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
    unsigned notes;
} batch_counts;

typedef struct {
    const method_settings *settings;
    improve_terms terms;
    cell_tree tree;
    improver *threads;
    batch_job *jobs; /* MOST_JOBS of them... */
    interval *boxes; /* ...each with variable_count sides. */
    size_t job_count;
    batch_counts elsewhere; /* Of the jobs that other processes have done. */

    cell_tally tally;
    uint64_t work;
    double job_cost; /* The recent mean. */
    uint64_t walk_work, walk_steps;
    size_t outline_bytes;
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

/* Each empties the queue. Improving is false, and changes no cell, if memory ran out. */
bool batch_improve(unrolling *self);
void batch_rebind(unrolling *self);

#endif
