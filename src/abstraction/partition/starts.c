#include "abstraction/partition/starts.h"

#include <stdlib.h>

#include "base/tuning.h"
#include "markov/game_graph.h"

static void publish_leaf(void *context, node_id leaf)
{
    partition *self = context;
    tree_cell *cell = &self->space.cells[leaf];
    interval bounds = NO_RUNS;
    if (cell->on_arrival & MAY_GO_ON) {
        bounds = game_bounds(self->solver.values[cell->state]);
    }
    bounds.lo = (cell->on_arrival & MAY_END_SAFE) ? 0.0 : bounds.lo;
    bounds.hi = (cell->on_arrival & MAY_FAIL) ? 1.0 : bounds.hi;
    cell->bounds = bounds_meet(cell->bounds, bounds, CELL_PROBABILITY);
}

void partition_publish(partition *self)
{
    tree_visit_starts(&self->space, publish_leaf, self);
    for (size_t at = GAME_ENDS; self->loop->endless && at < self->space.node_count; at++) {
        tree_cell *cell = &self->space.cells[at];
        cell->never_fails |=
            !self->space.nodes[at].ended && self->solver.values[cell->state][1] == 0.0;
    }
}

typedef struct {
    const partition *self;
    cell_visitor visit;
    void *context;
} cell_tour;

static void show_box(const cell_tour *tour, node_id at, interval bounds)
{
    tree_full_box(tour->self->box, &tour->self->space, at);
    tour->visit(tour->context, tour->self->box, bounds);
}

static void show_leaf(void *context, node_id leaf)
{
    const cell_tour *tour = context;
    show_box(tour, leaf, tour->self->space.cells[leaf].bounds);
}

void partition_cells(const void *handle, cell_visitor visit, void *context)
{
    const partition *self = handle;
    if (self->space.start_count == 0) {
        cells_initial_box(self->box, self->loop);
        visit(context, self->box, (interval){0.0, 1.0});
    }
    tree_visit_starts(&self->space, show_leaf, &(cell_tour){self, visit, context});
}

invariant_part partition_part(const kd_tree *space, node_id leaf)
{
    const tree_cell *cell = &space->cells[leaf];
    if (!cell->never_fails || space->nodes[leaf].ended) {
        return PART_NONE;
    }
    return (cell->on_arrival & MAY_FAIL) != 0 ? PART_EDGE : PART_INNER;
}

static void show_part(const cell_tour *tour, node_id at, invariant_part part)
{
    if (part != PART_NONE) {
        show_box(tour, at, (interval){0.0, part == PART_EDGE ? 1.0 : 0.0});
    }
}

/* Returns what all of a subtree is. If its halves differ, it shows them and returns PART_NONE. */
static invariant_part show_invariant(const cell_tour *tour, node_id at)
{
    const kd_tree *space = &tour->self->space;
    const node_id child = space->nodes[at].child;
    if (child == 0) {
        return partition_part(space, at);
    }
    const invariant_part low = show_invariant(tour, child);
    const invariant_part high = show_invariant(tour, child + 1);
    if (low == high) {
        return low;
    }
    show_part(tour, child, low);
    show_part(tour, child + 1, high);
    return PART_NONE;
}

void partition_invariant(const void *handle, cell_visitor visit, void *context)
{
    const partition *self = handle;
    const cell_tour tour = {self, visit, context};
    /* A timed model's cells hold at one step only. */
    for (size_t i = 0; !self->loop->timed && i < self->space.mode_count; i++) {
        const node_id root = self->space.modes[i].root;
        show_part(&tour, root, show_invariant(&tour, root));
    }
}

static void count_cell(void *context, const interval *box, interval bounds)
{
    partition *self = context;
    cell_tally_add(&self->tally, self->loop, box, bounds);
}

void partition_count(partition *self)
{
    self->tally = (cell_tally){0};
    partition_cells(self, count_cell, self);
    cell_tally_close(&self->tally, self->loop);
    self->work += tuning->partition_tally_work * self->tally.count;
}

static interval look_below(const kd_tree *space, node_id at, const interval *box)
{
    const tree_node *node = &space->nodes[at];
    if (node->child == 0) {
        return space->cells[at].bounds;
    }
    /* Starts are never cut along the memory of faults, which the box does not have. */
    const interval side = box[space->variables[node->axis]];
    if (side.hi <= node->cut || side.lo >= node->cut) {
        return look_below(space, node->child + (side.hi > node->cut), box);
    }
    return interval_hull(look_below(space, node->child, box),
                         look_below(space, node->child + 1, box));
}

/* Goes through the box's values of the integers from `variable` on. `index` places the earlier. */
static interval look_in_modes(const kd_tree *space, const interval *box, size_t variable,
                              size_t index)
{
    const model *loop = space->loop;
    while (variable < loop->state_count && loop->variables[variable].kind != VARIABLE_INTEGER) {
        variable++;
    }
    if (variable == loop->state_count) {
        return look_below(space, space->starts[index], box);
    }
    const interval whole = {ceil(loop->variables[variable].low.lo),
                            floor(loop->variables[variable].high.hi)};
    const interval side = interval_meet(whole, box[variable]);
    if (ceil(side.lo) > side.hi) {
        return (interval){0.0, 1.0};
    }
    index *= (size_t)(whole.hi - whole.lo) + 1;
    interval bounds = NO_RUNS;
    for (size_t i = (size_t)(ceil(side.lo) - whole.lo); i <= (size_t)(side.hi - whole.lo); i++) {
        bounds = interval_hull(bounds, look_in_modes(space, box, variable + 1, index + i));
    }
    return bounds;
}

interval partition_lookup(const void *handle, const interval *box)
{
    const partition *self = handle;
    return self->space.start_count == 0 ? (interval){0.0, 1.0}
                                        : look_in_modes(&self->space, box, 0, 0);
}

typedef struct {
    const partition *self;
    step_graph *graph;
    const graph_id *states;
} entry_tour;

/* A leaf that is newer than the game has its ancestor's state, which covers it. */
static void add_entry(void *context, node_id leaf)
{
    const entry_tour *tour = context;
    const tree_cell *cell = &tour->self->space.cells[leaf];
    graph_id ways[3] = {GRAPH_UNKNOWN};
    size_t count = 0;
    if (cell->on_arrival & MAY_FAIL) {
        ways[count++] = GRAPH_FAILED;
    }
    if (cell->on_arrival & MAY_END_SAFE) {
        ways[count++] = GRAPH_SAFE;
    }
    if (cell->on_arrival & MAY_GO_ON) {
        ways[count++] = tour->states != NULL ? tour->states[cell->state] : GRAPH_UNKNOWN;
    }
    graph_add_entry(tour->graph,
                    graph_fork(tour->graph, FORK_CASES, ways, count > 0 ? count : 1, NULL, NULL));
}

uint64_t partition_graph(const void *handle, step_graph *graph, const round_budget *budget)
{
    (void)budget;
    const partition *self = handle;
    graph_id *states = self->game.state_count > 0 ? game_to_graph(graph, &self->game) : NULL;
    if (self->space.start_count == 0) {
        graph_add_entry(graph, GRAPH_UNKNOWN);
    }
    tree_visit_starts(&self->space, add_entry, &(entry_tour){self, graph, states});
    free(states);
    return 0;
}
