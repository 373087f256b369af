/* Reachability without a step bound. */
#ifndef SMALTO_MARKOV_SOLVER_UNBOUNDED_H
#define SMALTO_MARKOV_SOLVER_UNBOUNDED_H

#include "markov/solve.h"

/* Fills in a result whose `lower` and `upper` are allocated. False if memory ran out. */
bool unbounded_solve(solve_result *result, const mdp *model, const solve_goal *goal,
                     const solve_settings *settings);

#endif
