/* Taking a set through a period, step by step. */
#include <stdlib.h>

#include "base/count.h"
#include "numeric/zonotope.h"
#include "system/flow/integrator.h"

/* Lengths are shares of the period and multiples of SHORTEST_STEP, so their sums are exact. */
#define SHORTEST_STEP 0x1p-48
#define SHORT_STEP 0x1p-14
#define SHORTEST_ROUGH_STEP 0x1p-40
#define LONGEST_ROUGH_STEP 0x1p-5

enum {
    /* Closing in on a kink and leaving it takes some dozens of short steps; more in a row mean that
     * the period would never end. */
    MOST_SHORT_STEPS = 160,
    MOST_STEPS = 1 << 15,
    MOST_STEPS_IN_DOUBT = 8,
    ERROR_SYMBOLS = 3,  /* For each variable, kept from one step to the next. */
    SPARE_SYMBOLS = 16, /* For the errors of held expressions. */
    WORK_BETWEEN_POLLS = 100000
};

struct flow_workspace {
    arena pool;
    tape_workspace *tapes;
};

/* What decides the length of the next step. */
typedef struct {
    double length;                          /* To try first. */
    size_t steps, short_steps, rough_steps; /* The last two count steps in a row. */
    double short_length;   /* The least of those short steps. Steps well above it are progress. */
    size_t doubtful_steps; /* Smooth ones since some runs may have failed. */
    double first_size;
} pace;

flow_workspace *flow_workspace_new(void)
{
    flow_workspace *space = calloc(1, sizeof *space);
    if (space != NULL && (space->tapes = tape_workspace_new()) == NULL) {
        free(space);
        return NULL;
    }
    return space;
}

void flow_workspace_free(flow_workspace *space)
{
    if (space != NULL) {
        arena_free(&space->pool);
        tape_workspace_free(space->tapes);
        free(space);
    }
}

arena *flow_workspace_arena(flow_workspace *space)
{
    return &space->pool;
}

size_t flow_new_symbols(const flow *plant)
{
    return plant->held_inputs + SPARE_SYMBOLS + (ERROR_SYMBOLS + 1) * plant->count + 1;
}

size_t flow_least_bytes(const flow *plant, size_t symbols)
{
    /* The values, and the terms of one order. Higher orders can do without terms. */
    const size_t forms = 3 * plant->node_count + 4 * plant->count;
    const size_t jets = 2 * (plant->node_count + plant->count) * (MAX_ORDER + 3);
    return forms * affine_size(jet_width(symbols + flow_new_symbols(plant))) + jets * sizeof(jet) +
           plant->count * sizeof(arc) + plant->slot_count * sizeof(affine *);
}

static affine **new_forms(arena *pool, size_t count, size_t capacity)
{
    affine **forms = arena_take(pool, count * sizeof(affine *));
    char *bytes = arena_take(pool, count * affine_size(capacity));
    if (forms == NULL || bytes == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        forms[i] = (affine *)(bytes + i * affine_size(capacity));
    }
    return forms;
}

static bool set_out(integrator *self, const flow_start *start)
{
    const flow *plant = self->plant;
    const size_t count = plant->count;
    const size_t held_limit = start->symbols + plant->held_inputs + SPARE_SYMBOLS;
    const size_t capacity = jet_width(start->symbols + flow_new_symbols(plant));
    self->state = new_forms(self->pool, count, capacity);
    self->spare = new_forms(self->pool, count, capacity);
    self->phase = arena_take(self->pool, affine_size(capacity));
    self->arcs = arena_take(self->pool, count * sizeof(arc));
    self->tolerance = arena_take(self->pool, count * sizeof(double));
    self->slots = arena_take(self->pool, plant->slot_count * sizeof(affine *));
    if (self->state == NULL || self->spare == NULL || self->phase == NULL || self->arcs == NULL ||
        self->tolerance == NULL || self->slots == NULL ||
        !series_init(&self->set, plant, capacity, self->pool) ||
        !series_init(&self->box, plant, 0, self->pool)) {
        return false;
    }
    self->set.stop = start->stop;
    memcpy(self->slots, start->slots, plant->slot_count * sizeof(affine *));
    for (size_t i = 0; i < count; i++) {
        affine_copy(self->state[i], start->slots[plant->variables[i]]);
    }
    self->symbols = series_hold(&self->set, start->slots, start->symbols, held_limit);
    series_hold_ranges(&self->box, &self->set);
    self->work = 200 + 10 * plant->node_count;
    return true;
}

static uint64_t work_done(const integrator *self)
{
    return self->work + self->set.work + self->box.work;
}

static bool can_afford(const integrator *self, uint64_t work)
{
    return self->start->most_work == 0 || work_done(self) + work <= self->start->most_work;
}

static bool is_interrupted(integrator *self)
{
    if (work_done(self) <= self->next_poll) {
        return false;
    }
    self->next_poll = work_done(self) + WORK_BETWEEN_POLLS;
    return !can_afford(self, 0) || stop_is_due(self->start->stop);
}

/* An error that stayed one would be counted afresh in every coefficient and every variable. */
static void promote_errors(integrator *self, size_t kept)
{
    const size_t count = self->plant->count, limit = kept + ERROR_SYMBOLS * count;
    if (self->symbols > limit) {
        const uint64_t turning = count * count * (count + 10) * 3;
        const zonotope_means means = {self->pool, !can_afford(self, 2 * turning),
                                      self->start->stop};
        self->work += 300 + (means.hurried ? 8 * count * self->symbols : turning);
        self->symbols = zonotope_reduce(self->state, count, self->symbols, kept, limit, means);
    }
    for (size_t i = 0; i < count; i++) {
        const affine *form = self->state[i];
        if (form->error > 0x1p-24 * (form->range.hi - form->range.lo)) {
            self->symbols = zonotope_promote(&self->state[i], 1, self->symbols);
        }
    }
}

static double largest_size(const integrator *self)
{
    double size = 0.0;
    for (size_t i = 0; i < self->plant->count; i++) {
        size = greater(size, interval_magnitude(self->state[i]->range));
    }
    return size;
}

static double largest_width(const integrator *self)
{
    double width = 0.0;
    for (size_t i = 0; i < self->plant->count; i++) {
        width = greater(width, self->state[i]->range.hi - self->state[i]->range.lo);
    }
    return width;
}

static double whole_steps(double length)
{
    return floor(length / SHORTEST_STEP) * SHORTEST_STEP;
}

/* A rough step moves the set by a part of its own width, so that a thin set stays thin across a
 * kink. One that lingers on the kink takes ever longer steps. */
static double rough_length(const integrator *self, const pace *so_far)
{
    double speed = DBL_MIN;
    for (size_t i = 0; i < self->plant->count; i++) {
        speed = greater(speed, interval_magnitude(self->arcs[i].rate));
    }
    const double least = ldexp(SHORTEST_ROUGH_STEP, (int)(so_far->rough_steps * 2 / 3));
    return whole_steps(
        lesser(greater(0.125 * largest_width(self) / speed, least), LONGEST_ROUGH_STEP));
}

/* Guesses why the steps have become too short. */
static flow_outcome give_up(integrator *self, const pace *so_far)
{
    const double size = largest_size(self);
    if (size > 100.0 * (1.0 + so_far->first_size) || !(size < JET_LIMIT)) {
        return FLOW_DIVERGED;
    }
    const interval soon = {0.0, lesser(1024.0 * so_far->length, SHORT_STEP)};
    for (size_t i = 0; i < self->plant->count; i++) {
        arc *ahead = &self->arcs[i];
        ahead->box = interval_add(self->state[i]->range, interval_mul(ahead->rate, soon));
    }
    const bool defined = integrator_evaluate_box(self, soon.hi) == DEFINED_EVERYWHERE;
    return defined ? FLOW_STIFF : FLOW_MAYBE_UNDEFINED;
}

/* Encloses the solutions over the next step, whose length it leaves in so_far->length. */
static flow_outcome enclose_step(integrator *self, pace *so_far)
{
    affine_constant(self->phase, integrator_phase(self, interval_point(0.0)));
    const definedness defined =
        series_evaluate(&self->set, (const affine *const *)self->state, self->phase);
    if (defined != DEFINED_EVERYWHERE) {
        return defined == DEFINED_NOWHERE ? FLOW_UNDEFINED : FLOW_MAYBE_UNDEFINED;
    }
    for (size_t i = 0; i < self->plant->count; i++) {
        self->arcs[i].start = self->state[i];
        self->arcs[i].rate = series_rate(&self->set, i);
    }
    const bool smooth = series_begin(&self->set, self->symbols, self->pool);
    const double rough = rough_length(self, so_far);
    double length = lesser(smooth ? so_far->length : rough, 1.0 - self->elapsed);
    attempt result = ATTEMPT_TOO_LONG;
    while (length > 0.0 && result != ATTEMPT_HOPELESS) {
        if (is_interrupted(self)) {
            return FLOW_INTERRUPTED;
        }
        result = smooth ? taylor_attempt(self, length) : ATTEMPT_ROUGH;
        const bool is_rough = result == ATTEMPT_ROUGH && length <= rough;
        if (is_rough) {
            result = rough_attempt(self, length);
        }
        if (result == ATTEMPT_DONE) {
            so_far->length = length;
            so_far->rough_steps = is_rough ? so_far->rough_steps + 1 : 0;
            return FLOW_SAFE;
        }
        length = whole_steps(0.5 * length);
    }
    return result == ATTEMPT_MAYBE_UNDEFINED ? FLOW_MAYBE_UNDEFINED : give_up(self, so_far);
}

static void move_to_end(integrator *self, double length)
{
    time_powers powers;
    time_powers_set(&powers, interval_point(length), self->arcs[0].order);
    for (size_t i = 0; i < self->plant->count; i++) {
        arc_at(self->spare[i], &self->arcs[i], &powers, self->symbols);
        self->work += 100 + self->arcs[i].order * (10 + self->symbols / 4);
    }
    affine **ends = self->spare;
    self->spare = self->state;
    self->state = ends;
    self->elapsed += length;
}

/* Whether to stop: the steps have stayed short, or the enclosure has become useless. */
static bool is_stuck(const integrator *self, const pace *so_far)
{
    const double size = largest_size(self);
    const bool burst = size > 1e3 * (1.0 + so_far->first_size) && largest_width(self) > 0.5 * size;
    return !(size < JET_LIMIT) || so_far->steps > MOST_STEPS ||
           so_far->short_steps > MOST_SHORT_STEPS || (burst && so_far->length < 0x1p-8);
}

static void count_step(pace *so_far)
{
    const bool is_short = so_far->length < SHORT_STEP;
    so_far->steps++;
    if (!is_short || so_far->short_steps == 0 || so_far->length > 16.0 * so_far->short_length) {
        so_far->short_steps = 0;
        so_far->short_length = so_far->length;
    }
    so_far->short_steps += is_short;
    so_far->short_length = lesser(so_far->short_length, so_far->length);
    so_far->length *= is_short || so_far->rough_steps > 0 ? 4.0 : 2.0;
}

static flow_outcome integrate(integrator *self)
{
    const size_t kept = self->symbols;
    const arena_mark mark = arena_here(self->pool);
    pace so_far = {.length = 1.0, .first_size = largest_size(self)};
    while (self->elapsed < 1.0) {
        if (is_stuck(self, &so_far)) {
            return give_up(self, &so_far);
        }
        if (so_far.doubtful_steps > MOST_STEPS_IN_DOUBT &&
            largest_width(self) > 0.5 * largest_size(self)) {
            return FLOW_TOO_WIDE;
        }
        if (is_interrupted(self)) {
            return FLOW_INTERRUPTED;
        }
        arena_rewind(self->pool, mark);
        promote_errors(self, kept);
        self->work += arena_filling_work(self->pool->used) / 2;
        self->set.last_work =
            self->start->most_work > 0
                ? self->start->most_work - smaller(self->work, self->start->most_work)
                : UINT64_MAX;
        flow_outcome outcome = enclose_step(self, &so_far);
        if (outcome != FLOW_SAFE || (outcome = safety_test(self, so_far.length)) != FLOW_SAFE) {
            return outcome;
        }
        if (so_far.rough_steps > 0) {
            rough_settle(self);
        }
        move_to_end(self, so_far.length);
        so_far.doubtful_steps += self->may_fail && so_far.rough_steps == 0;
        count_step(&so_far);
    }
    return self->may_fail ? FLOW_MAY_FAIL : FLOW_SAFE;
}

/* Copies the set to the caller's memory, over its first `symbols` symbols. */
static bool hand_over(const affine **ends, integrator *self, size_t symbols, arena *memory)
{
    const flow *plant = self->plant;
    affine **forms = new_forms(memory, plant->count, symbols + plant->count);
    if (forms == NULL) {
        return false;
    }
    for (size_t i = 0; i < plant->count; i++) {
        affine_truncate(self->state[i], symbols);
        affine_copy(forms[i], self->state[i]);
        ends[plant->variables[i]] = forms[i];
    }
    return true;
}

flow_result flow_run(const affine **ends, const flow *plant, const flow_start *start, arena *memory,
                     flow_workspace *space)
{
    const arena_mark mark = arena_here(&space->pool);
    integrator self = {.plant = plant,
                       .pool = &space->pool,
                       .tapes = space->tapes,
                       .start = start,
                       .next_poll = WORK_BETWEEN_POLLS,
                       .step = (double)start->step};
    flow_result result = {FLOW_OUT_OF_MEMORY, start->symbols, 0};
    if (!can_afford(&self, arena_filling_work(flow_least_bytes(plant, start->symbols)) / 4)) {
        result.outcome = FLOW_INTERRUPTED;
    } else if (set_out(&self, start)) {
        result.outcome = integrate(&self);
    }
    if (result.outcome <= FLOW_MAY_FAIL) {
        result.symbols = start->long_lived ? self.symbols : start->symbols;
        if (!hand_over(ends, &self, result.symbols, memory)) {
            result.outcome = FLOW_OUT_OF_MEMORY;
        }
    }
    result.work = work_done(&self);
    arena_rewind(&space->pool, mark);
    return result;
}
