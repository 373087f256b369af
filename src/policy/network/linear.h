/* A linear function of neurons, and how far a runtime's evaluation of it may stray.
 *
 * Multiplied out, the steps that made it are a sum of *products*, each of some constants and at
 * most one neuron. However a runtime orders, groups or fuses those steps, each product passes
 * through a limited number of roundings. So the error is a share of the products' magnitudes, which
 * `size` adds up: it exceeds the weight where products cancel. */
#ifndef SMALTO_POLICY_NETWORK_LINEAR_H
#define SMALTO_POLICY_NETWORK_LINEAR_H

#include <stddef.h>
#include <stdint.h>

#include "numeric/interval.h"

typedef struct {
    interval weight;
    double size;
    uint32_t neuron;
} linear_term;

typedef struct {
    double share;    /* The summed units of the roundings that one product may pass through. */
    double per_term; /* The part of it for each addition of one term to another. */
    double size;     /* Of the products without a neuron, where that exceeds the constant. */
    double floor;    /* What underflow may add. */
} linear_roundoff;

/* A constant plus weighted neurons, in real numbers. A zeroed one is 0. */
typedef struct {
    interval constant;
    const linear_term *terms;
    size_t count;
    const linear_roundoff *roundoff; /* NULL if every runtime computes it exactly. */
} linear;

/* A file's constants may be infinite points, which interval_is_bounded does not expect. */
static inline bool linear_is_finite(interval x)
{
    return isfinite(x.lo) && isfinite(x.hi);
}

static inline bool linear_is_exactly(interval x, double value)
{
    return x.lo == value && x.hi == value;
}

static inline linear linear_constant(interval value)
{
    return (linear){.constant = value};
}

/* Whether it is one number, the same in real arithmetic and in every runtime. */
static inline bool linear_is_exact(const linear *x)
{
    return x->count == 0 && x->roundoff == NULL && interval_is_point(x->constant);
}

static inline bool linear_equals(const linear *x, double value)
{
    return linear_is_exact(x) && x->constant.lo == value;
}

#endif
