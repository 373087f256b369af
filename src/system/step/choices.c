#include "system/choices.h"

#include "base/tuning.h"
#include "system/step/stepper.h"

static action_set chosen(const stepper *self, const state_set *runs)
{
    const double action = runs->slot[self->loop->slots.action]->range.lo;
    return action >= 0.0 && action < (double)self->loop->action_count ? action_bit((size_t)action)
                                                                      : 0;
}

static action_set follow(stepper *self, state_set *runs, size_t *forks)
{
    const action_set all = action_set_all(self->loop);
    step_fork fork = {.kind = FORK_UNKNOWN};
    for (bool forked = false; !forked;) {
        if (runs->ended) {
            return runs->end == FORK_UNKNOWN ? all : 0;
        }
        if (runs->position == self->choice_exit) {
            return chosen(self, runs);
        }
        const stage *at = &self->stages[runs->position++];
        forked = at->run(&fork, self, runs, at);
    }
    if (fork.kind == FORK_UNKNOWN || ++*forks > tuning->choices_most_forks) {
        return all;
    }
    action_set found = 0;
    for (size_t i = 0; i < fork.count && found != all; i++) {
        found |= follow(self, fork.branches[i].next, forks);
    }
    return found;
}

action_set step_choices(stepper *self, const interval *box, size_t step)
{
    const arena_mark mark = arena_here(&self->scratch);
    state_set *runs = step_start(self, box, step, 0);
    size_t forks = 0;
    const action_set found = runs != NULL ? follow(self, runs, &forks) : action_set_all(self->loop);
    arena_rewind(&self->scratch, mark);
    return found;
}
