/* A sum over the noise that only an argmax reads: what its steering may look at. */
#ifndef SMALTO_SYSTEM_STEP_SUM_OUT_H
#define SMALTO_SYSTEM_STEP_SUM_OUT_H

#include "system/step/stepper.h"

/* Some values of one noise, of its law's standard variable. */
typedef struct {
    const model_noise *noise;
    interval span, mass;
    midrad along; /* How the latest bound laid the noise along its symbol. */
} stretch;

typedef struct {
    stepper *self;
    state_set *runs;
    size_t symbols; /* The runs' own. One for each stretch follows. */
    size_t count;
    stretch *stretches;
    /* One for each action, then for failure by an expression with no value, then for the tails. */
    interval *probability;
    affine *driver;
    double driver_mass;
} noise_sum;

/* What one bound on the network shows. */
typedef struct {
    bool *possible; /* For each action, then for an expression with no value. */
    size_t count;
    /* How far each score is below the favourite's; NULL unless all are known and defined. */
    const affine **leads;
    const affine *closest; /* The lead that is closest to a tie, or NULL. */
} ranking;

/* Encloses what the symbol of stretch `index` adds to the form where that noise is in `span`. */
static inline interval noise_part(const noise_sum *sum, const affine *form, size_t index,
                                  interval span)
{
    const double term = affine_term(form, sum->symbols + index);
    if (term == 0.0) {
        return interval_point(0.0);
    }
    const midrad along = sum->stretches[index].along;
    const interval offset = interval_sub(span, interval_point(along.centre));
    return interval_scale(interval_div(offset, interval_point(along.radius)), term);
}

#endif
