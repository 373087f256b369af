/* What each operation that needs all its operands does, to points and to sets. Folding constants
 * and running tapes share these. With one operand, `b` is ignored. */
#ifndef SMALTO_EXPR_OPERATION_H
#define SMALTO_EXPR_OPERATION_H

#include "expr/graph.h"

/* NaN if there is no value, and whenever an operand is NaN. */
double operation_on_points(expr_op op, double a, double b);

/* For operations that give a number. `out` is not an operand. */
definedness operation_on_sets(affine *out, expr_op op, const affine *a, const affine *b);

/* A set of the signs that a quantity may have. */
typedef unsigned sign_set;

enum {
    SIGN_NEGATIVE = 1,
    SIGN_ZERO = 2,
    SIGN_POSITIVE = 4,
    SIGN_ANY = 7
};

/* The signs of a - b. */
static inline sign_set signs_between(interval a, interval b)
{
    return (a.lo < b.hi ? SIGN_NEGATIVE : 0U) | (a.lo <= b.hi && b.lo <= a.hi ? SIGN_ZERO : 0U) |
           (a.hi > b.lo ? SIGN_POSITIVE : 0U);
}

/* The signs of a - b at which EXPR_LESS or EXPR_EQUAL holds. */
static inline sign_set signs_that_satisfy(expr_op comparison)
{
    return comparison == EXPR_LESS ? SIGN_NEGATIVE : SIGN_ZERO;
}

#endif
