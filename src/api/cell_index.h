/* Finding the cells that hold a state. */
#ifndef SMALTO_API_CELL_INDEX_H
#define SMALTO_API_CELL_INDEX_H

#include "abstraction/cells.h"
#include "base/error.h"

enum {
    CELL_INDEX_LEVELS = 23 /* Enough for any number of cells. */
};

/* Level 0 is the cells, and each box of a higher level is the hull of a few neighbours in the level
 * below. Cells come in the order of a tree, so few hulls overlap and a search is logarithmic; in
 * any other order it is only slower. */
typedef struct {
    const cell_map *map;
    size_t top;
    size_t counts[CELL_INDEX_LEVELS];
    interval *boxes[CELL_INDEX_LEVELS];
} cell_index;

/* The map must outlive the index. Free the index even after a failure. */
smalto_status cell_index_build(cell_index *index, const cell_map *map, smalto_error *error);
void cell_index_free(cell_index *index);

/* Whether any cell holds the state. `bounds` is what all those that do have in common. */
bool cell_index_find(interval *bounds, const cell_index *index, const double *state);

#endif
