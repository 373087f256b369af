/* The solutions over one step of the integration, as polynomials in the time since its start. */
#ifndef SMALTO_SYSTEM_FLOW_ARC_H
#define SMALTO_SYSTEM_FLOW_ARC_H

#include "system/flow/jet.h"

/* One variable. For each run and each time s of the step, it equals
 * start + coefficient[1] s + ... + coefficient[order] s^order at that run's symbols. */
typedef struct {
    const affine *start;
    size_t order;
    jet coefficient[MAX_ORDER + 1];
    interval rate; /* Also encloses coefficient[1], and has the exact ends that a jet lacks. */
    interval box;  /* Encloses the variable throughout. */
} arc;

/* Encloses the polynomial at the times `when`, which are not negative. It does not read `box`. */
interval arc_range(const arc *self, interval when);

/* The powers of a stretch of time: s^k is within error[k] of centre[k] + slope[k] * e, where
 * e runs from -1 to 1 along the stretch. */
typedef struct {
    interval when;
    double centre[MAX_ORDER + 1], slope[MAX_ORDER + 1], error[MAX_ORDER + 1];
} time_powers;

/* `when` lies within [0, 1]. */
void time_powers_set(time_powers *powers, interval when, size_t order);

/* The variable at those times, over `symbols` symbols and, unless they are one instant, the next
 * one as their e. `out` has room for jet_width(symbols + 1) and is not the start. */
void arc_at(affine *out, const arc *self, const time_powers *powers, size_t symbols);

#endif
