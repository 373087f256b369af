/* Which sides of a cell its later sets owe their widths to: where to split if no guard says. */
#ifndef SMALTO_ABSTRACTION_UNROLL_INFLUENCE_H
#define SMALTO_ABSTRACTION_UNROLL_INFLUENCE_H

#include "abstraction/unroll/residual.h"

/* Adds to each side's influence its share of a landed set that has the probability `weight`.
 * Returns whether the set has grown large and is nearly all error. */
bool influence_add(double *influence, const symbol_map *symbols, const model *loop,
                   const state_set *runs, double weight);

#endif
