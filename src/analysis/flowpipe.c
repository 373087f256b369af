#include "analysis/flowpipe.h"

#include <stdlib.h>

#include "abstraction/unroll/walk.h"

typedef struct {
    flowpipe *sets;
    walker walking;
    interval *box;
    double *omitted; /* For the current cell, by the first step that they miss. */
    size_t cells_left, steps;
    uint64_t work, spent;
} tracer;

static void add_landing(void *context, const state_set *runs)
{
    tracer *self = context;
    const size_t step = state_set_step(runs);
    for (size_t i = 0; step < self->sets->steps && i < self->sets->sides; i++) {
        const interval range = constraints_range(&self->walking.region, state_set_forms(runs)[i]);
        interval *side = &self->sets->boxes[step * self->sets->sides + i];
        *side = range.lo <= range.hi ? interval_hull(*side, range) : *side;
    }
}

static void add_omission(void *context, size_t step, double probability)
{
    tracer *self = context;
    if (step + 1 < self->sets->steps) {
        self->omitted[step + 1] = add_up(self->omitted[step + 1], probability);
    }
}

static bool trace_cell(tracer *self)
{
    const walk_observer observer = {add_landing, add_omission, self};
    const double step_cost =
        (double)(self->spent + tuning->flowpipe_step_work) / (double)(self->steps + 1);
    const double share = self->work > self->spent
                             ? (double)(self->work - self->spent) / (double)self->cells_left
                             : 0.0;
    const walk_request request = {.box = self->box,
                                  .steps = self->sets->steps + (size_t)(share / step_cost),
                                  .most_work =
                                      1 + (self->work > self->spent ? self->work - self->spent : 0),
                                  .observer = &observer};
    memset(self->omitted, 0, self->sets->steps * sizeof(double));
    if (!walk_cell(&self->walking, &request)) {
        return false;
    }
    self->spent += walker_take_work(&self->walking);
    self->steps += self->walking.summary.steps;
    self->cells_left--;
    double missing = 0.0;
    for (size_t step = 0; step < self->sets->steps; step++) {
        missing = lesser(add_up(missing, self->omitted[step]), 1.0);
        self->sets->omitted[step] = greater(self->sets->omitted[step], missing);
    }
    return true;
}

/* Halves the current box `splits` more times, along the sides in turn from `axis`. */
static bool trace_halves(tracer *self, size_t splits, size_t axis)
{
    const model *loop = self->walking.builder.loop;
    for (size_t tried = 0; splits > 0 && tried < loop->state_count; tried++) {
        const size_t i = (axis + tried) % loop->state_count;
        const interval side = self->box[i];
        if (!cells_can_halve(loop, i, side)) {
            continue;
        }
        bool traced = true;
        for (size_t half = 0; half < 2 && traced; half++) {
            self->box[i] = cells_half(loop, i, side, half);
            traced = trace_halves(self, splits - 1, i + 1);
        }
        self->box[i] = side;
        return traced;
    }
    return trace_cell(self);
}

static bool trace_map(tracer *self, const model *loop, const cell_map *map)
{
    for (size_t i = 0; i < self->sets->steps * self->sets->sides; i++) {
        self->sets->boxes[i] = (interval){INFINITY, -INFINITY};
    }
    cells_initial_box(self->box, loop);
    if (map->count == 0 || map->count > tuning->flowpipe_cells) {
        self->cells_left = (size_t)1 << tuning->flowpipe_splits;
        return trace_halves(self, tuning->flowpipe_splits, 0);
    }
    self->cells_left = map->count;
    for (size_t i = 0; i < map->count; i++) {
        memcpy(self->box, map->boxes + i * map->sides, map->sides * sizeof(interval));
        if (!trace_cell(self)) {
            return false;
        }
    }
    return true;
}

smalto_status flowpipe_compute(flowpipe *sets, const model *loop, const cell_map *map,
                               uint64_t work, size_t bytes, const stop_token *stop,
                               smalto_error *error)
{
    const size_t most = tuning->flowpipe_steps;
    const size_t steps = 1 + (loop->endless || loop->horizon > most ? most : loop->horizon);
    *sets =
        (flowpipe){loop->state_count, steps, calloc(steps * loop->state_count, sizeof(interval)),
                   calloc(steps, sizeof(double))};
    quota room = QUOTA_UNLIMITED;
    room.most = bytes;
    tracer self = {.sets = sets,
                   .box = calloc(loop->variable_count, sizeof(interval)),
                   .omitted = calloc(steps, sizeof(double)),
                   .work = work};
    const bool traced = walker_init(&self.walking, loop, stop, &room) && sets->boxes != NULL &&
                        sets->omitted != NULL && self.box != NULL && self.omitted != NULL &&
                        trace_map(&self, loop, map);
    walker_free(&self.walking);
    free(self.box);
    free(self.omitted);
    if (!traced) {
        flowpipe_free(sets);
        return FAIL_MEMORY(error);
    }
    return SMALTO_OK;
}

void flowpipe_free(flowpipe *sets)
{
    free(sets->boxes);
    free(sets->omitted);
    *sets = (flowpipe){0};
}
