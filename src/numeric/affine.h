/* Affine forms: quantities that stay correlated through shared symbols. */
#ifndef SMALTO_NUMERIC_AFFINE_H
#define SMALTO_NUMERIC_AFFINE_H

#include <stddef.h>

#include "numeric/interval.h"

/* A set of states is a list of forms over symbols e[0], e[1], ..., each in [-1, 1]. Every state in
 * the set has one value of e at which each of its quantities
 *
 *     lies in `range`, and within `error` of centre + sum of term[i] * e[i].
 *
 * Operations keep that true at the same e. `centre` and the terms are finite; a form that says no
 * more than its range has an infinite `error` and no terms. */
typedef struct {
    double centre, error;
    interval range;
    size_t count;  /* Symbols from `count` on have the coefficient 0. */
    double term[]; /* Padded with zeros to a multiple of AFFINE_BLOCK. */
} affine;

enum {
    AFFINE_BLOCK = 4
};

static inline size_t affine_padded(size_t count)
{
    return (count + AFFINE_BLOCK - 1) / AFFINE_BLOCK * AFFINE_BLOCK;
}

/* The bytes of a form with room for `count` symbols. It needs the alignment of a double. */
static inline size_t affine_size(size_t count)
{
    return sizeof(affine) + affine_padded(count) * sizeof(double);
}

static inline double affine_term(const affine *form, size_t symbol)
{
    return symbol < form->count ? form->term[symbol] : 0.0;
}

/* In what follows, `out` has room for as many symbols as any operand has, and may be an operand.
 * Results come with their range narrowed as by affine_tighten, nothing allocates, and the functions
 * mean what their namesakes in interval.h mean. A partial function's result holds at the points
 * where it has a value. A form whose range is one point is exact and has no terms. */

/* Any value of `x`, with no terms. A point stays exact. */
static inline void affine_constant(affine *out, interval x)
{
    const double half = 0.5 * (x.hi - x.lo);
    const double centre = half <= DBL_MAX ? x.lo + half : interval_middle(x);
    out->centre = centre;
    out->error = greater(x.hi - centre, centre - x.lo) * (1.0 + DBL_EPSILON);
    out->range = x;
    out->count = 0;
}

/* Any value of `x`, as interval_middle plus interval_reach times one symbol; `out` has room for
 * symbol + 1. A point gets no terms, and nor does an unbounded `x`. */
void affine_symbol(affine *out, interval x, size_t symbol);
void affine_copy(affine *out, const affine *a);
/* At least the sum of the terms' magnitudes; `error` is not counted. */
double affine_radius(const affine *a);
/* Narrows `range` to what the centre, the terms and the error allow. */
void affine_tighten(affine *a);
/* Moves the terms of the symbols from `symbols` on into the error. */
void affine_truncate(affine *a, size_t symbols);

void affine_add(affine *out, const affine *a, const affine *b);
void affine_sub(affine *out, const affine *a, const affine *b);
void affine_neg(affine *out, const affine *a);
/* a + offset and a * factor, for any value of the constant. */
void affine_shift(affine *out, const affine *a, interval offset);
void affine_scale(affine *out, const affine *a, interval factor);
/* p * a + q * b, for finite p and q. */
void affine_combine(affine *out, double p, const affine *a, double q, const affine *b);
/* If `a` and `b` are the same pointer, this is affine_square. */
void affine_mul(affine *out, const affine *a, const affine *b);
void affine_square(affine *out, const affine *a);
definedness affine_div(affine *out, const affine *a, const affine *b);

/* A form that holds, at each e, for `a` and for `b`. It keeps the linear part that they share. */
void affine_hull(affine *out, const affine *a, const affine *b);
void affine_abs(affine *out, const affine *a);
void affine_min(affine *out, const affine *a, const affine *b);
void affine_max(affine *out, const affine *a, const affine *b);
void affine_sign(affine *out, const affine *a);
void affine_floor(affine *out, const affine *a);
definedness affine_mod(affine *out, const affine *a, const affine *b);
/* Encloses a - b, as affine_sub would, without storing a form: for comparisons. */
interval affine_difference(const affine *a, const affine *b);

definedness affine_pow_int(affine *out, const affine *a, int power);
definedness affine_pow(affine *out, const affine *a, const affine *power);
definedness affine_sqrt(affine *out, const affine *a);
definedness affine_log(affine *out, const affine *a);
void affine_exp(affine *out, const affine *a);

void affine_sin(affine *out, const affine *a);
void affine_cos(affine *out, const affine *a);
definedness affine_tan(affine *out, const affine *a);
definedness affine_asin(affine *out, const affine *a);
definedness affine_acos(affine *out, const affine *a);
void affine_atan(affine *out, const affine *a);
void affine_atan2(affine *out, const affine *y, const affine *x);

void affine_sinh(affine *out, const affine *a);
void affine_cosh(affine *out, const affine *a);
void affine_tanh(affine *out, const affine *a);
void affine_sigmoid(affine *out, const affine *a);

#endif
