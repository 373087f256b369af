#include "markov/solver/schedule.h"

#include <stdlib.h>

#include "base/array.h"

bool schedule_start(schedule *self, size_t state_count)
{
    uint32_t *choices = calloc(2 * state_count, sizeof *choices);
    if (choices == NULL) {
        return false;
    }
    *self =
        (schedule){.choice = choices, .later = choices + state_count, .state_count = state_count};
    return true;
}

static void add_entry(schedule *self, uint64_t step, size_t state, uint32_t choice)
{
    if (ARRAY_RESERVE(self->entries, self->capacity, self->count + 1)) {
        self->entries[self->count++] = (strategy_entry){step, (uint32_t)state, choice};
    } else {
        self->exhausted = true;
    }
}

void schedule_record(schedule *self, uint64_t step)
{
    for (size_t state = 0; state < self->state_count; state++) {
        if (self->started && self->choice[state] != self->later[state]) {
            add_entry(self, step + 1, state, self->later[state]);
        }
        self->later[state] = self->choice[state];
    }
    self->started = true;
}

static int by_state_and_step(const void *left, const void *right)
{
    const strategy_entry *a = left;
    const strategy_entry *b = right;
    if (a->state != b->state) {
        return a->state < b->state ? -1 : 1;
    }
    return (a->step > b->step) - (a->step < b->step);
}

bool schedule_finish(schedule *self, solve_result *result)
{
    for (size_t state = 0; state < self->state_count; state++) {
        add_entry(self, 0, state, self->choice[state]);
    }
    if (self->count > self->state_count) {
        qsort(self->entries, self->count, sizeof *self->entries, by_state_and_step);
    }
    result->strategy = self->entries;
    result->strategy_count = self->count;
    const bool whole = !self->exhausted;
    free(self->choice);
    *self = (schedule){0};
    return whole;
}
