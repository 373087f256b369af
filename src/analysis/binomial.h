/* Exact confidence limits for a proportion. */
#ifndef SMALTO_ANALYSIS_BINOMIAL_H
#define SMALTO_ANALYSIS_BINOMIAL_H

#include <stdint.h>

#include "numeric/interval.h"

/* The Clopper-Pearson interval for `hits` in `trials`: each end misses the true probability with a
 * chance of at most (1 - confidence) / 2. The ends lie outside the exact ones, by a few parts in
 * 1e9 at most. `confidence` is strictly between 0 and 1, and `trials` at most 1e12. The time grows
 * as the square root of `trials`. */
interval binomial_limits(uint64_t hits, uint64_t trials, double confidence);

#endif
