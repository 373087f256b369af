#include "abstraction/witness.h"

#include <stdlib.h>

#include "abstraction/unroll/walk.h"
#include "base/count.h"
#include "system/run.h"

enum {
    MOST_CORNER_BITS = 10,
    RANDOM_RUNS = 8,
    SUSPECTS = 3,
    ENDLESS_STEPS = 1000,
    /* In nominal nanoseconds. */
    POLL_WORK = 100000,
    LEAST_RUN_LIMIT = 100000000,
    WALK_TO_RUN = 10
};

struct witness {
    const model *loop;
    const stop_token *stop;
    walker walking;
    quota room;
    runner *running;
    gsl_rng generator;
    size_t tried; /* Starts that exploring has drawn. */
    double lower;
    uint64_t work, last_work;
    double step_cost; /* Of an unrolled step, as measured. */
    double *best, *start, *pick, *state;
    interval *box, *suspects;
    arena memory;
};

witness *witness_new(const model *loop, const stop_token *stop)
{
    witness *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->loop = loop;
    self->stop = stop;
    self->room = QUOTA_UNLIMITED;
    self->last_work = UINT64_MAX;
    self->step_cost = 4.0 * (double)run_step_work(loop);
    const size_t sides = loop->state_count;
    self->best = arena_array(&self->memory, 3 * sides + loop->variable_count, sizeof(double));
    self->box =
        arena_array(&self->memory, loop->variable_count + SUSPECTS * sides, sizeof(interval));
    self->generator = (gsl_rng){gsl_rng_taus2, arena_take(&self->memory, gsl_rng_taus2->size)};
    self->running = runner_new(loop, stop);
    if (!walker_init(&self->walking, loop, stop, &self->room) || self->best == NULL ||
        self->box == NULL || self->generator.state == NULL || self->running == NULL) {
        witness_free(self);
        return NULL;
    }
    self->start = self->best + sides;
    self->pick = self->start + sides;
    self->state = self->pick + sides;
    self->suspects = self->box + loop->variable_count;
    gsl_rng_set(&self->generator, 1);
    cells_initial_box(self->box, loop);
    witness_inside(self->best, loop, self->box);
    return self;
}

void witness_free(witness *self)
{
    if (self != NULL) {
        walker_free(&self->walking);
        runner_free(self->running);
        arena_free(&self->memory);
        free(self);
    }
}

void witness_allow(witness *self, uint64_t work, size_t bytes)
{
    self->last_work = self->work + smaller(work, UINT64_MAX - self->work);
    self->room.most = bytes;
}

static uint64_t work_left(const witness *self)
{
    return self->last_work > self->work ? self->last_work - self->work : 1;
}

static double moved_inside(const model_variable *variable, double value)
{
    const interval range = run_start_range(variable);
    return lesser(greater(variable->kind == VARIABLE_INTEGER ? floor(value) : value, range.lo),
                  range.hi);
}

void witness_inside(double *start, const model *loop, const interval *box)
{
    for (size_t i = 0; i < loop->state_count; i++) {
        start[i] = moved_inside(&loop->variables[i], interval_middle(box[i]));
    }
}

/* The finest noise at which about `steps` steps still cover every path. */
static unsigned affordable_detail(const model *loop, size_t steps)
{
    const double draws = (double)loop->noise_count * (double)loop->horizon;
    return draws > 0.0 && !loop->endless ? (unsigned)(log2((double)steps + 1.0) / draws) : 0;
}

/* One run may take as much work as all before it, so that even a very long one ends some day. */
static uint64_t run_limit(const witness *self)
{
    return LEAST_RUN_LIMIT + self->work;
}

static interval walk_start(witness *self, uint64_t work)
{
    const size_t path = self->loop->endless ? ENDLESS_STEPS : self->loop->horizon;
    const size_t steps = path + (size_t)((double)work / self->step_cost);
    const walk_request request = {
        .box = self->box,
        .detail = affordable_detail(self->loop, steps),
        .steps = steps,
        .most_work = smaller(work + WALK_TO_RUN * run_limit(self), work_left(self))};
    const bool done = walk_cell(&self->walking, &request);
    const uint64_t spent = walker_take_work(&self->walking);
    self->work += spent;
    if (self->walking.steps > 0) {
        self->step_cost = (double)spent / (double)self->walking.steps;
    }
    const interval unknown = {0.0, 1.0};
    const interval bounds = done ? bounds_meet(unknown, self->walking.builder.nodes->bounds,
                                               "a start's probability of failure")
                                 : unknown;
    walker_release(&self->walking);
    return bounds;
}

static bool has_worst_noise(const model *loop)
{
    for (size_t i = 0; i < loop->noise_count; i++) {
        if (noise_is_worst_case(&loop->noises[i])) {
            return true;
        }
    }
    return false;
}

interval witness_bound(witness *self, const double *start, uint64_t work)
{
    const model *loop = self->loop;
    cells_initial_box(self->box, loop);
    for (size_t i = 0; i < loop->state_count; i++) {
        const model_variable *variable = &loop->variables[i];
        self->start[i] = moved_inside(variable, start[i]);
        /* Where no double certainly lies in the range, the whole enclosure stands for the start. */
        if (variable->kind == VARIABLE_INTEGER || variable->low.hi <= variable->high.lo) {
            self->box[i] = interval_point(self->start[i]);
        }
    }
    const bool leans = has_worst_noise(loop);
    interval bounds = walk_start(self, leans ? work / 3 : work);
    if (leans && !bounds_are_final(bounds)) {
        for (int worst_end = -1; worst_end <= 1; worst_end += 2) {
            walker_rebind(&self->walking, loop, worst_end);
            bounds.lo = greater(bounds.lo, walk_start(self, work / 3).lo);
        }
        walker_rebind(&self->walking, loop, 0);
    }
    if (bounds.lo > self->lower) {
        self->lower = bounds.lo;
        memcpy(self->best, self->start, loop->state_count * sizeof(double));
    }
    return bounds;
}

/* Corners and uniform starts take turns. Corners come in order while they are few. */
static void draw_start(witness *self, double *start)
{
    const model *loop = self->loop;
    const size_t turn = self->tried++;
    size_t corner = turn - turn / 4;
    run_random_start(start, loop, &self->generator);
    size_t wide = 0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval range = run_start_range(&loop->variables[i]);
        wide += range.lo < range.hi;
    }
    if (turn % 4 == 3 || (wide <= MOST_CORNER_BITS && corner >> wide > 0)) {
        return;
    }
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval range = run_start_range(&loop->variables[i]);
        if (range.lo < range.hi) {
            const bool low = wide <= MOST_CORNER_BITS ? corner % 2 == 1
                                                      : gsl_rng_uniform(&self->generator) < 0.5;
            start[i] = low ? range.lo : range.hi;
            corner /= 2;
        }
    }
}

static bool is_deterministic(const model *loop)
{
    return loop->fault_count == 0 && loop->noise_count == 0 &&
           loop->controller.select != SELECT_SOFTMAX;
}

/* Whether a simulated run fails before the work reaches `work_end`. */
static bool run_fails(witness *self, const double *start, uint64_t work_end)
{
    const model *loop = self->loop;
    const size_t steps = loop->endless ? ENDLESS_STEPS : loop->horizon;
    const run_source source = run_random_source(&self->generator);
    const uint64_t usual = run_step_work(loop);
    uint64_t poll = self->work + POLL_WORK;
    run_end end = run_begin(self->running, self->state, start);
    self->work += usual;
    for (size_t step = 0; end == RUN_GOING && step < steps; step++) {
        if (self->work + usual > work_end || (self->work > poll && stop_is_due(self->stop))) {
            return false;
        }
        poll = self->work > poll ? self->work + POLL_WORK : poll;
        end = run_step(self->running, self->state, step, &source);
        const uint64_t counted = run_take_work(self->running);
        self->work += counted > usual ? counted : usual;
    }
    return run_is_failure(end == RUN_GOING ? run_finish(self->running, self->state, steps) : end);
}

/* The share of a few simulated runs that fail. */
static double simulate_start(witness *self, const double *start)
{
    const size_t runs = is_deterministic(self->loop) ? 1 : RANDOM_RUNS;
    const uint64_t work_end = self->work + smaller(run_limit(self), work_left(self));
    size_t failures = 0;
    self->work += 100;
    for (size_t i = 0; i < runs && self->running != NULL && self->work < work_end; i++) {
        failures += run_fails(self, start, work_end);
    }
    return (double)failures / (double)runs;
}

void witness_explore(witness *self, uint64_t work)
{
    const size_t bytes = self->loop->state_count * sizeof(double);
    const uint64_t end = self->work + work / 2;
    double most = -1.0;
    while (self->lower < 1.0 && most < 1.0 && self->work < end && !stop_is_due(self->stop)) {
        draw_start(self, self->start);
        const double estimate = simulate_start(self, self->start);
        if (estimate > most) {
            most = estimate;
            memcpy(self->pick, self->start, bytes);
        }
    }
    /* A few runs cannot show a rare failure, so one start is unrolled even if none failed. */
    if (most > self->lower || (most == 0.0 && !is_deterministic(self->loop))) {
        witness_bound(self, self->pick, work / 2);
    }
}

typedef struct {
    witness *self;
    size_t count;
    double score[SUSPECTS];
} shortlist;

static void consider_cell(void *context, const interval *box, interval bounds)
{
    shortlist *list = context;
    witness *self = list->self;
    self->work += 20;
    if (bounds.hi <= self->lower || bounds_are_final(bounds)) {
        return;
    }
    size_t place = list->count;
    if (place == SUSPECTS) {
        place = 0;
        for (size_t i = 1; i < SUSPECTS; i++) {
            place = list->score[i] < list->score[place] ? i : place;
        }
        if (bounds.hi + bounds.lo < list->score[place]) {
            return;
        }
    } else {
        list->count++;
    }
    /* Chance breaks ties, so that cells with equal bounds all get their turn. */
    list->score[place] =
        (bounds.hi + bounds.lo) * (1.0 + 0.01 * (gsl_rng_uniform(&self->generator) - 0.9));
    const size_t sides = self->loop->state_count;
    memcpy(self->suspects + place * sides, box, sides * sizeof *box);
}

void witness_follow(witness *self, const method *way, const void *abstraction, uint64_t work)
{
    const model *loop = self->loop;
    const uint64_t end = self->work + work;
    shortlist list = {.self = self};
    way->cells(abstraction, consider_cell, &list);
    for (size_t k = 0; k < list.count && self->work < end && !stop_is_due(self->stop); k++) {
        const interval *box = self->suspects + k * loop->state_count;
        witness_inside(self->pick, loop, box);
        /* The worst start is often on the border of the initial box. */
        for (size_t i = 0; i < loop->state_count; i++) {
            const interval range = run_start_range(&loop->variables[i]);
            if ((box[i].lo <= range.lo) != (box[i].hi >= range.hi)) {
                self->pick[i] = box[i].lo <= range.lo ? range.lo : range.hi;
            }
        }
        if (!is_deterministic(loop) || simulate_start(self, self->pick) > 0.0) {
            witness_bound(self, self->pick, end > self->work ? end - self->work : 0);
        }
    }
}

void witness_rebind(witness *self, const model *loop, uint64_t work)
{
    self->loop = loop;
    self->lower = 0.0;
    walker_rebind(&self->walking, loop, 0);
    runner_free(self->running);
    self->running = runner_new(loop, self->stop);
    witness_bound(self, self->best, work);
}

double witness_lower(const witness *self)
{
    return self->lower;
}

const double *witness_start(const witness *self)
{
    return self->best;
}

uint64_t witness_work(const witness *self)
{
    return self->work;
}

void witness_save(record_writer *writer, const witness *self)
{
    record_put_count(writer, self->work);
    record_put_count(writer, self->tried);
    record_put_number(writer, self->lower);
    for (size_t i = 0; i < self->loop->state_count; i++) {
        record_put_number(writer, self->best[i]);
    }
}

void witness_restore(witness *self, packet *record, saved_format format)
{
    self->work = record_get_count(record, UINT64_MAX / 4);
    self->tried = (size_t)record_get_count(record, SIZE_MAX / 2);
    gsl_rng_set(&self->generator, 1 + self->tried);
    const double lower = record_get_number(record);
    self->lower = format != SAVED_UNTRUSTED ? lower : 0.0;
    record->broken = record->broken || self->lower < 0.0 || self->lower > 1.0;
    for (size_t i = 0; i < self->loop->state_count; i++) {
        self->best[i] = moved_inside(&self->loop->variables[i], record_get_number(record));
    }
}
