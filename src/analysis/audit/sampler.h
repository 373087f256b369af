/* One seeded run of an audit, and whether its end can be believed. */
#ifndef SMALTO_ANALYSIS_AUDIT_SAMPLER_H
#define SMALTO_ANALYSIS_AUDIT_SAMPLER_H

#include "system/run.h"

typedef enum {
    SAMPLE_FAILED,
    SAMPLE_SAFE,
    SAMPLE_OPEN /* It was cut short or could not be computed, and counts against neither bound. */
} sample_end;

/* One thread's equipment. */
typedef struct {
    const model *loop;
    const stop_token *stop;
    runner *machine;
    double *start, *state, *ended;
    size_t steps;  /* Of the latest run. */
    uint64_t work; /* In nominal nanoseconds; the caller may reset it. */
} sampler;

/* False if memory ran out; sampler_free is due either way. `stop` may be NULL. */
bool sampler_init(sampler *self, const model *loop, const stop_token *stop);
void sampler_free(sampler *self);

/* Sets `start` to the point of the box that goes with the seed. */
void sampler_place(sampler *self, const interval *box, uint64_t seed);

/* Runs from `start` with the seed's draws, until `work` is used up. */
sample_end sampler_run(sampler *self, uint64_t seed, uint64_t work);

/* Whether that run, the latest, came to `end` by no accident of rounding or integration: it comes
 * near no border, and ends at the same step and place with its states nudged either way and with
 * finer steps of an ODE. */
bool sampler_is_evidence(sampler *self, uint64_t seed, sample_end end, uint64_t work);

#endif
