#include "markov/solver/schedule.h"

#include <stdlib.h>

#include "base/array.h"

bool schedule_start(schedule *plan, size_t state_count)
{
    uint32_t *choices = calloc(2 * state_count, sizeof *choices);
    if (choices == NULL) {
        return false;
    }
    *plan =
        (schedule){.choice = choices, .later = choices + state_count, .state_count = state_count};
    return true;
}

static void add_entry(schedule *plan, uint64_t step, size_t state, uint32_t choice)
{
    if (ARRAY_RESERVE(plan->entries, plan->capacity, plan->count + 1)) {
        plan->entries[plan->count++] = (strategy_entry){step, (uint32_t)state, choice};
    } else {
        plan->exhausted = true;
    }
}

void schedule_record(schedule *plan, uint64_t step)
{
    for (size_t state = 0; state < plan->state_count; state++) {
        if (plan->started && plan->choice[state] != plan->later[state]) {
            add_entry(plan, step + 1, state, plan->later[state]);
        }
        plan->later[state] = plan->choice[state];
    }
    plan->started = true;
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

bool schedule_finish(schedule *plan, solve_result *result)
{
    for (size_t state = 0; state < plan->state_count; state++) {
        add_entry(plan, 0, state, plan->choice[state]);
    }
    if (plan->count > plan->state_count) {
        qsort(plan->entries, plan->count, sizeof *plan->entries, by_state_and_step);
    }
    result->strategy = plan->entries;
    result->strategy_count = plan->count;
    const bool whole = !plan->exhausted;
    free(plan->choice);
    *plan = (schedule){0};
    return whole;
}
