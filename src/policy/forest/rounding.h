/* How far a runtime's float32 arithmetic can take a forest from its value in real numbers. */
#ifndef SMALTO_POLICY_FOREST_ROUNDING_H
#define SMALTO_POLICY_FOREST_ROUNDING_H

#include "policy/forest/forest.h"

/* Describes the terms of a sum. A zeroed one has none. */
typedef struct {
    size_t count; /* At least those that are not 0. */
    double size;  /* At least the sum of their magnitudes. */
    int fineness; /* Each is a multiple of 2^(1024 - fineness). */
} forest_terms;

/* Adds a value that the single term `term` may have. */
void terms_allow(forest_terms *term, double value);
void terms_join(forest_terms *sum, forest_terms more);

/* The most that a column is off, when its trees give these terms and they are summed in any order.
 * It is 0 where every such sum is exact, and infinite where one can overflow. */
double rounding_of_column(const forest *trees, size_t column, forest_terms leaves);

/* Contains `x`, and each of its numbers rounded to float32. */
interval rounding_hull(interval x);

/* The most that rounding to float32 moves a number of `x`. */
double rounding_step(interval x);

#endif
