/* Solving an absorbing Markov chain by eliminating its states, in high precision.
 *
 * Nothing is ever subtracted (the method of Grassmann, Taksar and Heyman), so each value has a
 * small relative error however slowly the chain is absorbed. */
#ifndef SMALTO_MARKOV_SOLVER_ELIMINATE_H
#define SMALTO_MARKOV_SOLVER_ELIMINATE_H

#include <float.h>

#include "markov/solver/reach.h"

#ifdef __SIZEOF_FLOAT128__
typedef __float128 wide;
#define WIDE_EPSILON 0x1p-112
#else
typedef long double wide;
#define WIDE_EPSILON ((double)LDBL_EPSILON)
#endif

typedef struct chain chain;

/* A chain of `count` nodes without any weights; NULL if memory ran out. */
chain *chain_new(uint32_t count);
void chain_free(chain *self);

/* Add a positive weight from a node to another, or to an exit that is worth `value`, which is not
 * negative. A node's weights are in proportion to its probabilities. */
void chain_link(chain *self, uint32_t from, uint32_t to, wide weight);
void chain_exit(chain *self, uint32_t from, wide weight, wide value);

/* Writes each node's expected worth, and uses the chain up. False if some node has no way out, if
 * memory ran out or would be out of proportion, or once `run->work` passes `until` or the run
 * stops. `error` bounds the values' relative rounding error; it is infinite after an underflow. */
bool chain_solve(wide *value, double *error, chain *self, reach_run *run, uint64_t until);

#endif
