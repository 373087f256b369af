#include "markov/fork.h"

interval fork_bounds(fork_kind kind, const interval *values, size_t count,
                     const interval *probability, const rate *rates)
{
    interval hull = NO_RUNS;
    interval inner = {0.0, 1.0}; /* The largest lower bound, and the least upper one. */
    bool all_taken = true;
    for (size_t i = 0; i < count; i++) {
        if (bounds_have_runs(values[i])) {
            hull = interval_hull(hull, values[i]);
            inner = (interval){greater(inner.lo, values[i].lo), lesser(inner.hi, values[i].hi)};
        } else {
            all_taken = false;
        }
    }
    if (fork_has_guards(kind)) {
        return hull;
    }
    /* Every state that meets this fork goes down each branch, so one without runs empties all. */
    if (!all_taken) {
        return NO_RUNS;
    }
    switch (kind) {
    case FORK_WORST:
        return (interval){inner.lo, hull.hi};
    case FORK_BEST:
        return (interval){hull.lo, inner.hi};
    case FORK_RANDOM:
        return expect_intervals(values, probability, count);
    case FORK_FAULTS:
        return expect_rates(values, rates, count);
    default:
        return fork_end_bounds(kind);
    }
}
