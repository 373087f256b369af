/* One set on its way through a period: what the parts of flow_run share. */
#ifndef SMALTO_SYSTEM_FLOW_INTEGRATOR_H
#define SMALTO_SYSTEM_FLOW_INTEGRATOR_H

#include "base/tuning.h"
#include "system/flow/arc.h"
#include "system/flow/series.h"

typedef struct {
    const flow *plant;
    arena *pool;
    tape_workspace *tapes;
    uint64_t work; /* Beside that of the two series. */
    const flow_start *start;
    uint64_t next_poll; /* Of the stop token, in work. */

    double step;    /* The phase at the start of the period. */
    double elapsed; /* The share of the period that is done, exactly. */
    size_t symbols;
    affine **state; /* The set after `elapsed`. */
    affine **spare; /* As many forms again, for any use. */
    affine *phase;  /* For any use. */

    series set, box;   /* Around the set, with terms, and over a box, without. */
    arc *arcs;         /* By variable: the latest step. */
    double *tolerance; /* By variable: the steering's own. */

    const affine **slots; /* For `fail`. */
    bool may_fail;
} integrator;

typedef enum {
    ATTEMPT_DONE,
    ATTEMPT_TOO_LONG,
    ATTEMPT_ROUGH,           /* A derivative may not be smooth along the way. */
    ATTEMPT_MAYBE_UNDEFINED, /* It may have no value. */
    ATTEMPT_HOPELESS         /* A shorter step would not help. */
} attempt;

/* The phases at the times `when` since the start of the step. */
static inline interval integrator_phase(const integrator *self, interval when)
{
    return interval_add(interval_point(self->step),
                        interval_add(interval_point(self->elapsed), when));
}

/* The largest magnitude and the largest width among the set's variables. */
double integrator_size(const integrator *self);
double integrator_width(const integrator *self);

/* The work of arc_at on a variable. */
static inline uint64_t integrator_arc_work(const integrator *self, size_t variable)
{
    return tuning->cost_ode_arc +
           self->arcs[variable].order * (tuning->cost_ode_order + self->symbols / 4);
}

/* Sets self->phase to those times, laid along the first unused symbol as in time_powers. */
void integrator_spread_phase(integrator *self, interval when);

/* Evaluates the series `box` over the arcs' boxes and the first `length` of the step. */
definedness integrator_evaluate_box(integrator *self, double length);

/* Tries a Taylor step from the series `set`, which has begun. If it is done, the arcs hold. */
attempt taylor_attempt(integrator *self, double length);

/* Tries a step that needs no smoothness, from the arcs' `rate` at the set. If it is done, the
 * arcs hold, and it has used up the series `set`. */
attempt rough_attempt(integrator *self, double length);

/* After a rough step: narrows the arcs to what holds at its end alone. */
void rough_settle(integrator *self);

/* Looks for times at which `fail` holds in the arcs. It sets may_fail if it cannot rule them out,
 * and returns FLOW_SAFE unless the runs end here. */
flow_outcome safety_test(integrator *self, double length);

#endif
