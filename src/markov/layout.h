/* Turning an abstraction's graph into an interval MDP that other model checkers can read. */
#ifndef SMALTO_MARKOV_LAYOUT_H
#define SMALTO_MARKOV_LAYOUT_H

#include "markov/graph.h"
#include "markov/solve.h"

typedef struct {
    uint64_t horizon; /* Or SOLVE_UNBOUNDED. */
    bool flat;        /* One state for each border, and none in between. */
    bool is_tree;     /* Each border belongs to one step, so counting steps adds no states. */
    size_t most_transitions;
} layout_request;

/* State i is the cell of the graph's i-th entry. The failed state follows those, and then the safe
 * one. A cell's probability of failure lies between the least and the largest probability of
 * reaching the failed state within `step_bound` transitions. */
typedef struct {
    mdp process; /* Settled, without labels. */
    size_t cell_count;
    uint32_t stride;     /* The transitions that every step takes. */
    uint64_t step_bound; /* Or SOLVE_UNBOUNDED. */
    bool counts_steps;   /* Each state belongs to one step, and every run ends within the bound. */
    size_t estimate;     /* If not 0, the limit was passed, and about this many were needed. */
} layout;

/* The least positive bound in a layout. Smaller ones are rounded outward. */
#define LAYOUT_TINY 1e-300

/* Passing the limit is a success that leaves `process` empty. Free that with mdp_free. */
smalto_status layout_build(layout *result, const step_graph *graph, const layout_request *request,
                           smalto_error *error);

#endif
