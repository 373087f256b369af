/* Finding, from the graph alone, the states whose unbounded probability is 0 or 1. */
#ifndef SMALTO_MARKOV_SOLVER_QUALITATIVE_H
#define SMALTO_MARKOV_SOLVER_QUALITATIVE_H

#include "markov/solver/reach.h"

/* Sets those states' bounds and choices, and the others' bounds to [0, 1]. It misses a state only
 * where rounding hides the answer, or a 1 that would take too long to find. False if memory ran
 * out. */
bool qualitative_solve(reach_run *run);

#endif
