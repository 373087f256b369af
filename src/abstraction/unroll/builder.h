/* Building a residual tree depth first, and passing bounds up through it. A node is opened, gets
 * its guards, and then either becomes a leaf, or forks and is closed once all its branches are
 * done. */
#ifndef SMALTO_ABSTRACTION_UNROLL_BUILDER_H
#define SMALTO_ABSTRACTION_UNROLL_BUILDER_H

#include "abstraction/unroll/residual.h"
#include "abstraction/unroll/steer/split_scores.h"

/* Zero it before its first use. */
typedef struct {
    residual_tree tree;
    size_t node_capacity, row_capacity;
    rate *rates; /* Scratch for a fork's branches. */
    size_t rate_capacity;
    const model *loop;

    /* For steering. */
    size_t unopened;   /* Nodes of the tree that wait for their turn. */
    size_t most_bytes; /* What the tree should not grow beyond; 0 for no limit. */
    bool rates_vary;   /* The tree will be read under other rates. */
    split_scores scores;
} residual_builder;

/* Empties the tree and opens its root. False if memory ran out. */
bool residual_start(residual_builder *builder, size_t symbols);
/* Leaves it empty and ready. */
void residual_builder_free(residual_builder *builder);

/* Of the finished tree's root. */
static inline interval residual_bounds(const residual_builder *builder)
{
    return builder->tree.bounds[0];
}

static inline unsigned residual_marks(const residual_builder *builder)
{
    return builder->tree.nodes[0].flags;
}

static inline size_t residual_builder_size(const residual_builder *builder)
{
    return builder->tree.node_count * RESIDUAL_NODE_BYTES +
           builder->tree.row_numbers * sizeof(double);
}

/* The memory that it holds, which is more. */
static inline size_t residual_builder_bytes(const residual_builder *builder)
{
    return builder->node_capacity * RESIDUAL_NODE_BYTES + builder->row_capacity * sizeof(double);
}

/* Gives the node opened last at least one branch, and returns the first; 0 if memory ran out. */
size_t residual_fork(residual_builder *builder, size_t node, fork_kind kind, size_t count,
                     fork_position position);

static inline void residual_open(residual_builder *builder, size_t node, uint32_t label,
                                 interval chance, bool ended)
{
    residual_tree *tree = &builder->tree;
    tree->nodes[node] = (fork_node){.kind = FORK_UNKNOWN, .label = label};
    tree->chance[node] = chance;
    tree->contexts[node] = (residual_context){(uint32_t)tree->row_numbers, 0, ended, NO_POSITION};
    builder->unopened--;
}

/* Gives the node opened last a guard. Without memory it is dropped, which is sound. */
void residual_add_row(residual_builder *builder, size_t node, const double *row, double slack);

/* Makes a node a leaf, and drops the subtree that it may just have got. */
void residual_collapse(residual_builder *builder, size_t node, interval bounds, unsigned marks);
/* The same, and scores the leaf's gap for runs that have the probability `weight`. */
void residual_leaf(residual_builder *builder, size_t node, interval bounds, unsigned marks,
                   double weight);

/* Bounds a fork from its `count` branches, and scores the gap that it adds. It collapses the fork
 * if steering has no use for it, or a fork_node cannot count so many. The last three arguments are
 * those of split_scores_add_fork. */
void residual_close(residual_builder *builder, size_t node, size_t count, const constraints *region,
                    double weight, const double *driver);

/* A kept copy of the finished tree, as residual_copy makes it. */
static inline residual_tree *residual_keep(const residual_builder *builder, const symbol_map *map,
                                           uint32_t epoch)
{
    return residual_copy(&builder->tree, map, epoch);
}

/* Builds what is left of a kept tree on `box`, a part of its cell, under the builder's model, whose
 * rates are those of `epoch`. The new tree has the old one's symbols. False if memory ran out. */
bool residual_restrict(residual_builder *builder, constraints *region, const residual_tree *tree,
                       const interval *box, uint32_t epoch);

#endif
