/* Building a residual tree (see outline.h): backing bounds up a tree of forks, and blaming its gap.
 */
#ifndef SMALTO_ABSTRACTION_UNROLL_BUILDER_H
#define SMALTO_ABSTRACTION_UNROLL_BUILDER_H

#include "abstraction/constraints.h"
#include "system/step.h"

#define NO_ACTION UINT16_MAX

enum {
    MARK_CUT = 1,   /* A leaf that was not explored. */
    MARK_RATED = 2, /* The bounds depend on the faults' rates. */
    MARK_OPEN = 4   /* A smaller cell or more work could tighten the bounds. */
};

/* A branch, and the next fork that its runs meet. Nodes are stored in preorder. */
typedef struct {
    /* The branch. */
    interval chance; /* Under FORK_RANDOM. */
    uint32_t label;  /* Under FORK_FAULTS, 1 + the rate's identity. Siblings' labels rise. */
    uint32_t first_row;
    uint8_t row_count;
    bool ended; /* Its runs end at the fork above. */
    /* The fork. */
    uint8_t kind; /* A fork_kind, unless `size` is 1. */
    uint8_t marks;
    uint32_t size; /* The nodes of the subtree. */
    uint64_t clock;
    uint32_t step;
    uint16_t action; /* What all the runs chose earlier in `step`, or NO_ACTION. */
    interval bounds; /* For the runs that take the branch. */
} residual_node;

/* Where a cell's gap comes from, in units of probability. */
typedef struct {
    double total;
    double symbol[CONSTRAINT_SYMBOLS]; /* Of the part that guards explain. */
    double slack;                      /* What only stepping a smaller set can remove. */
    double unexplained;                /* Slack that points to no symbol. */
    double cut;                        /* What was not explored. */
} split_scores;

/* A residual tree being built; zero it before its first use. Each guard is a row of `symbols` + 2
 * numbers: a row of constraints.h, then its slack. */
typedef struct {
    residual_node *nodes;
    double *rows;
    size_t node_count, node_capacity, row_numbers, row_capacity;
    size_t symbols;
    interval *values; /* Scratch for a fork's branches. */
    rate *rates;
    size_t value_capacity, rate_capacity;

    const model *loop;
    size_t most_bytes; /* Beyond this, finished subtrees are kept only as bounds; 0 for no limit. */
    bool rates_vary;   /* Keep the forks that depend on rates. */
    bool can_guide;    /* Its clocks, labels and actions are those of a walk, not of a saved run. */
    split_scores scores;
} residual_builder;

static inline bool bounds_are_final(interval bounds)
{
    return bounds.hi - bounds.lo <= 1e-12 * bounds.hi;
}

/* Empties the draft and adds its root. False if memory ran out. */
bool residual_start(residual_builder *builder, size_t symbols);
/* Leaves it empty and ready. */
void residual_builder_free(residual_builder *builder);

static inline size_t residual_builder_size(const residual_builder *builder)
{
    return builder->node_count * sizeof(residual_node) + builder->row_numbers * sizeof(double);
}

/* The memory that it holds, which is more. */
static inline size_t residual_builder_bytes(const residual_builder *builder)
{
    return builder->node_capacity * sizeof(residual_node) + builder->row_capacity * sizeof(double);
}

/* Adds a branch with no guards yet, as the last node. False if memory ran out. */
bool residual_add_branch(residual_builder *builder, uint32_t label, interval chance, bool ended);
/* Gives the last node a guard. Without memory it is dropped, which is sound. */
void residual_add_row(residual_builder *builder, const double *row, double slack);

/* Makes `index` a leaf, dropping the nodes after it. It blames nothing. */
void residual_collapse(residual_builder *builder, size_t index, interval bounds, unsigned marks);
/* The same, and blames the leaf's gap on runs that have the probability `weight`. */
void residual_leaf(residual_builder *builder, size_t index, interval bounds, unsigned marks,
                   double weight);

/* Bounds the fork at `index` from the nodes after it, which are its branches, blames the gap that
 * it adds, and collapses it if it is settled. `driver` is a row for what its probabilities depend
 * on, or NULL if they are fixed. */
void residual_close(residual_builder *builder, size_t index, const constraints *region,
                    double weight, const double *driver);

#endif
