/* Models and cells made up for the tests of what is written about them. */
#ifndef SMALTO_TESTS_REPORT_MADE_UP_H
#define SMALTO_TESTS_REPORT_MADE_UP_H

#include "abstraction/portfolio.h"
#include "support/test.h"

enum {
    MADE_UP_SIDES = 6
};

/* It points into itself, so it must not be copied. */
typedef struct {
    model loop;
    model_variable variables[MADE_UP_SIDES];
    portfolio_result result;
} made_up;

/* Bounds for a cell. */
typedef interval (*made_up_bounds)(const interval *box);

/* A model with the threshold 0.25 and variables a, b, c... that each run from 0 to 1. */
void made_up_model(made_up *subject, size_t sides);

void made_up_range(made_up *subject, size_t variable, variable_kind kind, double lo, double hi);

/* Tiles the initial box with `count` cells by cutting cells drawn at random: in the middle if
 * `halves`, or else anywhere. Free them with cell_map_free. */
void made_up_cells(made_up *subject, size_t count, bool halves, made_up_bounds bounds_of);

/* Bounds that look random but depend on the box's first two sides alone. */
interval made_up_noise(const interval *box);

#endif
