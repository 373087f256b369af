/* A stack of successors with probability intervals, on which rows are put together. */
#ifndef SMALTO_MARKOV_LAYOUT_TRANSITIONS_H
#define SMALTO_MARKOV_LAYOUT_TRANSITIONS_H

#include "markov/layout.h"

typedef struct {
    interval weight;
    uint32_t target;
} transition;

/* A zeroed stack is empty. Free `items`. */
typedef struct {
    transition *items;
    size_t count, capacity;
} transition_stack;

/* Each is false if memory ran out. */
bool transitions_push(transition_stack *stack, uint32_t target, interval weight);

/* Gives the weight to one of the graph's three ends, where `failed` is the failed state and the
 * safe one follows it. For GRAPH_UNKNOWN either may have any part of it, which changes neither the
 * least nor the largest probability of failure. */
bool transitions_push_end(transition_stack *stack, graph_id end, uint32_t failed, interval weight);

/* Sorts the transitions from `first` on, and adds up those of each target. */
void transitions_add_up(transition_stack *stack, size_t first);

/* The same for `count` alternative distributions, each with distinct targets: it keeps the bounds
 * that hold in all of them. */
void transitions_hull(transition_stack *stack, size_t first, size_t count);

/* Empties the stack into a new row. */
bool transitions_end_row(transition_stack *stack, mdp *process);

#endif
