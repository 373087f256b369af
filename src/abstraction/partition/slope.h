/* The linear parts of one cell's guards and landings. */
#ifndef SMALTO_ABSTRACTION_PARTITION_SLOPE_H
#define SMALTO_ABSTRACTION_PARTITION_SLOPE_H

#include "abstraction/partition/tree.h"

#define NO_SLOPE UINT16_MAX

enum {
    RECENT_LANDINGS = 4
};

/* A *slope* says roughly how far a quantity moves over half of the cell along each axis, then how
 * far within a slice of noise, and then how far for other reasons. It only guides refinement. */
static inline size_t slope_size(const tree *space)
{
    return space->axes + 2;
}

typedef struct {
    const tree *space;
    size_t *symbol_of; /* Each axis's symbol, or SIZE_MAX. */
    size_t symbols;    /* How many the cell has. */
    float *rows;
    size_t count, capacity;
    uint16_t recent[RECENT_LANDINGS]; /* The latest landings' slopes. */
    size_t landings;
} slope_table;

/* False if memory ran out; slopes_free is safe either way, and on a zeroed table. */
bool slopes_create(slope_table *self, const tree *space);
void slopes_free(slope_table *self);

/* Empties the table for a cell with these variable_count sides. */
void slopes_restart(slope_table *self, const interval *box);

/* Return the index of a form's slope, or of the first of a landed state's; NO_SLOPE if the form is
 * NULL or there is no room. `sliced` says whether the symbols after the cell's are slices. */
uint16_t slopes_add(slope_table *self, const affine *form, bool sliced);
uint16_t slopes_add_landing(slope_table *self, const affine *const *state, bool sliced);

#endif
