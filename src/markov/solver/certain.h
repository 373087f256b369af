/* Finding the states whose step-bounded probability is exactly 0 or 1. */
#ifndef SMALTO_MARKOV_SOLVER_CERTAIN_H
#define SMALTO_MARKOV_SOLVER_CERTAIN_H

#include "markov/solve.h"

/* Makes those states' bounds exact, unless the stop token expires first. False if memory ran out.
 */
bool certain_sharpen(solve_result *result, const mdp *model, const solve_goal *goal,
                     const stop_token *stop);

#endif
