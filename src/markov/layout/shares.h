/* A stack of successors with probability intervals, on which rows are put together. */
#ifndef SMALTO_MARKOV_LAYOUT_SHARES_H
#define SMALTO_MARKOV_LAYOUT_SHARES_H

#include "markov/layout.h"

typedef struct {
    interval weight;
    uint32_t target;
} share;

/* A zeroed stack is empty. Free `items`. */
typedef struct {
    share *items;
    size_t count, capacity;
} share_stack;

/* Each is false if memory ran out. */
bool shares_push(share_stack *stack, uint32_t target, interval weight);

/* Gives the weight to one of the graph's three ends, where `failed` is the failed state and the
 * safe one follows it. For GRAPH_UNKNOWN either may have any part of it, which changes neither the
 * least nor the largest probability of failure. */
bool shares_push_end(share_stack *stack, graph_id end, uint32_t failed, interval weight);

/* Sorts the shares from `first` on, and adds up those of each target. */
void shares_add_up(share_stack *stack, size_t first);

/* The same for `count` alternative distributions, each with distinct targets: it keeps the bounds
 * that hold in all of them. */
void shares_hull(share_stack *stack, size_t first, size_t count);

/* Empties the stack into a new row. */
bool shares_end_row(share_stack *stack, mdp *process);

#endif
