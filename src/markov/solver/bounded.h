/* Reachability within a number of steps. */
#ifndef SMALTO_MARKOV_SOLVER_BOUNDED_H
#define SMALTO_MARKOV_SOLVER_BOUNDED_H

#include "markov/solve.h"

/* Fills in a result whose `lower` and `upper` are allocated. False if memory ran out. */
bool bounded_solve(solve_result *result, const mdp *model, const solve_goal *goal,
                   const solve_settings *settings);

#endif
