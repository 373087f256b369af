/* Strategy iteration on one strongly connected component, in high precision and without proof.
 *
 * Every node leaks a little weight to a value beyond the side's bound: -LEAK_SHIFT or 2. So all
 * strategies are absorbed, and the solution misses being a fixed point of the real model by a
 * margin on the safe side. For the upper side, an end component is one node. */
#ifndef SMALTO_MARKOV_SOLVER_STEER_STRATEGY_ITERATION_H
#define SMALTO_MARKOV_SOLVER_STEER_STRATEGY_ITERATION_H

#include "markov/solver/eliminate.h"
#include "markov/solver/ends.h"
#include "markov/solver/row.h"

typedef struct strategy_iteration strategy_iteration;

/* Picks strategies to start from. `ends` is NULL for the lower side, and `position_of` gives each
 * state's position in the span, or MDP_NONE. Of the run it changes only the work and the end. NULL
 * if an end component has no way out, or where chain_solve would fail. */
strategy_iteration *iteration_new(reach_run *run, state_span span, const end_set *ends,
                                  const uint32_t *position_of, uint64_t until);
void iteration_free(strategy_iteration *self);

/* Improves the strategies until neither player gains, and proposes a value for each state of the
 * span, and on the lower side a choice. False as chain_solve is. */
bool iteration_propose(wide *value, uint32_t *choice, strategy_iteration *self, uint64_t until);

/* Takes the margin by which each state's value passed its test, and leaks more where it is thin. */
void iteration_learn(strategy_iteration *self, const double *margin);

#endif
