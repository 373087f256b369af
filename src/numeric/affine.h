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

/* In what follows, `out` has room for as many symbols as any operand has, and may be an operand. */

/* Any value of `x`, with no terms. A point stays exact. */
void affine_constant(affine *out, interval x);
/* Any value of `x`, spread along one symbol; `out` has room for symbol + 1. A point gets no terms.
 */
void affine_symbol(affine *out, interval x, size_t symbol);
void affine_copy(affine *out, const affine *a);
void affine_add(affine *out, const affine *a, const affine *b);
void affine_sub(affine *out, const affine *a, const affine *b);
void affine_neg(affine *out, const affine *a);
void affine_mul(affine *out, const affine *a, const affine *b);
/* At least the sum of the terms' magnitudes; `error` is not counted. */
double affine_radius(const affine *a);
/* Narrows `range` to what the centre, the terms and the error allow. */
void affine_tighten(affine *a);

#endif
