/* Fitting a line to a smooth function over an interval. */
#ifndef SMALTO_NUMERIC_CURVE_H
#define SMALTO_NUMERIC_CURVE_H

#include "numeric/line.h"

/* A function that is continuous on the interval in question and twice differentiable inside it. */
typedef struct curve {
    /* Its values come from the first of these that is set. */
    interval (*total)(interval x);
    definedness (*partial)(interval *out, interval x);
    interval power;
    /* Encloses its second derivative on `x`, where its values lie in `y`. */
    interval (*bend)(const struct curve *f, interval x, interval y);
    bool turns; /* It may not be monotone. */
} curve;

interval curve_range(const curve *f, interval x);

/* The chord over `x`, moved to the middle of the function's distance from it. That is the best line
 * if the function bends one way. */
line curve_fit(const curve *f, interval x);

#endif
