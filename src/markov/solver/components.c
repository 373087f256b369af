#include "markov/solver/components.h"

#include <stdlib.h>

/* During the search, `group` holds one of these or a state's position on the stack. */
#define UNSEEN MDP_NONE
#define FINISHED (UINT32_C(1) << 31) /* Added to the final group. */

typedef struct {
    uint32_t state, transition;
    uint32_t low; /* The lowest position on the stack that it leads to. */
} visit;

typedef struct {
    const mdp *model;
    const uint8_t *live;
    uint32_t *group;
    visit *path;
    uint32_t *stack, *order;
    uint32_t depth, height, ordered;
} search;

static void enter(search *self, uint32_t state)
{
    self->path[self->depth++] =
        (visit){state, mdp_first_transition(self->model, state), self->height};
    self->group[state] = self->height;
    self->stack[self->height++] = state;
}

static void leave(search *self)
{
    const visit left = self->path[--self->depth];
    if (left.low < self->group[left.state]) {
        visit *parent = &self->path[self->depth - 1];
        parent->low = left.low < parent->low ? left.low : parent->low;
        return;
    }
    while (self->height > left.low) {
        const uint32_t member = self->stack[--self->height];
        self->group[member] = left.state + FINISHED;
        self->order[self->ordered++] = member;
    }
}

static void explore(search *self, uint32_t root)
{
    enter(self, root);
    while (self->depth > 0) {
        visit *here = &self->path[self->depth - 1];
        if (here->transition == mdp_first_transition(self->model, here->state + 1)) {
            leave(self);
        } else if (self->live[here->transition++]) {
            const uint32_t target = self->model->target[here->transition - 1];
            if (self->group[target] == UNSEEN) {
                enter(self, target);
            } else if (self->group[target] < here->low) {
                here->low = self->group[target];
            }
        }
    }
}

bool components_find(state_span span, uint32_t *group, const mdp *model, const uint8_t *live)
{
    search self = {.model = model,
                   .live = live,
                   .group = group,
                   .path = calloc(span.count + 1, sizeof(visit)),
                   .stack = calloc(2 * span.count + 1, sizeof(uint32_t))};
    const bool allocated = self.path != NULL && self.stack != NULL;
    if (allocated) {
        self.order = self.stack + span.count;
        for (size_t i = 0; i < span.count; i++) {
            group[span.states[i]] = UNSEEN;
        }
        for (size_t i = 0; i < span.count; i++) {
            if (group[span.states[i]] == UNSEEN) {
                explore(&self, span.states[i]);
            }
        }
        for (size_t i = 0; i < span.count; i++) {
            span.states[i] = self.order[i];
            group[self.order[i]] -= FINISHED;
        }
    }
    free(self.path);
    free(self.stack);
    return allocated;
}
