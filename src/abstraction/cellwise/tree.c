#include "abstraction/cellwise/tree.h"

#include <stdlib.h>

#include "base/array.h"

/* A link is a cell's index with this set, or else a split's index. */
#define LINK_CELL UINT32_C(0x80000000)

bool cell_tree_init(cell_tree *tree, const model *loop, start_cell first)
{
    *tree = (cell_tree){.loop = loop,
                        .root = LINK_CELL,
                        .initial = calloc(loop->variable_count, sizeof(interval)),
                        .box = calloc(loop->variable_count, sizeof(interval)),
                        .path = malloc(CELL_MOST_DEPTH * sizeof(tree_turn))};
    if (tree->initial == NULL || tree->box == NULL || tree->path == NULL ||
        !cell_tree_reserve(tree, 1)) {
        return false;
    }
    cells_initial_box(tree->initial, loop);
    tree->cells[tree->cell_count++] = first;
    return true;
}

void cell_tree_free(cell_tree *tree)
{
    free(tree->cells);
    free(tree->splits);
    free(tree->initial);
    free(tree->box);
    free(tree->path);
}

bool cell_tree_reserve(cell_tree *tree, size_t more)
{
    const size_t needed = tree->cell_count + more;
    return needed < LINK_CELL / 2 && ARRAY_RESERVE(tree->cells, tree->cell_capacity, needed) &&
           ARRAY_RESERVE(tree->splits, tree->split_capacity, needed);
}

void cell_tree_split(cell_tree *tree, tree_place place, size_t axis, const start_cell halves[2])
{
    const uint32_t added = (uint32_t)tree->cell_count++;
    const uint32_t split = added - 1;
    tree->cells[place.cell] = halves[0];
    tree->cells[added] = halves[1];
    tree->splits[split] = (tree_split){{place.cell | LINK_CELL, added | LINK_CELL}, (uint32_t)axis};
    if (split == 0) {
        tree->root = split;
    } else {
        tree->splits[place.via / 2].half[place.via % 2] = split;
    }
}

/* The sides that were cut on the way down, the latest first. They lie on the stack, so that a
 * lookup writes nothing that threads share. */
typedef struct cut_side {
    const struct cut_side *earlier;
    size_t axis;
    interval side;
} cut_side;

static interval hull_below(const cell_tree *tree, const interval *box, uint32_t link,
                           const cut_side *cuts, interval hull)
{
    if ((link & LINK_CELL) != 0) {
        return interval_hull(hull, tree->cells[link & ~LINK_CELL].bounds);
    }
    const tree_split split = tree->splits[link];
    const cut_side *last = cuts;
    while (last != NULL && last->axis != split.axis) {
        last = last->earlier;
    }
    const interval side = last != NULL ? last->side : tree->initial[split.axis];
    const cut_side low = {cuts, split.axis, cells_half(tree->loop, split.axis, side, 0)};
    const cut_side high = {cuts, split.axis, cells_half(tree->loop, split.axis, side, 1)};
    /* Cells are closed, so the border between the halves needs only one of them. */
    const bool needs_high = box[split.axis].hi > low.side.hi;
    if (!needs_high || box[split.axis].lo < high.side.lo) {
        hull = hull_below(tree, box, split.half[0], &low, hull);
    }
    return needs_high && (hull.lo > 0.0 || hull.hi < 1.0)
               ? hull_below(tree, box, split.half[1], &high, hull)
               : hull;
}

interval cell_tree_lookup(const cell_tree *tree, const interval *box)
{
    return hull_below(tree, box, tree->root, NULL, NO_RUNS);
}

void tour_enter(tree_tour *tour)
{
    const cell_tree *tree = tour->tree;
    size_t depth = tour->depth;
    uint32_t via = depth > 0 ? tree->path[depth - 1].via : 0;
    uint32_t link = depth > 0 ? tree->splits[via / 2].half[via % 2] : tree->root;
    for (; (link & LINK_CELL) == 0; link = tree->splits[link].half[0]) {
        const uint32_t axis = tree->splits[link].axis;
        via = 2 * link;
        tree->path[depth++] = (tree_turn){via, axis, tree->box[axis]};
        tree->box[axis] = cells_half(tree->loop, axis, tree->box[axis], 0);
    }
    tour->depth = depth;
    tour->place = (tree_place){link & ~LINK_CELL, via};
}

bool tour_next(tree_tour *tour)
{
    const cell_tree *tree = tour->tree;
    if (tour->box == NULL) {
        tour->box = memcpy(tree->box, tree->initial, tree->loop->variable_count * sizeof(interval));
    } else {
        for (; tour->depth > 0 && tree->path[tour->depth - 1].via % 2 == 1; tour->depth--) {
            tree->box[tree->path[tour->depth - 1].axis] = tree->path[tour->depth - 1].side;
        }
        if (tour->depth == 0) {
            return false;
        }
        tree_turn *turn = &tree->path[tour->depth - 1];
        turn->via++;
        tree->box[turn->axis] = cells_half(tree->loop, turn->axis, turn->side, 1);
    }
    tour->shared = tour->depth;
    tour_enter(tour);
    return true;
}
