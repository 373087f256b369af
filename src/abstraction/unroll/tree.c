#include "abstraction/unroll/tree.h"

#include <stdlib.h>

#include "abstraction/cells.h"
#include "base/array.h"

bool cell_tree_init(cell_tree *tree, const model *loop, unroll_cell first)
{
    *tree = (cell_tree){.loop = loop, .root = LINK_CELL};
    tree->box = calloc(loop->variable_count, sizeof *tree->box);
    if (tree->box == NULL || !cell_tree_reserve(tree, 1)) {
        return false;
    }
    cells_initial_box(tree->box, loop);
    tree->cells[tree->cell_count++] = first;
    return true;
}

void cell_tree_free(cell_tree *tree)
{
    for (size_t i = 0; i < tree->cell_count; i++) {
        residual_release(tree->cells[i].shape);
    }
    free(tree->cells);
    free(tree->splits);
    free(tree->box);
}

interval cell_tree_half(const model *loop, size_t axis, interval side, size_t half)
{
    const double middle = interval_middle(side);
    if (loop->variables[axis].kind == VARIABLE_INTEGER) {
        const double last = lesser(floor(middle), side.hi - 1.0);
        return half == 0 ? (interval){side.lo, last} : (interval){last + 1.0, side.hi};
    }
    return half == 0 ? (interval){side.lo, middle} : (interval){middle, side.hi};
}

bool cell_tree_reserve(cell_tree *tree, size_t more)
{
    const size_t needed = tree->cell_count + more;
    return needed < LINK_CELL / 2 && ARRAY_RESERVE(tree->cells, tree->cell_capacity, needed) &&
           ARRAY_RESERVE(tree->splits, tree->split_capacity, needed);
}

void cell_tree_split(cell_tree *tree, tree_place place, size_t axis, const unroll_cell halves[2])
{
    const uint32_t added = (uint32_t)tree->cell_count++;
    const uint32_t split = added - 1;
    tree->cells[place.cell] = halves[0];
    tree->cells[added] = halves[1];
    tree->splits[split] = (tree_split){{place.cell | LINK_CELL, added | LINK_CELL}, (uint32_t)axis};
    if (split == 0) {
        tree->root = split;
    } else {
        tree->splits[place.parent / 2].half[place.parent % 2] = split;
    }
}

typedef struct {
    const cell_tree *tree;
    const interval *within;
    tree_visitor *visit;
    void *context;
    interval *box;
} tour;

static bool tour_from(const tour *trip, uint32_t link, uint32_t parent)
{
    if ((link & LINK_CELL) != 0) {
        return trip->visit(trip->context, (tree_place){link & ~LINK_CELL, parent}, trip->box);
    }
    const tree_split split = trip->tree->splits[link];
    const interval side = trip->box[split.axis];
    const model *loop = trip->tree->loop;
    bool wanted[2] = {true, true};
    if (trip->within != NULL) {
        /* Cells are closed, so the border between the halves needs only one of them. */
        const interval part = trip->within[split.axis];
        const double low_end = cell_tree_half(loop, split.axis, side, 0).hi;
        wanted[1] = part.hi > low_end;
        wanted[0] = !wanted[1] || part.lo < cell_tree_half(loop, split.axis, side, 1).lo;
    }
    bool going = true;
    for (uint32_t half = 0; half < 2 && going; half++) {
        if (wanted[half]) {
            trip->box[split.axis] = cell_tree_half(loop, split.axis, side, half);
            going = tour_from(trip, split.half[half], 2 * link + half);
        }
    }
    trip->box[split.axis] = side;
    return going;
}

void cell_tree_tour(const cell_tree *tree, const interval *within, tree_visitor *visit,
                    void *context)
{
    /* The tour cuts the tree's own box down to each cell, and puts it back. */
    const tour trip = {tree, within, visit, context, tree->box};
    tour_from(&trip, tree->root, 0);
}
