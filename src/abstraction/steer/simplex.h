/* The search of a linear programme, whose answer constraints.c checks. */
#ifndef SMALTO_ABSTRACTION_STEER_SIMPLEX_H
#define SMALTO_ABSTRACTION_STEER_SIMPLEX_H

#include "abstraction/constraints.h"

/* Some of a region's rows, by their indices, each with a multiplier. */
typedef struct {
    size_t count;
    size_t row[CONSTRAINT_SYMBOLS];
    double multiplier[CONSTRAINT_SYMBOLS];
} row_multiples;

/* Proposes multiples whose sum with `row` has a small maximum on the region's box. It stops once
 * that is below `enough`, and returns its work. */
uint64_t simplex_propose(row_multiples *found, const constraints *region, const double *row,
                         double enough);

#endif
