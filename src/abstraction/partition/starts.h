/* The cells that tile the initial box, and their bounds. */
#ifndef SMALTO_ABSTRACTION_PARTITION_STARTS_H
#define SMALTO_ABSTRACTION_PARTITION_STARTS_H

#include "abstraction/partition/partition.h"
#include "markov/graph.h"

/* Narrows each start's bounds to those of the finished solver, and marks the invariant set. */
void partition_publish(partition *self);

/* Brings the tally up to date. */
void partition_count(partition *self);

/* The members of partition_method. Only `lookup` may be called by several threads at once. */
void partition_cells(const void *handle, cell_visitor visit, void *context);
interval partition_lookup(const void *handle, const interval *box);
void partition_invariant(const void *handle, cell_visitor visit, void *context);
uint64_t partition_graph(const void *handle, step_graph *graph, const round_budget *budget);

/* A leaf's place in the invariant set. Saved runs hold these numbers. */
typedef enum {
    PART_NONE = 0,
    PART_EDGE = 1, /* It may also hold states that fail on arrival. */
    PART_INNER = 2
} invariant_part;

invariant_part partition_part(const kd_tree *space, node_id leaf);

#endif
