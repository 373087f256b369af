/* A path follows the gap through the game, at random, to where it arises: mostly a guard that cuts
 * a cell. Whether a run passes that guard is uncertain by the width of every cell on the way,
 * stretched by the steps in between. Carrying the guard's normal back along the path gives each
 * cell and axis its part of that uncertainty, and they share the blame in proportion. */
#include <stdlib.h>
#include <string.h>

#include "abstraction/partition/blame.h"

enum {
    LONGEST_PATH = 2048
};

static const double UNIT = 0x1p24;
/* The shares of paths that follow the upper bound, and of those that keep the whole horizon. */
static const double UPPER_FOR_MEANS = 0.7, UPPER_FOR_WORST = 0.85, FULL_HORIZON = 0.2;
/* The share of steps that may go to any successor. */
static const double STRAYING = 0.05;
/* At this share of its last value, an upper bound has stopped rising. */
static const float SATURATED = 0.95F;

typedef struct {
    uint32_t state;
    uint16_t slope; /* Of the landing that the path took. */
} visit;

struct tracer {
    const partition *owner;
    const tree *space;
    planner *planner;
    blame *found;
    game_scratch scratch;
    uint64_t random, work;
    int side; /* The bound that the path follows: 0 for the lower and 1 for the upper. */
    visit visits[LONGEST_PATH + 1];
    size_t length;
    double *parts;  /* found->size for each visit. */
    double *moves;  /* A slope: how the guard moves over the cell in hand. */
    double *normal; /* How it moves with each variable at that cell. */
    /* What the path ended at. */
    const float *source;
    bool by_noise;
};

tracer *tracer_new(const partition *self, planner *tester, blame *found)
{
    tracer *path = calloc(1, sizeof(tracer));
    if (path == NULL) {
        return NULL;
    }
    const size_t horizon = partition_horizon(self);
    const size_t visits = 1 + (horizon < LONGEST_PATH ? horizon : LONGEST_PATH);
    path->owner = self;
    path->space = &self->space;
    path->planner = tester;
    path->found = found;
    path->parts = calloc(visits * found->size + 16, sizeof(double));
    path->moves = calloc(slope_size(path->space) + 16, sizeof(double));
    path->normal = calloc(slope_size(path->space) + 16, sizeof(double));
    if (!game_scratch_create(&path->scratch, game_most_nodes(&self->rules)) ||
        path->parts == NULL || path->moves == NULL || path->normal == NULL) {
        tracer_free(path);
        return NULL;
    }
    return path;
}

void tracer_free(tracer *self)
{
    if (self != NULL) {
        game_scratch_free(&self->scratch);
        free(self->parts);
        free(self->moves);
        free(self->normal);
        free(self);
    }
}

/* SplitMix64. */
static uint64_t draw_bits(tracer *self)
{
    uint64_t z = self->random += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
}

static double draw(tracer *self)
{
    return (double)(int64_t)(draw_bits(self) >> 11U) * 0x1p-53;
}

/* Draws one of a stream of weighted items. */
typedef struct {
    double total;
    uint32_t chosen;
} lottery;

static void offer(tracer *self, lottery *pick, uint32_t item, double weight)
{
    if (weight > 0.0) {
        pick->total += weight;
        pick->chosen = draw(self) * pick->total < weight ? item : pick->chosen;
    }
}

static double gap_of(game_value value)
{
    return greater(value[0] + value[1], 0.0);
}

static double half_width(interval side)
{
    return 0.5 * side.hi - 0.5 * side.lo;
}

/* Roughly the share of a landing that falls in a node. Any that is listed gets some. */
static double overlap(const tree *space, node_id at, const interval *landing)
{
    const interval *box = tree_box(space, at);
    double share = 1.0;
    for (size_t i = 0; i < space->axes; i++) {
        const double whole = half_width(landing[i]);
        if (whole > 0.0 && whole < INFINITY) {
            const double part = greater(half_width(interval_meet(box[i], landing[i])), 0.0);
            const double touch = 0.1 * lesser(half_width(box[i]), whole);
            share *= (part + touch) / whole + 1e-6;
        }
    }
    return share;
}

/* Draws among a set's states that have a gap, and whose bound on the path's side is `least` or
 * more. GAME_UNKNOWN if there is none. */
static uint32_t pick_member(tracer *self, const uint32_t *set, const interval *landing,
                            const game_sketch *values, float least)
{
    lottery pick = {.chosen = GAME_UNKNOWN};
    for (size_t i = 1; i <= game_head_count(set[0]); i++) {
        const game_sketch value = values[set[i]];
        const double gap = (double)value[0] + (double)value[1];
        if (gap > 0.0 && value[self->side] >= least) {
            offer(self, &pick, set[i],
                  gap * overlap(self->space, self->owner->node_of[set[i]], landing));
            self->work += 30;
        }
    }
    return pick.chosen;
}

/* Picks a leaf of a set: mostly one that gives the set its bound, since only that one's width
 * shows in the result. GAME_UNKNOWN if none has a gap. */
static uint32_t pick_successor(tracer *self, const uint32_t *set, const interval *landing,
                               const game_sketch *values)
{
    const bool strays = draw(self) < STRAYING;
    for (;;) {
        const size_t count = game_head_count(set[0]);
        float extreme = -1.0F;
        for (size_t i = 1; i <= count && !strays; i++) {
            const game_sketch value = values[set[i]];
            if (value[0] + value[1] > 0.0F && value[self->side] > extreme) {
                extreme = value[self->side];
            }
        }
        const uint32_t state = pick_member(self, set, landing, values, extreme);
        self->work += 60 + 5 * count;
        const uint32_t *row = game_row(&self->owner->rules, state);
        if (row[0] != 0) {
            return state;
        }
        set = row + 1;
    }
}

static double chance_of(const tracer *self, const plan *step, const plan_node *fork, size_t index)
{
    if (fork->kind == FORK_RANDOM) {
        return interval_middle(plan_intervals(step, fork)[index]);
    }
    const game_rate *rates = self->owner->rules.rates;
    double rest = 1.0;
    for (size_t i = 1; i < fork->count; i++) {
        const rate *range = &rates[step->nodes[fork->first + i].label].range;
        const double chance = 0.5 * (range->least.lo + range->most.hi);
        if (i == index) {
            return chance;
        }
        rest -= chance;
    }
    return greater(rest, 0.0);
}

/* How much of a fork's gap is that of one branch. */
static double branch_gap(const tracer *self, const plan *step, size_t at, size_t index)
{
    const plan_node *fork = &step->nodes[at];
    const game_value whole = self->scratch.nodes[at];
    const game_value value = self->scratch.nodes[fork->first + index];
    switch ((fork_kind)fork->kind) {
    case FORK_WORST:
        return value[1] == whole[1] ? gap_of(value) : 0.0;
    case FORK_BEST:
        return value[0] == whole[0] ? gap_of(value) : 0.0;
    case FORK_RANDOM:
    case FORK_FAULTS:
        return gap_of(value) * chance_of(self, step, fork, index);
    default:
        return gap_of(value) / fork->count;
    }
}

/* Picks a branch, or returns 0 after noting that the fork itself makes the gap. */
static size_t pick_branch(tracer *self, const plan *step, size_t at)
{
    const plan_node *fork = &step->nodes[at];
    const game_value whole = self->scratch.nodes[at];
    lottery pick = {0};
    for (uint32_t i = 0; i < fork->count; i++) {
        offer(self, &pick, fork->first + i, branch_gap(self, step, at, i));
    }
    self->work += 10 * (uint64_t)fork->count;
    const bool has_guards = fork->kind == FORK_CASES || fork->kind == FORK_ACTIONS;
    if (has_guards || fork->reads_set) {
        offer(self, &pick, 0, gap_of(whole) - pick.total);
    }
    if (pick.chosen == 0) {
        lottery guard = {.chosen = fork->slope};
        for (size_t i = fork->first; i < fork->first + fork->count; i++) {
            const game_value value = self->scratch.nodes[i];
            const bool extreme = value[0] == whole[0] || value[1] == whole[1];
            if (step->nodes[i].guard != NO_SLOPE) {
                offer(self, &guard, step->nodes[i].guard, extreme ? 1.0 : 0.01);
            }
        }
        self->source = plan_slope(step, self->space, (uint16_t)guard.chosen);
    }
    return pick.chosen;
}

static const uint32_t *node_in_row(const uint32_t *row, size_t index)
{
    const uint32_t *node = row + 1;
    for (size_t i = row[0] - 1; i > index; i--) {
        node += game_node_words(*node);
    }
    return node;
}

static bool is_bounded(const interval *box, size_t sides)
{
    for (size_t i = 0; i < sides; i++) {
        if (!interval_is_bounded(box[i])) {
            return false;
        }
    }
    return true;
}

/* Takes the path one step on from its last visit. False if it ends there. */
static bool advance(tracer *self, const plan *step, const game_sketch *next)
{
    const game *rules = &self->owner->rules;
    visit *last = &self->visits[self->length - 1];
    const uint32_t *row = game_row(rules, last->state);
    game_estimate(&self->scratch, rules, last->state, next);
    self->work += 100 + 15 * (uint64_t)row[0];
    size_t at = 0;
    bool sliced = false;
    while (step->nodes[at].count != 0) {
        sliced = sliced || step->nodes[at].sliced;
        at = pick_branch(self, step, at);
        if (at == 0) {
            return false;
        }
    }
    const plan_node *node = &step->nodes[at];
    if (node->kind != FORK_LANDED) {
        self->by_noise = sliced;
        return false;
    }
    const interval *landing = plan_intervals(step, node);
    if (sliced && !is_bounded(landing, self->space->axes)) {
        self->by_noise = true;
        return false;
    }
    const uint32_t state = pick_successor(self, node_in_row(row, at), landing, next);
    if (state == GAME_UNKNOWN) {
        return false;
    }
    last->slope = node->slope;
    self->visits[self->length++] = (visit){state, NO_SLOPE};
    return true;
}

static node_id node_visited(const tracer *self, size_t index)
{
    return self->owner->node_of[self->visits[index].state];
}

/* Whether the test on a start makes this path's part of the gap. */
static bool ends_at_start(tracer *self, node_id start)
{
    const tree_cell *cell = &self->space->cells[start];
    if (cell->on_arrival == MAY_GO_ON) {
        return false;
    }
    const double later =
        (cell->on_arrival & MAY_GO_ON) ? gap_of(self->owner->solver.values[cell->state]) : 0.0;
    return draw(self) * (cell->bounds.hi - cell->bounds.lo) >= 0.5 * later;
}

/* The steps that a path has. Where the upper bound has stopped rising, all successors look alike,
 * and only a shorter horizon shows the way to failure. */
static size_t steps_for(tracer *self, const tree_cell *start)
{
    const partition *owner = self->owner;
    const game_solver *solver = &owner->solver;
    const size_t horizon = partition_horizon(owner);
    if (self->side == 0 || start->at_horizon != MAY_END_SAFE || owner->rules.layered ||
        draw(self) < FULL_HORIZON) {
        return horizon;
    }
    /* An endless model's last sketch is of no finite horizon. */
    const size_t last =
        solver->sketch_count - 1 - (owner->loop->endless && solver->sketch_count > 1);
    const game_sketch top = solver->sketches[last][start->state];
    size_t low = 0;
    for (size_t high = last; low < high; self->work += 20) {
        const size_t middle = (low + high) / 2;
        if (solver->sketches[middle][start->state][1] < SATURATED * top[1]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const game_sketch then = solver->sketches[low][start->state];
    const bool helps = (low < last || owner->loop->endless) && then[0] + then[1] > 0.5F * top[1];
    return helps ? low * solver->stride : horizon;
}

static void walk(tracer *self, node_id start)
{
    const partition *owner = self->owner;
    self->visits[0] = (visit){self->space->cells[start].state, NO_SLOPE};
    self->length = 1;
    self->source = NULL;
    self->by_noise = false;
    if (ends_at_start(self, start)) {
        self->source = planner_edge(self->planner, start, false, draw_bits(self));
        return;
    }
    for (size_t left = steps_for(self, &self->space->cells[start]); self->length <= LONGEST_PATH;
         left--) {
        const node_id at = node_visited(self, self->length - 1);
        const tree_cell *cell = &self->space->cells[at];
        if (left == 0 && cell->bounded && cell_end(cell) == GAME_UNKNOWN) {
            self->source = planner_edge(self->planner, at, true, draw_bits(self));
        }
        if (left == 0 || cell->plan == NULL ||
            !advance(self, cell->plan, game_solver_sketch(&owner->solver, left - 1))) {
            return;
        }
    }
}

/* A side's width in units of its mode's core, or after the last axis that of a slice of noise. It
 * is 0 for what cannot be halved. */
static double relative_width(const tree *space, node_id at, size_t axis)
{
    const tree_cell *cell = &space->cells[at];
    if (axis == space->axes) {
        const bool can_slice = cell->plan != NULL && cell->plan->sliced && !cell->finest;
        return can_slice ? 0.125 / (double)(1U << cell->detail) : 0.0;
    }
    const double core = half_width(tree_core(space, cell->mode)[axis]);
    const double own = half_width(tree_box(space, at)[axis]);
    return own > 0.0 && tree_can_halve(space, at, axis) ? own / greater(core, own) : 0.0;
}

/* Sets `moves` for the cell where the path ended. Without a slope, any direction is as good. */
static void start_moves(tracer *self, node_id at)
{
    const size_t axes = self->space->axes;
    double size = 0.0;
    for (size_t i = 0; i < axes + 2; i++) {
        self->moves[i] = self->source != NULL ? self->source[i] : 0.0;
        size += fabs(self->moves[i]);
    }
    if (size > 0.0) {
        return;
    }
    for (size_t i = 0; i <= axes; i++) {
        const double width = relative_width(self->space, at, i);
        self->moves[i] = i == axes || draw(self) < 0.5 ? width : -width;
        size += width;
    }
    self->moves[axes] += self->by_noise ? 16.0 * size : 0.0;
    self->moves[axes + 1] = 0.0;
}

/* Sets `moves` for a cell from the normal at its successor. */
static bool pull_back(tracer *self, node_id at, uint16_t landing)
{
    const size_t size = slope_size(self->space);
    const size_t axes = self->space->axes;
    const float *slope = plan_slope(self->space->cells[at].plan, self->space, landing);
    memset(self->moves, 0, size * sizeof(double));
    double total = 0.0;
    for (size_t j = 0; j < axes && slope != NULL; j++, slope += size) {
        for (size_t i = 0; i < size; i++) {
            self->moves[i] += (i < axes ? self->normal[j] : fabs(self->normal[j])) * slope[i];
            total += fabs(self->moves[i]);
        }
    }
    return total > 0.0 && total < 1e150;
}

/* Turns `moves` into a cell's parts of the blame and its normal. Returns the parts' sum. */
static double take_parts(tracer *self, node_id at, double *parts)
{
    const size_t axes = self->space->axes;
    double linear = 0.0;
    double widths = 0.0;
    for (size_t i = 0; i <= axes; i++) {
        const double radius = i < axes ? half_width(tree_box(self->space, at)[i]) : 0.0;
        self->normal[i] = radius > 0.0 ? self->moves[i] / radius : 0.0;
        parts[i] = relative_width(self->space, at, i);
        widths += parts[i];
        linear += parts[i] > 0.0 ? fabs(self->moves[i]) : 0.0;
    }
    /* What is not linear may come from any axis, even one that seems not to matter. */
    const double rest = self->moves[axes + 1];
    double total = 0.0;
    for (size_t i = 0; i <= axes; i++) {
        if (parts[i] > 0.0) {
            const double own = fabs(self->moves[i]);
            const double guess = parts[i] / widths + (linear > 0.0 ? own / linear : 0.0);
            /* The root spreads the blame: a linear estimate overrates the early steps. */
            parts[i] = sqrt(own + rest * guess);
            total += parts[i];
        }
    }
    return total;
}

static void add_blame(tracer *self, uint32_t state, size_t axis, double share)
{
    const uint64_t amount = (uint64_t)(int64_t)(share * UNIT);
    if (amount > 0) {
        __atomic_fetch_add(&self->found->shares[state * self->found->size + axis], amount,
                           __ATOMIC_RELAXED);
    }
}

/* An unbounded leaf is a reason to carve it, and also to suspect the cells that land in it. */
static bool leave_unbounded(tracer *self, node_id at)
{
    add_blame(self, self->visits[--self->length].state, 0, 0.5);
    const interval *core = tree_core(self->space, self->space->cells[at].mode);
    for (size_t i = 0; i < self->space->axes; i++) {
        const interval side = tree_box(self->space, at)[i];
        const bool open = (side.lo == -INFINITY) != (side.hi == INFINITY);
        self->normal[i] = open && half_width(core[i]) > 0.0 ? 1.0 / half_width(core[i]) : 0.0;
    }
    const size_t last = self->length - 1;
    return pull_back(self, node_visited(self, last), self->visits[last].slope);
}

static void share_blame(tracer *self)
{
    const size_t size = self->found->size;
    const node_id end = node_visited(self, self->length - 1);
    if (self->space->cells[end].bounded || !leave_unbounded(self, end)) {
        start_moves(self, node_visited(self, self->length - 1));
    }
    size_t first = self->length - 1;
    double total = take_parts(self, node_visited(self, first), self->parts + first * size);
    while (first > 0 &&
           pull_back(self, node_visited(self, first - 1), self->visits[first - 1].slope)) {
        first--;
        total += take_parts(self, node_visited(self, first), self->parts + first * size);
    }
    for (size_t i = first; i < self->length && total > 0.0 && total < INFINITY; i++) {
        for (size_t axis = 0; axis < size; axis++) {
            add_blame(self, self->visits[i].state, axis, self->parts[i * size + axis] / total);
        }
    }
    self->work += self->length * (30 + 15 * size + size * size);
}

uint64_t tracer_follow(tracer *self, node_id start, uint64_t seed)
{
    self->random = seed;
    self->random = draw_bits(self);
    self->work = 50;
    const aim target = self->owner->settings->target;
    self->side =
        draw(self) < (target == AIM_GAP || target == AIM_MAP ? UPPER_FOR_MEANS : UPPER_FOR_WORST);
    walk(self, start);
    share_blame(self);
    return self->work + planner_take_work(self->planner);
}
