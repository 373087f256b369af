/* The linear parts of one cell's guards and landings. The cell's transition stores them and their
 * indices, and only the steering reads either. */
#ifndef SMALTO_ABSTRACTION_PARTITION_STEER_SLOPES_H
#define SMALTO_ABSTRACTION_PARTITION_STEER_SLOPES_H

#include "abstraction/partition/tree.h"
#include "system/step.h"

#define NO_SLOPE UINT16_MAX

enum {
    RECENT_LANDINGS = 4
};

/* A *slope* says roughly how far a quantity moves over half of the cell along each axis, then how
 * far within a slice of noise, and then how far for other reasons. */
static inline size_t slope_size(const kd_tree *space)
{
    return space->axes + 2;
}

/* The caller provides `space`, `symbol_of` and `rows`, from malloc. To forget the latest slopes, it
 * lowers `count`. */
typedef struct {
    const kd_tree *space;
    size_t *symbol_of; /* Each axis's symbol, or SIZE_MAX. */
    size_t symbols;    /* How many the cell has. */
    float *rows;
    size_t count, capacity;
    uint16_t recent[RECENT_LANDINGS]; /* The latest landings' slopes. */
    size_t landings;
} slope_table;

/* Empties the table for a cell with these variable_count sides. */
void slopes_restart(slope_table *self, const interval *box);

/* Each returns the index of a slope, or NO_SLOPE. `sliced` says whether the symbols after the
 * cell's are slices. */

/* Of a form, which may be NULL. */
uint16_t slopes_add(slope_table *self, const affine *form, bool sliced);
/* Of the guard that cuts most off a branch. */
uint16_t slopes_add_guard(slope_table *self, const fork_branch *branch, bool sliced);
/* The first of one for each axis. Unless `parts` is 0, the landing lies on a line along `symbol`,
 * which is cut into about that many. */
uint16_t slopes_add_landing(slope_table *self, const affine *const *state, bool sliced,
                            size_t symbol, double parts);

#endif
