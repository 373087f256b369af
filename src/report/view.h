/* Which two variables a map shows, and what becomes of the others. */
#ifndef SMALTO_REPORT_VIEW_H
#define SMALTO_REPORT_VIEW_H

#include "abstraction/cells.h"
#include "base/error.h"

/* The user's wishes. A zeroed request leaves everything to view_choose. */
typedef struct {
    const char *axes;          /* "x,y" or "x", or NULL. */
    const char *const *slices; /* Each "NAME=VALUE": the map shows only starts with that value. */
    size_t slice_count;
} view_request;

/* A variable that is neither an axis nor sliced is projected: the map shows its worst case. */
typedef struct {
    size_t axis_count; /* 0, 1 or 2. Sides of zero width are never axes. */
    size_t axes[2];
    size_t projected; /* How many variables with width are projected. */
    double *slice;    /* For each state variable, its value in the slice or NaN. */
    interval *extent; /* The initial box as it is drawn: see view_side. */
} map_view;

/* Checks a request against the model, so that a mistake is found before the analysis runs. */
smalto_status view_check(const model *loop, const view_request *request, smalto_error *error);

/* Fills in what the request leaves open with the variables on which the bounds depend most.
 * `request` may be NULL. Free the view with view_free. */
smalto_status view_choose(map_view *view, const model *loop, const cell_map *map,
                          const view_request *request, smalto_error *error);
void view_free(map_view *view);

/* Whether the variable starts with more than one value. */
bool view_has_width(const model *loop, size_t variable);

/* A side as it is drawn: each value of an integer takes the unit interval around it. */
static inline interval view_side(const model *loop, size_t variable, interval side)
{
    const double half = loop->variables[variable].kind == VARIABLE_INTEGER ? 0.5 : 0;
    return (interval){side.lo - half, side.hi + half};
}

/* Where `x` lies in `extent`, from 0 to 1. It never falls as `x` rises, and does not overflow. */
static inline double view_fraction(interval extent, double x)
{
    const double fraction = (x / 2 - extent.lo / 2) / (extent.hi / 2 - extent.lo / 2);
    return fraction > 0 ? (fraction < 1 ? fraction : 1) : 0;
}

#endif
