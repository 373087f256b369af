/* Tracing a residual tree's gap back to its causes, which says how best to narrow it. */
#ifndef SMALTO_ABSTRACTION_UNROLL_STEER_SPLIT_SCORES_H
#define SMALTO_ABSTRACTION_UNROLL_STEER_SPLIT_SCORES_H

#include "abstraction/unroll/residual.h"

/* Where a cell's gap comes from, in units of probability. */
typedef struct {
    double total;
    double symbol[CONSTRAINT_SYMBOLS]; /* Of the part that guards explain. */
    double slack;                      /* What only stepping a smaller set can remove. */
    double unexplained;                /* Slack that points to no symbol. */
    double cut;                        /* What was not explored. */
} split_scores;

/* Each adds a node whose bounds are not final, and whose runs have the probability `weight`. A fork
 * adds what its gap exceeds its branches' by. `driver` is a row for what its probabilities depend
 * on, or NULL for a fork with guards. `region` may be NULL if the weight is 0. */
void split_scores_add_leaf(split_scores *scores, interval bounds, unsigned marks, double weight);
void split_scores_add_fork(split_scores *scores, const residual_tree *tree, size_t node,
                           const constraints *region, double weight, const double *driver);

/* The part of a fork's weight that goes to branch `k`, if runs take `taken` of its branches. */
double split_scores_share(const residual_tree *tree, const model *loop, const fork_node *fork,
                          size_t k, size_t taken);

#endif
