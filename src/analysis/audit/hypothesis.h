/* Finding out whether runs that came to a suspicious end refute a bound. */
#ifndef SMALTO_ANALYSIS_AUDIT_HYPOTHESIS_H
#define SMALTO_ANALYSIS_AUDIT_HYPOTHESIS_H

#include "analysis/audit/sampler.h"
#include "analysis/audit/targets.h"

/* Counts this unlikely refute a bound. */
#define REFUTING_CHANCE 1e-12

/* At least the chance of `hits` or more in `runs`, if each run hits with at most `allowed`. */
double hypothesis_p_value(uint64_t hits, uint64_t runs, double allowed);

/* The most that the bounds allow for the probability of this end. */
double hypothesis_allowed(interval bounds, sample_end end);

/* Runs of one target that came to `end` more often than its bounds suggest. They are among the
 * audit's first `surveyed`. */
typedef struct {
    size_t target;
    sample_end end;
    uint64_t first; /* The seed of one of them. */
    uint64_t surveyed;
    double chance; /* Of their count. */
} suspicion;

/* Records a breach if the suspect runs refute the bound, or else new runs from the start of one of
 * them do. Those take at most `work`, and are added to *runs. */
void hypothesis_test(uint64_t *runs, sampler *tools, const audit_targets *targets,
                     const suspicion *suspect, uint64_t work);

#endif
