/* How far a walk follows each path, and which forks its residual tree keeps. Every answer only
 * chooses between exploring and giving up, or between a fork and a leaf with the fork's bounds. */
#ifndef SMALTO_ABSTRACTION_UNROLL_STEER_PRUNING_H
#define SMALTO_ABSTRACTION_UNROLL_STEER_PRUNING_H

#include "abstraction/unroll/walk.h"

/* The steering of one walk. */
typedef struct {
    const walker *walking;
    const walk_request *request;
    walk_summary *summary; /* Starts at zero. */
    size_t spent;          /* The prices of all landings and branches so far. */
} pruning;

/* What the runs on one path are worth, and may spend. */
typedef struct {
    double weight;     /* Their probability, with each uncertain fork's shared out... */
    double most;       /* ...and without. */
    size_t allowance;  /* The walk's `spent` at which they are given up. */
    size_t bytes;      /* About what the sets along the path hold. */
    size_t safe_moves; /* The guess that step_lookahead takes and updates. */
} path_share;

/* What a fork has to share out among the branches that are still to come. */
typedef struct {
    double probability, claims;
} fork_shares;

/* The first returns the share of the whole cell, and the second completes the summary. */
path_share pruning_start(pruning *self);
void pruning_finish(pruning *self);

/* At a landing: the upper bound that would make a lookahead, or a joined reach set, worth trying.
 */
double pruning_lookahead(const pruning *self, path_share *share);
/* Whether to step runs that have the `known` bounds. */
bool pruning_takes_step(const pruning *self, path_share *share, const state_set *runs,
                        interval known);
/* Counts that step. False if the set is too loose to follow, however many steps were allowed. */
bool pruning_enter_step(pruning *self, const path_share *share, const state_set *runs);

/* At a fork: whether to follow its branches. */
bool pruning_takes_fork(const pruning *self, const path_share *share);
/* Counts them. */
fork_shares pruning_share_fork(pruning *self, const step_fork *fork);
/* Turns a copy of the fork's share into that of its next branch, `i`. */
void pruning_share_branch(const pruning *self, path_share *share, fork_shares *shares,
                          const step_fork *fork, size_t i);

/* Whether a fork that has just been bounded is worth more than a leaf with its bounds. */
bool pruning_keeps_fork(const residual_builder *builder, size_t node, bool reads_set);
/* Whether a closed node should give way to a leaf with bounds that are at least as tight. */
bool pruning_prefers_leaf(const residual_tree *tree, size_t node, interval bounds);

#endif
