#include "abstraction/partition/plan.h"

#include <stdlib.h>
#include <string.h>

#include "abstraction/constraints.h"
#include "base/array.h"

enum {
    MOST_NODES = UINT16_MAX,
    MOST_NESTING = 1000,
    GLIDE_DETAIL = 2, /* The levels of detail that gliding stands in for. */
    POLL_WORK = 1000000,
    TEST_WORK = 10000000,
    USUAL_ITEMS = 64,
    SEVERAL_ACTIONS = INT32_MAX
};

struct planner {
    tree *space;
    stepper *runner;
    bool plain;   /* A decided action can be inherited. */
    bool ghostly; /* Runs can be alive where the conditions say that they have ended. */
    bool rates_vary;
    const model_noise
        *before_glide; /* The noise that comes before the one that can glide, or NULL. */
    uint64_t work;
    interval *box; /* variable_count sides. */
    constraints region;

    plan_node *nodes;
    interval *intervals;
    slope_table slopes;
    size_t node_count, interval_count, pieces;
    size_t node_capacity, interval_capacity;

    bool testing, sliced, too_large;
    plan_limits limits;
    uint64_t last_work; /* At this `work`, the rest of the plan is unknown. */
    uint64_t next_poll;
    const stop_token *stop;
    uint32_t action;
    unsigned ends; /* MAY bits. */
    plan_outcome outcome;
};

/* What lies above a fork. */
typedef struct {
    unsigned nesting;
    bool chosen, sliced;
    double chance; /* Roughly, of the forks above that read the set. */
    /* The latest fork of slices, if only forks that cannot depend on its noise have followed. */
    const step_fork *slices;
    size_t slice;
} ancestry;

static const model_noise *noise_before_glide(const model *loop, bool rates_vary)
{
    bool glides = loop->noise_count >= 2;
    for (size_t i = 0; i < loop->noise_count; i++) {
        const model_noise *noise = &loop->noises[i];
        glides = glides && noise_has_density(noise);
    }
    for (uint32_t id = 0; id < 2 * loop->fault_count; id++) {
        glides = glides && !rates_vary && !step_rate_is_range(loop, id);
    }
    return glides ? &loop->noises[loop->noise_count - 2] : NULL;
}

planner *planner_new(tree *space, const step_options *options, bool rates_vary)
{
    planner *self = calloc(1, sizeof(planner));
    if (self == NULL) {
        return NULL;
    }
    const model *loop = space->loop;
    self->space = space;
    self->rates_vary = rates_vary;
    self->stop = options->stop;
    self->before_glide = noise_before_glide(loop, rates_vary);
    self->plain = !options->free_action && step_choice_is_plain(loop);
    self->ghostly = loop->timed && !model_faults_have(loop, FAULT_NEVER_SKIPS);
    self->runner = stepper_new(loop, options);
    self->box = calloc(loop->variable_count + 8, sizeof(interval));
    if (self->runner == NULL || self->box == NULL ||
        !ARRAY_RESERVE(self->nodes, self->node_capacity, USUAL_ITEMS) ||
        !ARRAY_RESERVE(self->intervals, self->interval_capacity, USUAL_ITEMS) ||
        !slopes_create(&self->slopes, space)) {
        planner_free(self);
        return NULL;
    }
    return self;
}

void planner_free(planner *self)
{
    if (self != NULL) {
        stepper_free(self->runner);
        free(self->box);
        free(self->nodes);
        free(self->intervals);
        slopes_free(&self->slopes);
        free(self);
    }
}

static size_t plan_size(const planner *self)
{
    return self->node_count * sizeof(plan_node) + self->interval_count * sizeof(interval) +
           self->slopes.count * slope_size(self->space) * sizeof(float);
}

/* If that fails, the array merely stays large. */
static void *shrink(void *items, size_t *capacity, size_t item_size)
{
    void *fewer = *capacity > USUAL_ITEMS ? realloc(items, USUAL_ITEMS * item_size) : NULL;
    *capacity = fewer != NULL ? USUAL_ITEMS : *capacity;
    return fewer != NULL ? fewer : items;
}

void planner_release(planner *self)
{
    self->nodes = shrink(self->nodes, &self->node_capacity, sizeof(plan_node));
    self->intervals = shrink(self->intervals, &self->interval_capacity, sizeof(interval));
    self->slopes.rows = shrink(self->slopes.rows, &self->slopes.capacity, sizeof(float));
    self->node_count = self->interval_count = self->slopes.count = 0;
    stepper_release(self->runner);
}

uint64_t planner_work(const planner *self)
{
    return self->work + self->region.work;
}

uint64_t planner_take_work(planner *self)
{
    const uint64_t work = self->work + self->region.work + stepper_take_work(self->runner);
    self->work = 0;
    self->region.work = 0;
    return work;
}

static bool succeeded(planner *self, bool allocated)
{
    if (!allocated) {
        self->outcome = PLAN_NO_MEMORY;
    }
    return allocated;
}

static const affine *sharpest_guard(const fork_branch *branch)
{
    const affine *sharpest = NULL;
    double least = 1.0;
    for (size_t i = 0; i < branch->guard_count; i++) {
        const interval range = branch->guards[i]->range;
        const double kept = range.hi / (range.hi - range.lo);
        if (range.lo <= 0.0 && (sharpest == NULL || kept < least)) {
            sharpest = branch->guards[i];
            least = kept;
        }
    }
    return sharpest;
}

static plan_node end_node(planner *self, fork_kind kind, ancestry above)
{
    static const unsigned ends[] = {[FORK_FAILED] = MAY_FAIL,
                                    [FORK_SAFE] = MAY_END_SAFE,
                                    [FORK_UNKNOWN] = MAY_DO_ANYTHING,
                                    [FORK_LANDED] = MAY_GO_ON};
    self->ends |= ends[kind];
    if (!above.chosen) {
        self->action = SEVERAL_ACTIONS;
    }
    return (plan_node){.kind = (uint8_t)kind, .slope = NO_SLOPE};
}

static const plan_node UNTAKEN = {.kind = FORK_CASES, .slope = NO_SLOPE};

static node_id find_root(planner *self, size_t step)
{
    node_id root = tree_find_mode(self->space, self->box, step);
    if (root == 0 && self->space->mode_count >= self->limits.modes) {
        self->outcome = PLAN_NEEDS_MODE;
    } else if (root == 0) {
        root = tree_add_mode(self->space, self->box, step);
        succeeded(self, root != 0);
    }
    return root;
}

/* Adds the glide of a landing whose sides are the last intervals, if one pays. Returns the state as
 * it is within one grain of the noise, or else NULL. */
static const affine *const *add_glide(planner *self, const affine *const *state, ancestry above)
{
    interval *end = self->intervals + self->interval_count;
    glide *line = (glide *)(void *)end;
    const glide_source from = {.space = self->space,
                               .state = state,
                               .landing = end - self->space->axes,
                               .slices = above.slices,
                               .slice = above.slice,
                               .chance = above.chance};
    const affine *const *within =
        glide_make(line, &from, &self->region, stepper_arena(self->runner));
    self->work += 50;
    if (within != NULL) {
        self->interval_count += glide_intervals(self->space->axes);
        self->pieces += SUBSLICES / line->stride / 2;
    }
    return within;
}

static plan_node compile_landing(planner *self, const state_set *runs, ancestry above)
{
    const tree *space = self->space;
    const affine *const *state = state_set_forms(runs);
    if (!succeeded(self, ARRAY_RESERVE(self->intervals, self->interval_capacity,
                                       self->interval_count + space->axes +
                                           glide_intervals(space->axes)))) {
        return UNTAKEN;
    }
    interval *sides = self->intervals + self->interval_count;
    for (size_t i = 0; i < space->axes; i++) {
        sides[i] = constraints_range(&self->region, state[space->variables[i]]);
        if (sides[i].lo > sides[i].hi) {
            return UNTAKEN;
        }
    }
    for (size_t i = space->axes; i < space->axes + space->key_size; i++) {
        self->box[space->variables[i]] = state[space->variables[i]]->range;
    }
    plan_node node = end_node(self, FORK_LANDED, above);
    node.first = find_root(self, state_set_step(runs));
    node.data = (uint32_t)self->interval_count;
    self->interval_count += space->axes;
    const affine *const *within = above.slices != NULL ? add_glide(self, state, above) : NULL;
    node.glides = within != NULL;
    node.slope = slopes_add_landing(&self->slopes, node.glides ? within : state, above.sliced);
    self->work += 30 + 10 * space->axes * space->axes;
    return node;
}

static plan_node compile(planner *self, state_set *runs, ancestry above);

static bool has_guards(fork_kind kind)
{
    return kind == FORK_CASES || kind == FORK_ACTIONS;
}

/* Whether the fork's branches are equally likely whatever noise was drawn before it. A worst case,
 * even that of a rate in a range, may answer the noise, so no expectation can be moved past it. */
static bool ignores_noise(const planner *self, const step_fork *fork)
{
    if (fork->kind != FORK_FAULTS) {
        return has_guards(fork->kind) && fork->count == 1;
    }
    for (size_t i = 0; i + 1 < fork->count; i++) {
        if (self->rates_vary || step_rate_is_range(self->space->loop, fork->rate_ids[i])) {
            return false;
        }
    }
    return true;
}

static plan_node compile_branch(planner *self, const step_fork *fork, size_t index, ancestry above)
{
    const fork_branch *branch = &fork->branches[index];
    const size_t rows = self->region.count;
    const arena_mark mark = arena_here(stepper_arena(self->runner));
    if (fork->kind == FORK_ACTIONS) {
        const bool agrees = self->action == NO_ACTION || self->action == branch->label;
        self->action = agrees ? branch->label : SEVERAL_ACTIONS;
        above.chosen = true;
    }
    if (fork->reads_set) {
        /* The best number of slices goes as the square root of a branch's probability. */
        const double chance = greater(fork->probability[index].hi, 1e-12);
        step_lower_detail(branch->next, (unsigned)(0.25 - 0.5 * log2(lesser(chance, 1.0))));
        above.chance *= chance;
    }
    if (!ignores_noise(self, fork)) {
        above.slices = fork->noise != NULL ? fork : NULL;
        above.slice = index;
    }
    if (fork->noise != NULL && fork->noise == self->before_glide) {
        step_lower_detail(branch->next, GLIDE_DETAIL);
    }
    const bool guarded = has_guards(fork->kind);
    const uint16_t guard = guarded && fork->count > 1
                               ? slopes_add(&self->slopes, sharpest_guard(branch), above.sliced)
                               : NO_SLOPE;
    plan_node node = UNTAKEN;
    if (!guarded || constraints_add_guards(&self->region, branch->guards, branch->guard_count)) {
        node = compile(self, branch->next, above);
    }
    node.guard = guard;
    node.label = fork->kind == FORK_FAULTS && index > 0 ? fork->rate_ids[index - 1] : branch->label;
    self->region.count = rows;
    arena_rewind(stepper_arena(self->runner), mark);
    return node;
}

/* Drops the branches whose guards no run can meet. */
static void prune(planner *self, step_fork *fork)
{
    size_t kept = 0;
    for (size_t i = 0; i < fork->count; i++) {
        const fork_branch branch = fork->branches[i];
        const size_t rows = self->region.count;
        if (constraints_add_guards(&self->region, branch.guards, branch.guard_count)) {
            fork->branches[kept++] = branch;
        }
        self->region.count = rows;
    }
    fork->count = kept;
}

static bool all_end_alike(const plan_node *branches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (branches[i].kind != branches[0].kind || branches[i].kind > FORK_SAFE) {
            return false;
        }
    }
    return true;
}

static plan_node compile_fork(planner *self, const step_fork *fork, ancestry above)
{
    const size_t first = self->node_count;
    const size_t data = self->interval_count;
    const size_t slopes = self->slopes.count;
    const size_t weights = fork->kind == FORK_RANDOM ? fork->count : 0;
    if (first + fork->count > MOST_NODES) {
        self->too_large = true;
        return end_node(self, FORK_UNKNOWN, above);
    }
    if (!succeeded(self,
                   ARRAY_RESERVE(self->nodes, self->node_capacity, first + fork->count) &&
                       ARRAY_RESERVE(self->intervals, self->interval_capacity, data + weights))) {
        return UNTAKEN;
    }
    self->node_count += fork->count;
    for (size_t i = 0; i < weights; i++) {
        self->intervals[self->interval_count++] = fork->probability[i];
    }
    const uint16_t driver =
        slopes_add(&self->slopes, fork->reads_set ? fork->driver : NULL, above.sliced);
    for (size_t i = 0; i < fork->count; i++) {
        const plan_node branch = compile_branch(self, fork, i, above);
        self->nodes[first + i] = branch;
    }
    if (fork->kind != FORK_BEST && all_end_alike(self->nodes + first, fork->count)) {
        self->node_count = first;
        self->interval_count = data;
        self->slopes.count = slopes;
        return self->nodes[first];
    }
    return (plan_node){.kind = (uint8_t)fork->kind,
                       .sliced = fork->sliced,
                       .reads_set = fork->reads_set,
                       .count = (uint16_t)fork->count,
                       .first = (uint32_t)first,
                       .data = (uint32_t)data,
                       .slope = driver};
}

static plan_node compile(planner *self, state_set *runs, ancestry above)
{
    const size_t size = plan_size(self);
    self->too_large = self->too_large || (!self->testing && size > self->limits.bytes);
    stepper_admit(self->runner, size);
    if (self->work > self->next_poll) {
        self->next_poll = self->work + POLL_WORK;
        self->last_work = stop_is_due(self->stop) ? 0 : self->last_work;
    }
    if (self->outcome != PLAN_MADE || self->too_large || self->work > self->last_work ||
        above.nesting++ > MOST_NESTING) {
        return end_node(self, FORK_UNKNOWN, above);
    }
    step_fork fork = step_advance(self->runner, runs);
    self->work += 15 + stepper_take_work(self->runner);
    if (fork.kind == FORK_LANDED && !self->testing) {
        return compile_landing(self, runs, above);
    }
    if (fork.kind <= FORK_LANDED) {
        return end_node(self, fork.kind, above);
    }
    above.sliced = above.sliced || fork.sliced;
    self->sliced = self->sliced || fork.sliced;
    if (has_guards(fork.kind) && fork.count > 1) {
        prune(self, &fork);
    }
    if (fork.count == 0) {
        return UNTAKEN;
    }
    const bool is_passage = fork.count == 1 && (has_guards(fork.kind) || fork.kind == FORK_FAULTS);
    return is_passage ? compile_branch(self, &fork, 0, above) : compile_fork(self, &fork, above);
}

/* Compiles a step, or else the test that `prepare` asks for, into the planner's arrays. */
static void compile_leaf(planner *self, node_id leaf, void (*prepare)(state_set *))
{
    const tree *space = self->space;
    const tree_cell *cell = &space->cells[leaf];
    const arena_mark mark = arena_here(stepper_arena(self->runner));
    tree_full_box(self->box, space, leaf);
    slopes_restart(&self->slopes, self->box);
    constraints_start(&self->region, self->slopes.symbols + space->loop->noise_count);
    self->node_count = 1;
    self->interval_count = self->pieces = 0;
    self->testing = prepare != NULL;
    self->sliced = self->too_large = false;
    self->ends = 0;
    self->outcome = PLAN_MADE;
    self->last_work = self->work + (prepare == NULL ? self->limits.work : TEST_WORK);
    self->next_poll = self->work + POLL_WORK;
    stepper_allow(self->runner, prepare == NULL ? self->limits.most_work : UINT64_MAX);
    const bool assumes = prepare == NULL && cell->action != NO_ACTION;
    self->action = assumes ? cell->action : NO_ACTION;

    state_set *runs =
        step_start(self->runner, self->box, space->modes[cell->mode].step, cell->detail);
    if (succeeded(self, runs != NULL)) {
        if (prepare != NULL) {
            prepare(runs);
        } else if (assumes) {
            step_assume_action(runs, cell->action);
        }
        const plan_node root = compile(self, runs, (ancestry){.chosen = assumes, .chance = 1.0});
        self->nodes[0] = root;
    }
    if (self->outcome != PLAN_MADE) {
        self->ends = MAY_DO_ANYTHING;
    }
    arena_rewind(stepper_arena(self->runner), mark);
    self->work += 40;
}

static void rest(planner *self)
{
    if (stepper_admit(self->runner, plan_size(self))) {
        planner_release(self);
    }
}

/* Narrows inherited bits. With one bit left they cannot change. */
static uint8_t retest(planner *self, node_id leaf, uint8_t bits, void (*prepare)(state_set *))
{
    if ((bits & (bits - 1)) == 0) {
        return bits;
    }
    compile_leaf(self, leaf, prepare);
    rest(self);
    return (uint8_t)(bits & self->ends);
}

void planner_test(planner *self, node_id leaf)
{
    tree *space = self->space;
    tree_cell *cell = &space->cells[leaf];
    stepper_take_notes(self->runner);
    cell->on_arrival = retest(self, leaf, cell->on_arrival, step_test_start);
    if (!space->loop->timed || space->modes[cell->mode].step == space->loop->horizon) {
        cell->at_horizon = retest(self, leaf, cell->at_horizon, step_test_horizon);
    }
    cell->tested = true;
    /* A cell that is not tested again has the same reason to fail as its parent. */
    const unsigned kept = cell->on_arrival == MAY_FAIL ? cell->notes : 0;
    cell->notes = kept | stepper_take_notes(self->runner);
    space->nodes[leaf].over = !self->ghostly && (cell->on_arrival & MAY_GO_ON) == 0;
}

const float *planner_edge(planner *self, node_id leaf, bool at_horizon, uint64_t choice)
{
    compile_leaf(self, leaf, at_horizon ? step_test_horizon : step_test_start);
    if (stepper_admit(self->runner, 0)) {
        stepper_release(self->runner);
    }
    if (self->slopes.count == 0) {
        return NULL;
    }
    return self->slopes.rows + choice % self->slopes.count * slope_size(self->space);
}

static plan *pack(const planner *self)
{
    const size_t nodes = self->node_count * sizeof(plan_node);
    const size_t intervals = self->interval_count * sizeof(interval);
    const size_t slopes = self->slopes.count * slope_size(self->space) * sizeof(float);
    const size_t offset = (sizeof(plan) + nodes + 7) / 8 * 8;
    const size_t bytes = offset + intervals + slopes;
    plan *step = bytes <= UINT32_MAX ? malloc(bytes) : NULL;
    if (step != NULL) {
        *step = (plan){.node_count = (uint32_t)self->node_count,
                       .bytes = (uint32_t)bytes,
                       .intervals = (uint32_t)offset,
                       .slopes = (uint32_t)(offset + intervals),
                       .pieces = (uint32_t)self->pieces,
                       .sliced = self->sliced,
                       .fresh = true};
        memcpy(step->nodes, self->nodes, nodes);
        memcpy((char *)step + step->intervals, self->intervals, intervals);
        memcpy((char *)step + step->slopes, self->slopes.rows, slopes);
    }
    return step;
}

plan_outcome planner_step(planner *self, node_id leaf, plan_limits limits)
{
    tree *space = self->space;
    self->limits = limits;
    stepper_take_notes(self->runner);
    compile_leaf(self, leaf, NULL);
    while (self->too_large && space->cells[leaf].detail > 0) {
        space->cells[leaf].detail--;
        space->cells[leaf].finest = true;
        compile_leaf(self, leaf, NULL);
    }
    if (self->outcome != PLAN_MADE) {
        rest(self);
        return self->outcome;
    }
    tree_cell *cell = &space->cells[leaf];
    cell->finest = cell->finest || self->too_large;
    cell->notes |= stepper_take_notes(self->runner);
    if (self->plain && self->action != SEVERAL_ACTIONS) {
        cell->action = self->action;
    }
    cell->plan = pack(self);
    self->work += 60 + 5 * self->node_count;
    rest(self);
    return cell->plan != NULL ? PLAN_MADE : PLAN_NO_MEMORY;
}
