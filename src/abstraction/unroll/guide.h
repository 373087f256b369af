/* Keeping an earlier residual tree in step with a new walk, so that the walk can skip what it
 * settled. A run meets the same forks at the same clocks in both, which is what lines them up. */
#ifndef SMALTO_ABSTRACTION_UNROLL_GUIDE_H
#define SMALTO_ABSTRACTION_UNROLL_GUIDE_H

#include "abstraction/unroll/builder.h"

/* Moves the guide past the tests that it met up to `clock`. A test that let runs go on in one way
 * only has sent every surviving run that way; after any other, the result is NULL. */
const residual_node *guide_past(const residual_node *guide, uint64_t clock);

/* The guide for the branch with this label of a fork at `clock`, or NULL. *passed counts the
 * nodes that the fork's earlier labels have been sought among, and starts at 0. */
const residual_node *guide_branch(const residual_node *guide, const step_fork *fork, uint64_t clock,
                                  uint32_t label, size_t *passed);

/* Makes the guide, which is not MARK_OPEN and so has no guards, the fork of the draft's last node.
 * False if memory ran out. */
bool guide_copy(residual_builder *builder, const residual_node *guide);

#endif
