/* What the guards along a path say about a set's symbols, and bounds that use it. */
#ifndef SMALTO_ABSTRACTION_CONSTRAINTS_H
#define SMALTO_ABSTRACTION_CONSTRAINTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "numeric/affine.h"

enum {
    /* Symbols and guards beyond these are left out, which only widens the region. */
    CONSTRAINT_SYMBOLS = 16,
    CONSTRAINT_ROWS = 48
};

/* The points of a box at which some linear functions are at least 0. A *row* of 1 + symbols
 * numbers is the function row[0] + sum of row[1 + i] * e[i]. To forget the latest rows, lower
 * `count`. */
typedef struct {
    size_t symbols, count;
    interval box[CONSTRAINT_SYMBOLS]; /* Within [-1, 1]. */
    double rows[CONSTRAINT_ROWS][1 + CONSTRAINT_SYMBOLS];
    uint64_t work; /* Nominal nanoseconds, for the caller to take. */
} constraints;

/* Starts with the whole of [-1, 1] for the first `symbols` symbols. It leaves `work` alone. */
void constraints_start(constraints *region, size_t symbols);

/* Writes a row that is nowhere below the form. Returns how far above the form's middle it is. */
double constraints_row(double *row, const constraints *region, const affine *form);

typedef enum {
    ROW_EXCLUDES, /* No point of the region satisfies the row. */
    ROW_CUTS,     /* The row has been added. */
    ROW_HOLDS     /* The whole box satisfies it. */
} row_effect;

row_effect constraints_add(constraints *region, const double *row);

/* The same without searching the region, for a row that has been tried before. */
row_effect constraints_assume(constraints *region, const double *row);

/* Whether some point of the region may satisfy the row, which is not added. */
bool constraints_admit(constraints *region, const double *row);

/* Adds guards, each of which is at least 0. False if that leaves no point. */
bool constraints_add_guards(constraints *region, const affine *const *guards, size_t count);

/* Encloses the form's values on the region; lo > hi proves the region empty. */
interval constraints_range(constraints *region, const affine *form);

#endif
