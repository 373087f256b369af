/* Bounds on the expectation of a few probabilities, rounded outward. */
#ifndef SMALTO_MARKOV_EXPECT_H
#define SMALTO_MARKOV_EXPECT_H

#include <stddef.h>

#include "numeric/interval.h"

/* A probability that the worst case picks from a range. Each end is known to lie in an interval,
 * and the two are equal where there is no choice. */
typedef struct {
    interval least, most;
} rate;

/* In both functions the values lie in [0, 1], and so does the result. It is never outside the
 * values' hull, so an exact 0 or 1 stays exact, and a positive upper bound never becomes 0. */

/* Encloses the expectation of value[i] under every distribution with probability[i]. */
interval expect_intervals(const interval *value, const interval *probability, size_t count);

/* Encloses the largest expectation where value[i + 1] has rates[i] and value[0] has what is left.
 * There are `count` values, and the rates' largest ends sum to at most 1. */
interval expect_rates(const interval *value, const rate *rates, size_t count);

#endif
