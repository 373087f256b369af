/* Choosing which generators of a zonotope to give up, and what to cover them with. A generator is
 * one symbol's column of terms. */
#ifndef SMALTO_NUMERIC_STEER_GENERATORS_H
#define SMALTO_NUMERIC_STEER_GENERATORS_H

#include "numeric/zonotope.h"

typedef struct {
    bool *dropped; /* By generator. */
    /* With a rank of 0 a box along the axes covers the dropped generators. Otherwise a turned box
     * does: in the form i, each is close to the sum over k of coordinate[k][generator] *
     * side[i * count + k]. */
    size_t rank;
    double **coordinate;
    double *side;
} order_reduction;

/* Proposes how to cut the `total` generators of the symbols from `first` on down to `room`,
 * counting the sides of a box, where room >= count. It takes the way that adds least to the set's
 * mean width, with every form scaled to the same radius. The proposal lives in the scratch arena.
 * False without memory. */
bool generators_choose(order_reduction *choice, const affine *const *forms, size_t count,
                       size_t first, size_t total, size_t room, zonotope_means means);

#endif
