#include "system/step/joined_reach.h"

#include "base/tuning.h"
#include "system/step/stepper.h"

enum {
    MOST_SETS = 8 /* Sets stay apart while their whole-numbered variables differ. */
};

typedef struct {
    state_set *sets[MOST_SETS];
    size_t count, forks;
} frontier;

static bool may_join(const model *loop, const state_set *a, const state_set *b)
{
    for (size_t i = 0; i < loop->variable_count; i++) {
        const interval first = a->slot[i]->range, second = b->slot[i]->range;
        if (loop->variables[i].kind != VARIABLE_REAL &&
            (first.lo != second.lo || first.hi != second.hi)) {
            return false;
        }
    }
    return true;
}

/* The two may have given one symbol different meanings. That does no harm: a hull holds for each
 * run at the symbols that it had in its own set. */
static bool join(stepper *self, state_set *into, const state_set *other)
{
    into->symbols = into->symbols > other->symbols ? into->symbols : other->symbols;
    for (size_t i = 0; i < self->loop->variable_count; i++) {
        if (self->loop->variables[i].kind == VARIABLE_REAL && into->slot[i] != other->slot[i]) {
            affine *hull = form_new(self, into->symbols);
            if (hull == NULL) {
                return false;
            }
            affine_hull(hull, into->slot[i], other->slot[i]);
            into->slot[i] = hull;
            self->work += tuning->cost_join + into->symbols;
        }
    }
    return true;
}

static bool land(stepper *self, frontier *next, state_set *runs)
{
    for (size_t i = 0; i < next->count; i++) {
        if (may_join(self->loop, next->sets[i], runs)) {
            return join(self, next->sets[i], runs);
        }
    }
    if (next->count == MOST_SETS) {
        return false;
    }
    next->sets[next->count++] = runs;
    return true;
}

/* Whether every branch ends safely or lands. */
static bool spread_out(stepper *self, frontier *next, state_set *runs)
{
    if (++next->forks > tuning->join_most_forks) {
        return false;
    }
    const step_fork fork = step_advance(self, runs);
    if (fork.kind == FORK_LANDED) {
        return land(self, next, runs);
    }
    bool safe = fork.kind != FORK_FAILED && fork.kind != FORK_UNKNOWN;
    for (size_t i = 0; safe && i < fork.count; i++) {
        safe = spread_out(self, next, fork.branches[i].next);
    }
    return safe;
}

static bool follow(stepper *self, state_set *runs, size_t steps, size_t *survived)
{
    frontier now = {.sets = {runs}, .count = 1};
    for (size_t step = 0; now.count > 0; step++) {
        frontier next = {.count = 0};
        for (size_t i = 0; i < now.count; i++) {
            if (step == steps) {
                step_test_horizon(now.sets[i]);
            }
            if (!spread_out(self, &next, now.sets[i]) || stop_is_due(self->options.stop)) {
                /* A failure at the horizon says nothing of when to try again. */
                *survived = step < steps ? step : 0;
                return false;
            }
        }
        now = next;
    }
    return true;
}

bool joined_reach_is_safe(stepper *self, const state_set *runs, size_t steps, size_t *survived)
{
    const arena_mark mark = arena_here(&self->scratch);
    const unsigned notes = self->notes; /* What the hull meets, no run need meet. */
    state_set *copy = state_set_copy(self, runs);
    *survived = 0;
    const bool safe =
        copy != NULL && steps <= tuning->join_most_steps && follow(self, copy, steps, survived);
    self->notes = notes;
    arena_rewind(&self->scratch, mark);
    return safe;
}
