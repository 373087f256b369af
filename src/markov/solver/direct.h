/* Bounds on a strongly connected component whose cost does not depend on how slowly value
 * iteration would converge there. */
#ifndef SMALTO_MARKOV_SOLVER_DIRECT_H
#define SMALTO_MARKOV_SOLVER_DIRECT_H

#include "markov/solver/ends.h"

/* Tightens the bounds in `span` from those of the states that it leads to, as far as it can prove
 * within `budget` units of work and the memory there is. It finds `ends` anew. `position_of` has an
 * item for each state, which is MDP_NONE before and after. */
void direct_solve(reach_run *run, state_span span, end_set *ends, uint32_t *position_of,
                  uint64_t budget);

#endif
