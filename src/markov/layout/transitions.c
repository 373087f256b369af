#include "markov/layout/transitions.h"

#include <stdlib.h>

#include "base/array.h"
#include "numeric/rounding.h"

bool transitions_push(transition_stack *stack, uint32_t target, interval weight)
{
    if (weight.hi > 0.0) {
        if (!ARRAY_RESERVE(stack->items, stack->capacity, stack->count + 1)) {
            return false;
        }
        stack->items[stack->count++] = (transition){weight, target};
    }
    return true;
}

bool transitions_push_end(transition_stack *stack, graph_id end, uint32_t failed, interval weight)
{
    if (end != GRAPH_UNKNOWN) {
        return transitions_push(stack, failed + (end == GRAPH_SAFE), weight);
    }
    weight.lo = 0.0;
    return transitions_push(stack, failed, weight) && transitions_push(stack, failed + 1, weight);
}

/* A total order, so that the sums do not depend on the C library's way of sorting. */
static int by_target(const void *left, const void *right)
{
    const transition *a = left;
    const transition *b = right;
    if (a->target != b->target) {
        return a->target < b->target ? -1 : 1;
    }
    if (a->weight.lo != b->weight.lo) {
        return a->weight.lo < b->weight.lo ? -1 : 1;
    }
    return (a->weight.hi > b->weight.hi) - (a->weight.hi < b->weight.hi);
}

/* `alternatives` is 0 for a sum. */
static void merge(transition_stack *stack, size_t first, size_t alternatives)
{
    if (stack->count - first > 1) {
        qsort(stack->items + first, stack->count - first, sizeof(transition), by_target);
    }
    size_t kept = first;
    for (size_t start = first, end; start < stack->count; start = end) {
        transition merged = stack->items[start];
        for (end = start + 1; end < stack->count && stack->items[end].target == merged.target;
             end++) {
            const interval other = stack->items[end].weight;
            merged.weight = alternatives > 0 ? interval_hull(merged.weight, other)
                                             : interval_add(merged.weight, other);
        }
        merged.weight.lo = end - start < alternatives ? 0.0 : lesser(merged.weight.lo, 1.0);
        merged.weight.hi = lesser(merged.weight.hi, 1.0);
        stack->items[kept++] = merged;
    }
    stack->count = kept;
}

void transitions_add_up(transition_stack *stack, size_t first)
{
    merge(stack, first, 0);
}

void transitions_hull(transition_stack *stack, size_t first, size_t count)
{
    merge(stack, first, count);
}

bool transitions_end_row(transition_stack *stack, mdp *process)
{
    transitions_add_up(stack, 0);
    for (size_t i = 0; i < stack->count; i++) {
        const interval weight = stack->count > 1 ? stack->items[i].weight : (interval){1.0, 1.0};
        if (!mdp_add_transition(process, stack->items[i].target,
                                weight.lo < LAYOUT_TINY ? 0.0 : weight.lo,
                                greater(weight.hi, LAYOUT_TINY))) {
            return false;
        }
    }
    stack->count = 0;
    return mdp_end_row(process);
}
