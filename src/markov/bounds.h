/* Bounds on a probability, and what must hold of them. */
#ifndef SMALTO_MARKOV_BOUNDS_H
#define SMALTO_MARKOV_BOUNDS_H

#include "base/invariant.h"
#include "numeric/interval.h"

/* False for NaN too. */
static inline bool bounds_are_valid(interval bounds)
{
    return 0.0 <= bounds.lo && bounds.lo <= bounds.hi && bounds.hi <= 1.0;
}

/* Records a breach unless they are valid. `what` names the probability. */
static inline void bounds_check(interval bounds, const char *what)
{
    if (!bounds_are_valid(bounds)) {
        invariant_breach("%s has the bounds %.17g to %.17g", what, bounds.lo, bounds.hi);
    }
}

/* Intersects two proved bounds on one probability. If they cannot both hold, it records a breach
 * and gives [0, 1]. */
static inline interval bounds_meet(interval a, interval b, const char *what)
{
    if (bounds_are_valid(a) && bounds_are_valid(b) && a.lo <= b.hi && b.lo <= a.hi) {
        return interval_meet(a, b);
    }
    invariant_breach("%s has both the bounds %.17g to %.17g and the bounds %.17g to %.17g", what,
                     a.lo, a.hi, b.lo, b.hi);
    return (interval){0.0, 1.0};
}

#endif
