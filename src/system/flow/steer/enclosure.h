/* Guesses for one step of an integration: the order of its series, and a box that holds its
 * solutions. system/flow/taylor.c and rough.c prove the box. */
#ifndef SMALTO_SYSTEM_FLOW_STEER_ENCLOSURE_H
#define SMALTO_SYSTEM_FLOW_STEER_ENCLOSURE_H

#include "system/flow/integrator.h"

size_t enclosure_highest_order(const integrator *run);

typedef struct {
    bool wants_order; /* The series `set` is too short for the step. */
    /* Whether its last coefficients, and the next, should keep their terms. */
    bool last_needs_terms, next_needs_terms;
} order_advice;

/* Also sets each variable's `tolerance`, which the next two functions read in `run`. */
order_advice enclosure_order_advice(double *tolerance, const integrator *run, double length);

/* How far a variable's box should reach beyond its arc. */
double enclosure_margin(const integrator *run, size_t variable, double length);

/* Whether the remainders are small enough: the coefficients of `box` after the order of `set`. */
bool enclosure_is_tight(const integrator *run, double length);

/* A side of the box to try for a rough step, from that which the last try reached from `start`.
 * Unless `all_round`, it should grow only where the set moves outward. */
interval enclosure_rough_box(interval reached, interval start, bool all_round);

#endif
