#include "abstraction/partition/link.h"

#include <omp.h>
#include <stdlib.h>

#include "abstraction/partition/values.h"
#include "base/array.h"
#include "base/count.h"
#include "base/invariant.h"

enum {
    BATCH = 64,            /* Leaves that a thread takes at once. */
    SHARED_WORK = 5000000, /* Until then, one thread is quicker. */
    SLICES = 32,           /* The places at which a link can pause. */
    SHORT_WORK = 1000000,
    LEAST_EXPLORATION = 200000,
    LEAST_NEW_MODES = 256
};

struct linker {
    partition *self;
    const round_budget *budget;
    link_entry *entries;
    size_t entry_count, entry_capacity;
    node_id *queue; /* Leaves: first those of the last game, then those reached, by depth. */
    size_t queue_count, queue_capacity;
    uint64_t step_work, step_units, explored_work;
    size_t prepared;    /* How many of the last game's leaves have been stepped and drafted. */
    uint64_t work;      /* Apart from stepping. */
    uint64_t begun;     /* The partition's work when it was given the budget. */
    uint64_t plan_work; /* The most for one leaf, however much is left. */
    plan_limits limits; /* For each of the leaves in hand. */
    size_t held;        /* The last game's bytes. */
    size_t old_modes;   /* Those of the last game. */
    round_end end;
};

static bool succeeded(linker *link, bool allocated)
{
    if (!allocated) {
        link->end = ROUND_MEMORY;
    }
    return allocated;
}

static bool cover_nodes(linker *link)
{
    const size_t count = link->self->space.node_count;
    if (!succeeded(link, ARRAY_RESERVE(link->entries, link->entry_capacity, count))) {
        return false;
    }
    for (; link->entry_count < count; link->entry_count++) {
        link->entries[link->entry_count] = (link_entry){.depth = NO_DEPTH};
    }
    return true;
}

static void enqueue(linker *link, node_id leaf)
{
    if (succeeded(link, ARRAY_RESERVE(link->queue, link->queue_capacity, link->queue_count + 1))) {
        link->queue[link->queue_count++] = leaf;
    }
}

static void enqueue_leaves(linker *link, node_id at)
{
    const tree *space = &link->self->space;
    const node_id child = space->nodes[at].child;
    if (child != 0) {
        enqueue_leaves(link, child);
        enqueue_leaves(link, child + 1);
    } else if (space->cells[at].depth != NO_DEPTH && space->cells[at].bounded) {
        enqueue(link, at);
    }
}

static bool takes_a_step(const partition *self, node_id leaf, uint32_t depth)
{
    return depth < partition_horizon(self) && !self->space.nodes[leaf].over;
}

/* Collects the workers' work. */
static void charge(linker *link)
{
    partition *self = link->self;
    for (int i = 0; i < self->options->threads; i++) {
        const uint64_t stepping = planner_take_work(self->workers[i].planner);
        link->step_work += stepping;
        link->work += self->workers[i].drafter.work;
        self->work += stepping + self->workers[i].drafter.work;
        self->workers[i].drafter.work = 0;
    }
}

size_t partition_link_bytes(const partition *self)
{
    if (self->link == NULL) {
        return 0;
    }
    size_t bytes =
        self->link->entry_count * sizeof(link_entry) + self->link->queue_count * sizeof(node_id);
    for (int i = 0; i < self->options->threads; i++) {
        bytes += self->workers[i].drafter.bytes;
    }
    return bytes;
}

/* What it would hold if it made the game now. That is as large as the drafts. */
static size_t peak_bytes(const linker *link)
{
    const partition *self = link->self;
    return tree_bytes(&self->space) + self->plan_bytes + link->held +
           2 * partition_link_bytes(self) - link->entry_count * sizeof(link_entry);
}

static uint64_t work_left(const linker *link)
{
    return budget_most_work(link->budget, link->self->work - link->begun + link->explored_work);
}

/* Sets the limits for stepping `count` leaves, and ends the link if they have no memory. */
static void share_budget(linker *link, size_t count)
{
    partition *self = link->self;
    const size_t held = peak_bytes(link);
    succeeded(link, held <= partition_most_bytes(link->budget));
    quota_set(&self->room, budget_scratch(link->budget, held), self->options->threads);
    const uint64_t most = 1 + work_left(link) / larger(count, 1);
    link->limits = (plan_limits){0, smaller(link->plan_work, most), most, self->room.most / 4};
}

typedef struct {
    uint64_t units; /* Those stepped. */
    uint64_t work, bytes;
} leaf_cost;

static leaf_cost prepare_leaf(linker *link, partition_worker *worker, node_id leaf, bool *failed)
{
    tree_cell *cell = &link->self->space.cells[leaf];
    leaf_cost cost = {0};
    if (!takes_a_step(link->self, leaf, cell->depth)) {
        return cost;
    }
    const uint64_t work = planner_work(worker->planner) + worker->drafter.work;
    const size_t bytes = worker->drafter.bytes;
    /* Threads add no modes. The search does, in an order that is always the same. */
    if (cell->plan == NULL) {
        *failed |= planner_step(worker->planner, leaf, link->limits) == PLAN_NO_MEMORY;
        cost.units = (uint64_t)cell_units(cell);
    }
    if (cell->plan != NULL) {
        link->entries[leaf].draft = drafter_write(&worker->drafter, cell->plan);
        *failed |= link->entries[leaf].draft == NULL;
        /* The draft becomes a row of the game as well. */
        cost.bytes = cell->plan->bytes + 2 * (worker->drafter.bytes - bytes);
    }
    cost.work = planner_work(worker->planner) + worker->drafter.work - work;
    return cost;
}

/* Tests, or else steps and drafts, some queued leaves. Drafts read the tests of other leaves. */
static void prepare_leaves(linker *link, size_t from, size_t to, bool testing)
{
    partition *self = link->self;
    const size_t batch = to - from > (size_t)16 * BATCH ? BATCH : 1 + (to - from) / 16;
    bool failed = false;
    bool expired = false;
    uint64_t units = 0;
    uint64_t leaf_work = 0;
    uint64_t leaf_bytes = 0;
#pragma omp parallel num_threads(self->options->threads) if (self->work > SHARED_WORK) \
    reduction(|| : failed, expired) reduction(+ : units) reduction(max : leaf_work, leaf_bytes)
    {
        invariant_check_rounding();
#pragma omp for schedule(dynamic) nowait
        for (size_t first = from; first < to; first += batch) {
            partition_worker *worker = &self->workers[omp_get_thread_num()];
            expired = expired || stop_is_due(self->options->stop);
            for (size_t i = first; i < first + batch && i < to && !expired && !failed; i++) {
                if (!testing) {
                    const leaf_cost cost = prepare_leaf(link, worker, link->queue[i], &failed);
                    units += cost.units;
                    leaf_work = larger(leaf_work, cost.work);
                    leaf_bytes = larger(leaf_bytes, cost.bytes);
                    expired = cost.work > SHORT_WORK && stop_is_due(self->options->stop);
                } else if (!self->space.cells[link->queue[i]].tested) {
                    planner_test(worker->planner, link->queue[i]);
                }
            }
        }
    }
    link->step_units += units;
    self->costs.leaf_work = larger(self->costs.leaf_work, leaf_work);
    self->costs.leaf_bytes = larger(self->costs.leaf_bytes, leaf_bytes);
    link->end = expired ? ROUND_EXPIRED : failed ? ROUND_MEMORY : ROUND_DONE;
    charge(link);
}

static void extend_reach(partition *self, plan *step)
{
    const tree *space = &self->space;
    for (const plan_node *node = step->nodes; node < step->nodes + step->node_count; node++) {
        if (node->kind != FORK_LANDED) {
            continue;
        }
        const interval *landing = plan_intervals(step, node);
        interval *reach = tree_reach(space, space->cells[node->first].mode);
        for (size_t i = 0; i < space->axes; i++) {
            if (interval_is_bounded(landing[i])) {
                reach[i] = interval_hull(reach[i], landing[i]);
            }
        }
    }
    step->fresh = false;
}

/* Endless runs may find modes without end, and solving one costs far more than finding it. So the
 * last pass's work and memory for each say how many the next can have. */
static size_t affordable_modes(const linker *link)
{
    const pass_costs *costs = &link->self->costs;
    const round_budget *budget = link->budget;
    if (!link->self->loop->endless) {
        return SIZE_MAX;
    }
    double factor = lesser(2.0, (double)budget->bytes / (double)(costs->peak_bytes + 1));
    if (budget->left > 0) {
        factor = lesser(factor, (double)budget->left / (double)(costs->solve_work + 1));
    }
    return (size_t)(greater(factor, 1.0) * (double)link->old_modes) + LEAST_NEW_MODES;
}

static bool may_explore(linker *link)
{
    const partition *self = link->self;
    const uint64_t allowed = link->budget->work + LEAST_EXPLORATION;
    const size_t bytes = tree_bytes(&self->space) + self->plan_bytes;
    if (link->explored_work > smaller(allowed, work_left(link)) ||
        bytes > link->budget->bytes / 2 || self->space.mode_count > affordable_modes(link)) {
        return false;
    }
    if (stop_is_due(self->options->stop)) {
        link->end = ROUND_EXPIRED;
    }
    share_budget(link, 1);
    return link->end == ROUND_DONE;
}

/* Steps a leaf that the threads did not, and gives each new mode a cell where the runs land. */
static void explore(linker *link, node_id leaf)
{
    partition *self = link->self;
    tree *space = &self->space;
    const size_t modes = space->mode_count;
    const size_t cells = link->budget->cells;
    const size_t room = cells > space->leaf_count ? cells - space->leaf_count : 0;
    /* A new mode is cut along each side of its core. */
    const size_t fit = budget_free_bytes(link->budget, peak_bytes(link)) /
                       ((3 + 4 * space->axes) * tree_node_bytes(space));
    link->limits.modes = modes + smaller(room, fit);
    planner *first = self->workers[0].planner;
    if (succeeded(link, planner_step(first, leaf, link->limits) != PLAN_NO_MEMORY) &&
        space->cells[leaf].plan != NULL) {
        extend_reach(self, space->cells[leaf].plan);
        self->plan_bytes += space->cells[leaf].plan->bytes;
    }
    const size_t nodes = space->node_count;
    for (size_t mode = modes; mode < space->mode_count; mode++) {
        succeeded(link, tree_carve(space, space->modes[mode].root) != 0);
    }
    link->explored_work += tree_box_work(space) * (space->node_count - nodes);
    link->step_units += (uint64_t)cell_units(&space->cells[leaf]);
    cover_nodes(link);
}

/* Completes what the threads left undone for a leaf that the search has reached. */
static void complete_leaf(linker *link, node_id leaf)
{
    partition *self = link->self;
    const tree *space = &self->space;
    partition_worker *worker = &self->workers[0];
    if (!space->cells[leaf].bounded) {
        return;
    }
    if (!space->cells[leaf].tested) {
        planner_test(worker->planner, leaf);
    }
    if (takes_a_step(self, leaf, link->entries[leaf].depth)) {
        if (space->cells[leaf].plan == NULL && may_explore(link)) {
            explore(link, leaf);
        }
        if (space->cells[leaf].plan == NULL) {
            self->unexplored = true;
        } else if (link->end == ROUND_DONE) {
            link->entries[leaf].draft = drafter_write(&worker->drafter, space->cells[leaf].plan);
            succeeded(link, link->entries[leaf].draft != NULL &&
                                peak_bytes(link) <= partition_most_bytes(link->budget));
        }
    }
    link->explored_work += planner_take_work(worker->planner) + 200;
}

static void reach_node(linker *link, node_id at, uint32_t depth)
{
    if (link->entries[at].depth != NO_DEPTH) {
        return;
    }
    link->entries[at].depth = depth;
    const node_id child = link->self->space.nodes[at].child;
    if (child == 0) {
        enqueue(link, at);
    } else {
        reach_node(link, child, depth);
        reach_node(link, child + 1, depth);
    }
}

static void reach_successors(linker *link, const uint32_t *row, uint32_t depth)
{
    const uint32_t *node = row + 1;
    for (size_t i = 0; i < row[0]; i++, node += game_node_words(*node)) {
        const size_t count = game_head_kind(*node) == GAME_SET ? game_head_count(*node) : 0;
        for (size_t j = 1; j <= count; j++) {
            if (node[j] >= GAME_ENDS && !link->entries[node[j]].state) {
                link->entries[node[j]].state = true;
                reach_node(link, node[j], depth);
            }
        }
    }
}

static void search(linker *link)
{
    partition *self = link->self;
    link->queue_count = 0;
    self->unexplored = false;
    for (size_t i = 0; i < self->space.start_count; i++) {
        reach_node(link, self->space.starts[i], 0);
    }
    for (size_t i = 0; i < link->queue_count && link->end == ROUND_DONE; i++) {
        const node_id leaf = link->queue[i];
        if (link->entries[leaf].draft == NULL) {
            complete_leaf(link, leaf);
        }
        link_entry *entry = &link->entries[leaf];
        if (entry->depth >= partition_horizon(self)) {
            entry->draft = NULL;
        }
        if (entry->draft != NULL) {
            link->work += 40 + 2 * entry->draft[0];
            reach_successors(link, entry->draft + 1, entry->depth + 1);
        }
        if (i % 4096 == 4095 && stop_is_due(self->options->stop)) {
            link->end = ROUND_EXPIRED;
        }
    }
}

static void record_new_plans(linker *link, size_t from, size_t to)
{
    partition *self = link->self;
    for (size_t i = from; i < to; i++) {
        plan *step = self->space.cells[link->queue[i]].plan;
        if (step != NULL && step->fresh) {
            extend_reach(self, step);
            self->plan_bytes += step->bytes;
        }
    }
}

static linker *begin_link(partition *self)
{
    linker *link = calloc(1, sizeof(linker));
    if (link == NULL) {
        return NULL;
    }
    link->self = self;
    link->held = game_bytes(&self->rules) + self->rules.state_count * sizeof(node_id);
    link->old_modes = self->space.mode_count;
    /* A wide cell can fork without end, and its halves will be cheaper. */
    link->plan_work = SHORT_WORK + self->work / 16;
    for (size_t i = 0; i < self->space.mode_count; i++) {
        enqueue_leaves(link, self->space.modes[i].root);
    }
    if (cover_nodes(link) && link->end == ROUND_DONE) {
        prepare_leaves(link, 0, link->queue_count, true);
    }
    return link;
}

static void finish_link(linker *link)
{
    partition *self = link->self;
    const uint64_t before = link->work;
    search(link);
    const size_t bytes = link->held + partition_link_bytes(self);
    if (link->end == ROUND_DONE && succeeded(link, partition_assemble(self, link->entries))) {
        /* The game may be exported before it is solved. */
        partition_reset_values(self);
        self->stage = STAGE_SOLVE;
    }
    link->work += 60 * self->space.node_count + game_bytes(&self->rules);
    link->step_work += link->explored_work;
    self->work += link->work - before + link->explored_work;
    charge(link);
    self->costs.link_work = link->work;
    self->costs.link_bytes = bytes;
    if (link->step_units > 0) {
        self->costs.step_work = (double)link->step_work / (double)link->step_units;
    }
}

/* So few leaves that they fit the budget even if all are twice as costly as any so far. */
static size_t safe_slice(const linker *link)
{
    const pass_costs *costs = &link->self->costs;
    const size_t bytes = budget_scratch(link->budget, peak_bytes(link)) / 3;
    const uint64_t fit =
        smaller(work_left(link) / (costs->leaf_work + 1), bytes / (costs->leaf_bytes + 1));
    return costs->leaf_work > 0 ? 1 + fit / 2 : 1;
}

round_end partition_link(partition *self, const round_budget *budget, uint64_t pause)
{
    const uint64_t begun = self->work;
    if (self->link == NULL && (self->link = begin_link(self)) == NULL) {
        return ROUND_MEMORY;
    }
    linker *link = self->link;
    link->budget = budget;
    link->begun = begun;
    const double pass = self->costs.units * self->costs.step_work + SHORT_WORK;
    const double share = greater(1.0 / SLICES, SHORT_WORK / pass);
    const size_t slice = 1 + (size_t)(share * (double)link->queue_count);
    while (link->prepared < link->queue_count && link->end == ROUND_DONE && self->work < pause) {
        const size_t from = link->prepared;
        const size_t count = smaller(smaller(slice, safe_slice(link)), link->queue_count - from);
        share_budget(link, count);
        if (link->end == ROUND_DONE) {
            link->prepared += count;
            prepare_leaves(link, from, link->prepared, false);
            record_new_plans(link, from, link->prepared);
        }
    }
    if (link->end == ROUND_DONE) {
        if (self->work >= pause) {
            return ROUND_DONE;
        }
        share_budget(link, 1);
    }
    if (link->end == ROUND_DONE) {
        finish_link(link);
    }
    const round_end end = link->end;
    partition_drop_link(self);
    return end;
}

void partition_drop_link(partition *self)
{
    if (self->link != NULL) {
        for (int i = 0; i < self->options->threads; i++) {
            drafter_clear(&self->workers[i].drafter);
        }
        free(self->link->entries);
        free(self->link->queue);
        free(self->link);
        self->link = NULL;
    }
}
