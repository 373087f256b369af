/* Keeping an earlier residual tree in step with a new walk, so that the walk can skip what it
 * settled. A *guide* is a node of that tree whose bounds hold for the runs at hand, or NO_GUIDE. A
 * run meets the same forks at the same clocks in both, which is what lines them up. */
#ifndef SMALTO_ABSTRACTION_UNROLL_GUIDE_H
#define SMALTO_ABSTRACTION_UNROLL_GUIDE_H

#include "abstraction/unroll/builder.h"

#define NO_GUIDE SIZE_MAX

/* The label of a fork's branch in a residual tree. */
static inline uint32_t guide_label(const step_fork *fork, size_t branch)
{
    return fork->kind == FORK_FAULTS && branch > 0 ? fork->rate_ids[branch - 1]
                                                   : fork->branches[branch].label;
}

/* Moves the guide past the tests that it met up to `clock`. A test that let runs go on in one way
 * only has sent every surviving run that way; after any other, there is no guide. */
size_t guide_past(const residual_tree *tree, size_t guide, uint64_t clock);

/* The guide for a branch of a fork at `clock`. *passed counts the nodes that the fork's earlier
 * branches have been sought among, and starts at 0. */
size_t guide_branch(const residual_tree *tree, size_t guide, const step_fork *fork, uint64_t clock,
                    size_t branch, size_t *passed);

/* Gives the node opened last the subtree of a guide that is not MARK_OPEN, and so has no guards.
 * False if memory ran out. */
bool guide_copy(residual_builder *builder, size_t node, const residual_tree *tree, size_t guide);

#endif
