#include "abstraction/partition/split.h"

#include <stdlib.h>
#include <string.h>

#include "abstraction/partition/values.h"

enum {
    MOST_LEVELS = 4, /* How often one pass may double a cell. */
    MOST_DETAIL = 24,
    POLL_WORK = 1000000,
    RANKS = 1024,
    RANK_SHIFT = 48 /* Sixteen ranks to a factor of two. */
};

/* The last of the blame is spread thinly, and is better judged again after the rest. */
static const double BLAME_TO_MEET = 0.998;

/* The doublings that a cell deserves, best first. */
typedef struct {
    size_t count;
    size_t axis[MOST_LEVELS]; /* The number of axes stands for the noise. */
    size_t rank[MOST_LEVELS];
    double gain[MOST_LEVELS], units[MOST_LEVELS];
} proposal;

static size_t rank_of(double gain_per_unit)
{
    const uint64_t rank = double_bits(1.0 + gain_per_unit) - double_bits(1.0);
    return rank >> RANK_SHIFT < RANKS ? (size_t)(rank >> RANK_SHIFT) : RANKS - 1;
}

/* Halving an axis removes half of its blame, and doubles the cost of going on. */
static void propose(proposal *offer, const partition *self, const blame *found, size_t state)
{
    const node_id leaf = self->node_of[state];
    const uint64_t *shares = found->shares + state * found->size;
    double units = 0.0;
    memset(offer->axis, 0, sizeof offer->axis);
    for (offer->count = 0; offer->count < MOST_LEVELS; offer->count++) {
        const size_t level = offer->count;
        offer->gain[level] = 0.0;
        for (size_t axis = 0; axis < found->size; axis++) {
            double gain = (double)shares[axis];
            for (size_t i = 0; i < level; i++) {
                gain *= offer->axis[i] == axis ? 0.5 : 1.0;
            }
            if (gain > offer->gain[level]) {
                offer->gain[level] = gain;
                offer->axis[level] = axis;
            }
        }
        if (offer->gain[level] == 0.0) {
            return;
        }
        units = level == 0 ? cell_units(&self->space.cells[leaf]) : 2.0 * units;
        offer->units[level] = units;
        offer->rank[level] = rank_of(offer->gain[level] / units);
    }
}

/* The doublings of rank `least` are taken while `units` last, and all better ones. */
typedef struct {
    size_t least;
    double units;
} cutoff;

static cutoff find_cutoff(const partition *self, const blame *found, double units)
{
    double gains[RANKS] = {0.0};
    double costs[RANKS] = {0.0};
    double total = 0.0;
    for (size_t state = GAME_ENDS; state < self->rules.state_count; state++) {
        proposal offer;
        propose(&offer, self, found, state);
        for (size_t i = 0; i < offer.count; i++) {
            gains[offer.rank[i]] += i == 0 ? offer.gain[i] : 0.0;
            costs[offer.rank[i]] += offer.units[i];
        }
        total += offer.count > 0 ? offer.gain[0] : 0.0;
    }
    double wanted = BLAME_TO_MEET * total;
    size_t rank = RANKS - 1;
    for (; rank > 0 && costs[rank] < units && gains[rank] < wanted; rank--) {
        units -= costs[rank];
        wanted -= gains[rank];
    }
    return (cutoff){rank, units};
}

typedef struct {
    partition *self;
    size_t cells, nodes; /* The most that there is room for. */
    bool changed, full, failed;
} splitter;

static void drop_plan(partition *self, node_id leaf)
{
    tree_cell *cell = &self->space.cells[leaf];
    if (cell->plan != NULL) {
        self->plan_bytes -= cell->plan->bytes;
        free(cell->plan);
        cell->plan = NULL;
    }
}

static bool has_room(splitter *work)
{
    const bool room = work->self->space.leaf_count < work->cells;
    work->full = work->full || !room;
    const tree *space = &work->self->space;
    work->failed = work->failed || space->node_count + 4 * space->axes > work->nodes;
    return room && !work->failed;
}

static void refine_leaf(splitter *work, node_id leaf, const size_t *axes, size_t count)
{
    tree *space = &work->self->space;
    if (count == 0) {
        return;
    }
    if (axes[0] == space->axes) {
        tree_cell *cell = &space->cells[leaf];
        if (!cell->finest) {
            drop_plan(work->self, leaf);
            cell->finest = ++cell->detail == MOST_DETAIL;
            work->changed = true;
        }
    } else if (tree_can_halve(space, leaf, axes[0]) && has_room(work)) {
        drop_plan(work->self, leaf);
        const node_id low = tree_halve(space, leaf, axes[0]);
        work->failed = low == 0;
        if (work->failed) {
            return;
        }
        work->changed = true;
        refine_leaf(work, low, axes + 1, count - 1);
        leaf = low + 1;
    }
    refine_leaf(work, leaf, axes + 1, count - 1);
}

static void carve(splitter *work, node_id leaf)
{
    if (has_room(work)) {
        work->failed = tree_carve(&work->self->space, leaf) == 0;
        work->changed = true;
    }
}

round_end partition_split(partition *self, const blame *found, double units,
                          const round_budget *budget)
{
    cutoff limit = find_cutoff(self, found, units);
    const size_t nodes = self->space.node_count;
    const size_t held = partition_bytes(self) + game_solver_bytes(&self->solver);
    const size_t more = budget_free_bytes(budget, held) / tree_node_bytes(&self->space);
    splitter work = {.self = self, .cells = budget->cells, .nodes = nodes + more};
    const uint64_t node_work = 80 + tree_box_work(&self->space);
    uint64_t poll = POLL_WORK;
    for (size_t state = GAME_ENDS; state < self->rules.state_count && !work.failed; state++) {
        const uint64_t spent = node_work * (self->space.node_count - nodes);
        if (spent > poll) {
            poll = spent + POLL_WORK;
            if (spent > budget_most_work(budget, 0) / 2 || stop_is_due(self->options->stop)) {
                break;
            }
        }
        proposal offer;
        propose(&offer, self, found, state);
        size_t levels = 0;
        for (; levels < offer.count && offer.rank[levels] >= limit.least; levels++) {
            if (offer.rank[levels] == limit.least) {
                if (limit.units <= 0.0) {
                    break;
                }
                limit.units -= offer.units[levels];
            }
        }
        const node_id leaf = self->node_of[state];
        if (levels > 0 && !self->space.cells[leaf].bounded) {
            carve(&work, leaf);
        } else {
            refine_leaf(&work, leaf, offer.axis, levels);
        }
    }
    self->work += 60 * self->rules.state_count + node_work * (self->space.node_count - nodes);
    if (work.failed) {
        return ROUND_MEMORY;
    }
    return work.changed ? ROUND_DONE : work.full ? ROUND_CELLS : ROUND_STALLED;
}
