/* A k-d tree of cells that tile the initial box, cut at midpoints. */
#ifndef SMALTO_ABSTRACTION_CELLWISE_TREE_H
#define SMALTO_ABSTRACTION_CELLWISE_TREE_H

#include "abstraction/cellwise/client.h"

typedef struct {
    uint32_t half[2]; /* Each a cell or a split. */
    uint32_t axis;
} tree_split;

/* A split on the way from the root to a cell. */
typedef struct {
    uint32_t via; /* 2 * the split + the half that is taken. */
    uint32_t axis;
    interval side; /* Before the split. */
} tree_turn;

typedef struct {
    const model *loop;
    uint32_t root;
    start_cell *cells;
    tree_split *splits; /* One fewer than the cells. */
    size_t cell_count, cell_capacity, split_capacity;
    interval *initial; /* variable_count sides. */
    /* A tour's scratch. */
    interval *box;
    tree_turn *path;
} cell_tree;

/* Where a cell hangs. */
typedef struct {
    uint32_t cell;
    uint32_t via; /* As in its last turn; meaningless for a cell that is the root. */
} tree_place;

/* A cell on its way out of the tree and back. */
typedef struct {
    tree_place place;
    bool splits, skipped;
    uint16_t axis;
    start_cell cells[2]; /* The second is the high half, once it has been split. */
    cell_counts counts;
} queued_job;

/* One cell. False if memory ran out; cell_tree_free is due either way, and leaves the cells' data
 * alone. */
bool cell_tree_init(cell_tree *tree, const model *loop, start_cell first);
void cell_tree_free(cell_tree *tree);

/* Makes room for `more` splits. False if there is none. */
bool cell_tree_reserve(cell_tree *tree, size_t more);
/* Replaces a cell by its halves, in reserved room. They are at most CELL_MOST_DEPTH deep. */
void cell_tree_split(cell_tree *tree, tree_place place, size_t axis, const start_cell halves[2]);

/* The hull of the bounds of cells that cover `box`. Threads may call it at once. */
interval cell_tree_lookup(const cell_tree *tree, const interval *box);

/* Shows each cell, always in the same order: `for (tree_tour tour = {.tree = t};
 * tour_next(&tour);)`. A tree has one tour at a time. Cells that it has shown may be split
 * meanwhile. */
typedef struct {
    const cell_tree *tree;
    const interval *box; /* The cell's variable_count sides. */
    tree_place place;
    size_t depth;  /* The turns in tree->path... */
    size_t shared; /* ...and those of them at splits that lie above the cell before, too. */
} tree_tour;

/* False once all have been shown. */
bool tour_next(tree_tour *tour);
/* Goes on to the low half of the present cell, which has just been split. */
void tour_enter(tree_tour *tour);

static inline const start_cell *tour_cell(const tree_tour *tour)
{
    return &tour->tree->cells[tour->place.cell];
}

#endif
