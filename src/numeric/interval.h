/* Interval arithmetic whose results contain the exact real answer. */
#ifndef SMALTO_NUMERIC_INTERVAL_H
#define SMALTO_NUMERIC_INTERVAL_H

#include <stdbool.h>

/* The real numbers from lo to hi, both included. An end may be infinite, but never NaN. */
typedef struct {
    double lo, hi;
} interval;

/* The neighbouring doubles. */
double step_down(double x);
double step_up(double x);

/* These five give the exact result whenever it is a double, so whole numbers stay points. */
interval interval_neg(interval a);
interval interval_add(interval a, interval b);
interval interval_sub(interval a, interval b);
interval interval_mul(interval a, interval b);
interval interval_div(interval a, interval b);

interval interval_point(double x);
interval interval_hull(interval a, interval b);
/* The common part; lo > hi if there is none. */
interval interval_meet(interval a, interval b);
/* A finite double inside `a`, near its middle. */
double interval_middle(interval a);

#endif
