/* The solver's direct method on its own. */
#ifndef SMALTO_TESTS_MARKOV_DIRECTLY_H
#define SMALTO_TESTS_MARKOV_DIRECTLY_H

#include "markov/oracle.h"

/* Runs the graph analysis, and then the direct method on all that is left, without any iteration.
 * It writes the lower bounds, and then the upper ones. */
void solve_directly(double bounds[2][TOY_STATES], const mdp *process, const solve_goal *goal);

#endif
