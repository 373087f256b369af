/* What nature can do with one row, and the strategy with one state. */
#ifndef SMALTO_MARKOV_SOLVER_ROW_H
#define SMALTO_MARKOV_SOLVER_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "markov/mdp.h"
#include "markov/solve.h"

typedef enum {
    SIDE_LOWER,
    SIDE_UPPER
} bound_side;

/* Bounds the largest or least expectation of value[target] over the row's true distributions. The
 * result is within the hull of the values, and its error is relative to their differences.
 * `pivot` is a position in the row: any will do, and the last call's saves a search. */
double row_bound(mdp_row row, const double *value, bool nature_max, bound_side side,
                 uint32_t *pivot);

/* The same for values around 0 that cancel, such as differences from a state's own value. With a
 * single distribution, a likely successor whose value is 0 adds no error. */
double row_bound_near_zero(mdp_row row, const double *value, bool nature_max, bound_side side);

/* As row_bound, for the best of a state's rows, whose number goes to `choice`. `pivots` has an item
 * for each row of the model. */
double state_bound(const mdp *model, const solve_goal *goal, size_t state, const double *value,
                   bound_side side, uint32_t *pivots, uint32_t *choice);

/* Where rounding hides whether a sum of bounds is 1, a question has two answers. */
typedef enum {
    POSSIBLY,
    CERTAINLY
} certainty;

/* Whether some distribution keeps all its mass on states whose `group` is `inside`. */
bool row_can_stay(mdp_row row, const uint32_t *group, uint32_t inside, certainty how);

/* Whether every distribution certainly does. */
bool row_must_stay(mdp_row row, const uint32_t *group, uint32_t inside);

#endif
