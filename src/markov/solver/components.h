/* Strongly connected components, by Tarjan's method without recursion. */
#ifndef SMALTO_MARKOV_SOLVER_COMPONENTS_H
#define SMALTO_MARKOV_SOLVER_COMPONENTS_H

#include "markov/solver/reach.h"

/* Reorders `span` so that each component's states are together, and come after those that they
 * lead to. Each one's `group` becomes the last state of its component. Only the transitions that
 * are `live` count, and they must end within the span. False if memory ran out. */
bool components_find(state_span span, uint32_t *group, const mdp *model, const uint8_t *live);

/* The states at the start of `span`, which is not empty, that share the first one's group. */
static inline state_span components_first(state_span span, const uint32_t *group)
{
    size_t count = 1;
    while (count < span.count && group[span.states[count]] == group[span.states[0]]) {
        count++;
    }
    return (state_span){span.states, count};
}

static inline state_span span_after(state_span span, state_span start)
{
    return (state_span){span.states + start.count, span.count - start.count};
}

#endif
