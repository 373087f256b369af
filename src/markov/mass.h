/* Telling a sum of a row's bounds from 1. */
#ifndef SMALTO_MARKOV_MASS_H
#define SMALTO_MARKOV_MASS_H

#include <stdbool.h>

#include "numeric/rounding.h"

/* A sum with its rounding errors. A zeroed one is 0. */
typedef struct {
    double sum, error;
} mass;

static inline void mass_add(mass *total, double term)
{
    const double sum = total->sum + term;
    total->error += sum_error(total->sum, term, sum);
    total->sum = sum;
}

static inline double mass_excess(mass total)
{
    return (total.sum - 1.0) + total.error;
}

/* Rounding the terms moves a sum near 1 by less than this, and on a grid a sum that is not 1 is
 * more than twice as far from it. */
#define MASS_TOLERANCE 0x1p-51

/* Whether the sum of the true bounds is certainly above 1, or certainly below it. On a grid, a sum
 * that is neither is 1. */
static inline bool mass_above_one(mass total)
{
    return mass_excess(total) > MASS_TOLERANCE;
}

static inline bool mass_below_one(mass total)
{
    return mass_excess(total) < -MASS_TOLERANCE;
}

#endif
