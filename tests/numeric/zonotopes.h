/* Random zonotopes, and their support function. */
#ifndef SMALTO_TESTS_NUMERIC_ZONOTOPES_H
#define SMALTO_TESTS_NUMERIC_ZONOTOPES_H

#include "numeric/oracle.h"
#include "numeric/zonotope.h"

enum {
    FORMS = 3
};

typedef struct {
    affine *form[FORMS];
    arena scratch;
} zonotope;

void open_zonotope(zonotope *self);
void close_zonotope(zonotope *self);

/* With a small `spread` the generators are nearly parallel. Some forms are short or constant. */
void fill_zonotope(zonotope *self, uint64_t seed, size_t symbols, double spread,
                   const double *unit);

/* How far the set reaches in a direction, with the first `kept` symbols at 1. One convex set lies
 * in another if it reaches no farther in any direction. */
long double zonotope_support(const zonotope *self, const double *direction, size_t kept);

#endif
