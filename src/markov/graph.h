/* An abstraction as it is handed to export: what may happen in each step, from each set of states.
 *
 * The probability of failure from a node lies between its least and its largest value over all
 * choices and all distributions. A node is made after its successors, so only borders close
 * cycles. Nodes may be shared freely, and steps need not be equally deep. */
#ifndef SMALTO_MARKOV_GRAPH_H
#define SMALTO_MARKOV_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markov/fork.h"

typedef uint32_t graph_id;

/* The three ends, which every graph has. */
enum {
    GRAPH_FAILED = FORK_FAILED,
    GRAPH_SAFE = FORK_SAFE,
    GRAPH_UNKNOWN = FORK_UNKNOWN, /* Either of them. */
    GRAPH_END_COUNT
};

/* Stands for a branch that no run takes. It is no node, and only graph_fork accepts it. */
#define GRAPH_NO_RUNS UINT32_MAX

/* A fork whose branches are shared nodes. Beside the ends there are three kinds: a *choice* of any
 * successor is FORK_CASES, chance within intervals is FORK_RANDOM, and a *border* between two steps
 * is FORK_LANDED, whose one successor starts the next step. */
typedef struct {
    uint32_t first, count; /* Its part of `successors`. */
    uint32_t first_weight; /* FORK_RANDOM: where its part of `weights` starts. */
    uint8_t kind;          /* A fork_kind. */
    uint8_t at_horizon;    /* FORK_LANDED: the end that a run meets if no step is left. */
} graph_node;

/* Zero it, set `limit`, and only read the rest. The builders below never fail: once `full` or
 * `exhausted` is set they store nothing and return GRAPH_UNKNOWN, so test those at the end. */
typedef struct {
    size_t limit;      /* The most successors to store; 0 for no limit. */
    size_t offered;    /* The successors asked for, stored or not: the size to report when full. */
    bool full;         /* The limit was reached. */
    bool exhausted;    /* Memory ran out. */
    graph_node *nodes; /* Indexed by id. */
    graph_id *successors;
    interval *weights;
    graph_id *entries; /* One for each cell of the initial box. */
    size_t node_count, successor_count, weight_count, entry_count;
    size_t node_capacity, successor_capacity, weight_capacity, entry_capacity;
} step_graph;

/* The node for a fork other than FORK_LANDED, from those of its branches, which it may overwrite.
 * The other arguments, and the rule for GRAPH_NO_RUNS, are those of fork_bounds. Our uncertainty,
 * the worst case and a free controller all become choices: the graph does not tell them apart.
 * If all branches have one node, that is the answer. */
graph_id graph_fork(step_graph *graph, fork_kind kind, graph_id *successors, size_t count,
                    const interval *probability, const rate *rates);

/* A border whose runs have passed the tests of `fail` and `reach`: a cell of a partition, or a
 * landed set of an unrolling. `at_horizon` is one of the three ends; it must be GRAPH_SAFE if the
 * model has neither `reach` nor `final`, or if the horizon cannot end there. Until graph_set_step
 * is called, its step is GRAPH_UNKNOWN; an unrolling may leave it so at the horizon. */
graph_id graph_border(step_graph *graph, graph_id at_horizon);

/* Says where the step from `border` starts: at any node, even an end or another border. */
void graph_set_step(step_graph *graph, graph_id border, graph_id step);

/* Adds the next cell of the initial box. `entry` tests `fail` and `reach` on the initial state: it
 * is an end, a border, or a choice among those and further choices. */
void graph_add_entry(step_graph *graph, graph_id entry);

/* The kind of any node, ends included. */
static inline fork_kind graph_kind_of(const step_graph *graph, graph_id node)
{
    return (fork_kind)(node < GRAPH_END_COUNT ? node : graph->nodes[node].kind);
}

void graph_free(step_graph *graph);

#endif
