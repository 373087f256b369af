/* Lists of affine forms over shared symbols: giving errors a symbol, and limiting the symbols. */
#ifndef SMALTO_NUMERIC_ZONOTOPE_H
#define SMALTO_NUMERIC_ZONOTOPE_H

#include "base/arena.h"
#include "base/stop_token.h"
#include "numeric/affine.h"

/* Each form with a finite error other than 0 gets it as a fresh symbol, numbered from `symbols`.
 * The forms are distinct, and each has room for symbols + count. Returns the new number of
 * symbols. */
size_t zonotope_promote(affine *const *forms, size_t count, size_t symbols);

/* What a reduction may spend. With less, its result is only wider. */
typedef struct {
    arena *scratch; /* It is left as it was found. */
    bool hurried;   /* Try no turned box, which costs as many times more as there are forms. */
    const stop_token *stop; /* May be NULL. */
} zonotope_means;

/* Whether a turned box over this many terms must be given up. Small ones read no clock. */
static inline bool zonotope_must_stop(zonotope_means means, size_t terms)
{
    return terms > 10000 && stop_is_due(means.stop);
}

/* Rewrites the forms over at most `limit` symbols, where limit >= kept + count, and returns their
 * number. Every state of the set stays in it, with the same values of the first `kept` symbols;
 * the others change their meaning. The choice does not depend on the forms' units. The forms are
 * distinct, and each has room for the lesser of `symbols` and `limit`. */
size_t zonotope_reduce(affine *const *forms, size_t count, size_t symbols, size_t kept,
                       size_t limit, zonotope_means means);

#endif
