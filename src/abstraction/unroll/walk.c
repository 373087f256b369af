#include "abstraction/unroll/walk.h"

#include <stdlib.h>

#include "abstraction/unroll/guide.h"
#include "abstraction/unroll/influence.h"

enum {
    MOST_FORKS = 2000,
    MOST_PATH_BYTES = 128 << 20,
    POLL_WORK = 100000,
    /* What landings and branches take from an allowance, and what a typical step does. */
    LANDING_PRICE = 4,
    BRANCH_PRICE = 1,
    STEP_PRICE = 8,
    OVERDRAFT = 2 * STEP_PRICE
};

typedef struct {
    walker *self;
    const model *loop;
    const walk_request *request;
    bool plain_choice;
    uint64_t begun, polled; /* The walker's work then. */
    size_t spent;
} walk;

/* Some runs on their way down the tree. */
typedef struct {
    state_set *runs;
    const residual_node *guide; /* Its bounds hold for these runs. May be NULL. */
    double weight;              /* Their probability, with each uncertain fork's shared out... */
    double most;                /* ...and without. */
    size_t allowance;           /* The walk's `spent` at which they are given up. */
    size_t depth, bytes, safe_moves;
    uint32_t action_step;
    uint16_t action; /* What they all chose in `action_step`, or NO_ACTION. */
    /* What is known of them already. */
    interval known;
    unsigned known_marks;
    bool lost; /* Their set has become too loose to follow, however many steps were allowed. */
} path;

bool walker_rebind(walker *self, const model *loop, int worst_end)
{
    stepper_free(self->system);
    self->system = stepper_new(loop, &(step_options){.long_lived = true,
                                                     .worst_end = worst_end,
                                                     .stop = self->stop,
                                                     .room = self->room});
    self->builder.loop = loop;
    return self->system != NULL;
}

bool walker_init(walker *self, const model *loop, const stop_token *stop, quota *room)
{
    *self = (walker){
        .stop = stop, .room = room, .influence = calloc(loop->state_count, sizeof(double))};
    return self->influence != NULL && walker_rebind(self, loop, 0);
}

void walker_free(walker *self)
{
    stepper_free(self->system);
    residual_builder_free(&self->builder);
    free(self->influence);
}

void walker_release(walker *self)
{
    residual_builder_free(&self->builder);
    if (self->system != NULL) {
        stepper_release(self->system);
    }
}

bool walker_must_release(walker *self)
{
    return self->system != NULL &&
           stepper_admit(self->system, residual_builder_bytes(&self->builder) + self->beside);
}

uint64_t walker_take_work(walker *self)
{
    const uint64_t work = self->work + self->region.work +
                          (self->system != NULL ? stepper_take_work(self->system) : 0);
    self->work = self->region.work = 0;
    return work;
}

static bool has_expired(walk *task)
{
    walker *self = task->self;
    self->work += stepper_take_work(self->system);
    if (self->work - task->polled > POLL_WORK) {
        task->polled = self->work;
        const uint64_t most = task->request->most_work;
        const uint64_t done = self->work + self->region.work - task->begun;
        if ((most > 0 && done > most) || stop_is_due(self->stop)) {
            stepper_allow(self->system, 0);
        }
        walker_must_release(self);
    }
    return stepper_is_spent(self->system);
}

static void learn(path *way, interval bounds, unsigned marks)
{
    if (bounds.lo > way->known.lo || bounds.hi < way->known.hi) {
        way->known = interval_meet(way->known, bounds);
        way->known_marks |= marks & MARK_RATED;
    }
}

/* Readies landed runs for their next step. False if they are to be left as they are known. */
static bool begin_step(walk *task, path *way)
{
    const model *loop = task->loop;
    const walk_observer *observer = task->request->observer;
    const size_t step = state_set_step(way->runs);
    if (observer != NULL) {
        observer->landed(observer->context, way->runs);
    }
    if (!loop->endless && step == loop->horizon) {
        step_test_horizon(way->runs);
        return true;
    }
    const double cutoff = task->request->cutoff;
    if (observer == NULL && !loop->endless) {
        const size_t left = loop->horizon - step;
        /* A bound from the rates would be lost when they change. */
        const bool uses_rates = !task->self->builder.rates_vary;
        const double enough = uses_rates && way->most > cutoff ? cutoff / way->most : 0.0;
        const interval lookahead =
            step_lookahead(task->self->system, way->runs, left, enough, &way->safe_moves);
        const bool is_certain = lookahead.lo == 1.0 || way->safe_moves >= left * loop->most_moves;
        if (is_certain || uses_rates) {
            learn(way, lookahead, is_certain ? 0 : MARK_RATED);
        }
    }
    way->bytes += 6 * loop->variable_count * affine_size(state_set_forms(way->runs)[0]->count + 8);
    if (bounds_are_final(way->known) || way->most * (way->known.hi - way->known.lo) <= cutoff ||
        task->spent >= way->allowance || way->bytes > MOST_PATH_BYTES || has_expired(task)) {
        return false;
    }
    task->self->landings++;
    task->spent += LANDING_PRICE;
    task->self->work += 60;
    const bool is_loose =
        influence_add(task->self->influence, &task->self->symbols, loop, way->runs, way->weight);
    way->lost = is_loose && task->request->impatient;
    if (way->lost) {
        return false;
    }
    const residual_node *guide = way->guide;
    if (task->plain_choice && guide != NULL && guide->size > 1 && guide->step == step &&
        guide->action != NO_ACTION && guide->clock > state_set_clock(way->runs)) {
        step_assume_action(way->runs, guide->action);
    }
    return true;
}

/* Drops the branches of our uncertainty that no run takes. */
static void prune(walk *task, step_fork *fork)
{
    constraints *region = &task->self->region;
    const size_t before = region->count;
    size_t kept = 0;
    for (size_t i = 0; i < fork->count; i++) {
        const fork_branch *branch = &fork->branches[i];
        if (constraints_add_guards(region, branch->guards, branch->guard_count)) {
            fork->branches[kept++] = *branch;
        }
        region->count = before;
    }
    fork->count = kept;
}

static double share_of(const step_fork *fork, size_t i)
{
    if (fork->kind == FORK_RANDOM) {
        return fork->probability[i].hi;
    }
    if (fork->kind != FORK_FAULTS) {
        return 1.0;
    }
    if (i > 0) {
        return fork->rates[i - 1].most.hi;
    }
    double rest = 1.0;
    for (size_t k = 1; k < fork->count; k++) {
        rest = add_up(rest, -fork->rates[k - 1].least.lo);
    }
    return greater(rest, 0.0);
}

static bool follow(walk *task, path way);

static bool open_branch(walk *task, const step_fork *fork, size_t i, uint32_t label)
{
    walker *self = task->self;
    const fork_branch *branch = &fork->branches[i];
    const interval chance = fork->kind == FORK_RANDOM ? fork->probability[i] : interval_point(1.0);
    if (!residual_add_branch(&self->builder, label, chance, state_set_has_ended(branch->next))) {
        return false;
    }
    for (size_t g = 0; g < branch->guard_count; g++) {
        double row[1 + CONSTRAINT_SYMBOLS];
        const double slack = constraints_row(row, &self->region, branch->guards[g]);
        constraints_assume(&self->region, row);
        residual_add_row(&self->builder, row, slack);
    }
    return true;
}

/* Follows each branch. The allowance is shared by the roots of their probabilities, and what one
 * does not use goes to those after it. */
static bool follow_branches(walk *task, const path *way, const step_fork *fork)
{
    walker *self = task->self;
    const uint64_t clock = state_set_clock(fork->branches[0].next);
    double total = 0.0;
    double claims = 0.0;
    size_t going_on = 0;
    for (size_t i = 0; i < fork->count; i++) {
        const bool goes_on = !state_set_has_ended(fork->branches[i].next);
        total += share_of(fork, i);
        claims += goes_on ? sqrt(share_of(fork, i)) : 0.0;
        going_on += goes_on;
    }
    if ((fork->kind == FORK_CASES || fork->kind == FORK_ACTIONS) && going_on > 1) {
        self->extra_branches += going_on - 1;
    }
    size_t passed = 0;
    const size_t rows = self->region.count;
    const arena_mark mark = arena_here(stepper_arena(self->system));
    for (size_t i = 0; i < fork->count; i++) {
        const fork_branch *branch = &fork->branches[i];
        const bool ended = state_set_has_ended(branch->next);
        const uint32_t label =
            fork->kind == FORK_FAULTS && i > 0 ? 1 + fork->rate_ids[i - 1] : branch->label;
        const double share = share_of(fork, i);
        const double claim = ended ? 0.0 : sqrt(share);
        const size_t left = way->allowance > task->spent ? way->allowance - task->spent : 0;
        path next = *way;
        next.runs = branch->next;
        next.guide = ended ? NULL : guide_branch(way->guide, fork, clock, label, &passed);
        next.weight *= total > 0.0 ? share / total : 0.0;
        next.most = mul_up(way->most, share);
        if (left > 0 && claim < claims) {
            next.allowance = task->spent + (size_t)ceil((double)left * claim / claims);
        }
        next.depth++;
        claims -= claim;
        if (fork->kind == FORK_ACTIONS && label < NO_ACTION) {
            next.action = (uint16_t)label;
            next.action_step = (uint32_t)state_set_step(branch->next);
        }
        if (!open_branch(task, fork, i, label) || !follow(task, next)) {
            return false;
        }
        self->region.count = rows;
        arena_rewind(stepper_arena(self->system), mark);
    }
    return true;
}

static bool follow_fork(walk *task, const path *way, const step_fork *fork)
{
    walker *self = task->self;
    const size_t index = self->builder.node_count - 1;
    residual_node *node = &self->builder.nodes[index];
    node->kind = (uint8_t)fork->kind;
    node->clock = state_set_clock(fork->branches[0].next);
    node->step = (uint32_t)state_set_step(fork->branches[0].next);
    node->action = way->action_step == node->step ? way->action : NO_ACTION;
    self->sliced = self->sliced || fork->sliced;
    self->work += 60 * fork->count;
    task->spent += BRANCH_PRICE * fork->count;
    if (!follow_branches(task, way, fork)) {
        return false;
    }
    double driver[1 + CONSTRAINT_SYMBOLS];
    if (fork->reads_set) {
        constraints_row(driver, &self->region, fork->driver);
    }
    residual_close(&self->builder, index, &self->region, way->weight,
                   fork->reads_set ? driver : NULL);
    /* If what was known is better, the new residual tree would lose it. */
    node = &self->builder.nodes[index];
    const interval both = interval_meet(node->bounds, way->known);
    const double gap = node->bounds.hi - node->bounds.lo;
    if (node->size == 1 ? both.hi - both.lo < gap : both.hi - both.lo < 0.5 * gap) {
        residual_collapse(&self->builder, index, bounds_have_runs(both) ? both : NO_RUNS,
                          node->marks | way->known_marks);
    }
    return true;
}

static bool give_up(walk *task, const path *way, unsigned marks)
{
    const walk_observer *observer = task->request->observer;
    if (observer != NULL && bounds_have_runs(way->known)) {
        observer->omitted(observer->context, state_set_step(way->runs), way->most);
    }
    residual_builder *builder = &task->self->builder;
    residual_leaf(builder, builder->node_count - 1,
                  bounds_have_runs(way->known) ? way->known : NO_RUNS, marks | way->known_marks,
                  way->weight);
    return true;
}

/* Fills in the fork of the draft's last node, passing over forks with one branch. */
static bool follow(walk *task, path way)
{
    walker *self = task->self;
    way.known = (interval){0.0, 1.0};
    way.known_marks = 0;
    for (;;) {
        way.guide = guide_past(way.guide, state_set_clock(way.runs));
        if (way.guide != NULL && (way.guide->marks & MARK_OPEN) == 0) {
            return guide_copy(&self->builder, way.guide);
        }
        /* Runs that were left at a bound from the rates would be unknown once the rates change. */
        const unsigned passing = self->builder.rates_vary ? MARK_RATED : 0;
        if (way.guide != NULL && (way.guide->marks & passing) == 0) {
            learn(&way, way.guide->bounds, way.guide->marks);
        }
        step_fork fork = step_advance(self->system, way.runs);
        if (fork.kind == FORK_LANDED) {
            way.guide = guide_past(way.guide, state_set_clock(way.runs));
            if (!begin_step(task, &way)) {
                return give_up(task, &way, way.lost ? 0 : MARK_CUT);
            }
            continue;
        }
        if (fork.kind == FORK_UNKNOWN || (fork.count > 1 && way.depth == MOST_FORKS)) {
            return give_up(task, &way, stepper_is_spent(self->system) ? MARK_CUT : 0);
        }
        const bool uncertain = fork.kind == FORK_CASES || fork.kind == FORK_ACTIONS;
        if (uncertain && fork.count > 1) {
            prune(task, &fork);
        }
        if (fork.count == 0) {
            const interval end = uncertain ? NO_RUNS : interval_point(fork.kind == FORK_FAILED);
            residual_collapse(&self->builder, self->builder.node_count - 1, end, 0);
            return true;
        }
        const uint64_t clock = state_set_clock(fork.branches[0].next);
        way.guide = guide_past(way.guide, fork.kind == FORK_CASES ? clock : clock - 1);
        if (fork.count > 1 || fork.kind == FORK_FAULTS) {
            /* A step that has begun may overdraw a little, but not by a tree of forks. */
            if (task->spent >= way.allowance + OVERDRAFT || has_expired(task)) {
                return give_up(task, &way, MARK_CUT);
            }
            return follow_fork(task, &way, &fork);
        }
        const fork_branch *only = fork.branches;
        way.runs = only->next;
        way.guide = state_set_has_ended(only->next)
                        ? NULL
                        : guide_branch(way.guide, &fork, clock, only->label, &(size_t){0});
        self->sliced = self->sliced || fork.sliced;
        if (fork.kind == FORK_ACTIONS && only->label < NO_ACTION) {
            way.action = (uint16_t)only->label;
            way.action_step = (uint32_t)state_set_step(only->next);
        }
    }
}

bool walk_cell(walker *self, const walk_request *request)
{
    const model *loop = self->builder.loop;
    self->steps = self->landings = self->extra_branches = 0;
    self->sliced = false;
    memset(self->influence, 0, loop->state_count * sizeof(double));
    symbol_map_of(&self->symbols, loop, request->box);
    constraints_start(&self->region, self->symbols.count);
    if (self->system == NULL || !residual_start(&self->builder, self->symbols.count)) {
        return false;
    }
    stepper_allow(self->system, request->most_work > 0 ? request->most_work : UINT64_MAX);
    /* The stepper leaves a quarter for this draft and its guide, whose arrays have spare room. */
    self->builder.most_bytes = self->room != NULL ? 1 + self->room->most / 10 : 0;
    const arena_mark mark = arena_here(stepper_arena(self->system));
    const path way = {
        .runs = step_start(self->system, request->box, 0, request->detail),
        .guide = request->guide,
        .weight = 1.0,
        .most = 1.0,
        .allowance = request->steps * STEP_PRICE,
        .safe_moves = SIZE_MAX / 2,
        .action = NO_ACTION,
    };
    walk task = {
        self,       loop, request, step_choice_is_plain(loop), self->work + self->region.work,
        self->work, 0};
    if (way.runs != NULL) {
        step_test_start(way.runs);
    }
    const bool done = way.runs != NULL && follow(&task, way);
    arena_rewind(stepper_arena(self->system), mark);
    self->steps = (task.spent + STEP_PRICE - 1) / STEP_PRICE;
    return done;
}
