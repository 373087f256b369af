/* The first half of a layout: a choice and the chance after it become one transition. */
#ifndef SMALTO_MARKOV_LAYOUT_FLATTEN_H
#define SMALTO_MARKOV_LAYOUT_FLATTEN_H

#include "markov/layout.h"

/* In place of an end: the state lies within a step. */
#define DRAFT_INNER GRAPH_END_COUNT

/* States are numbered as in a layout, but steps differ in length and nothing happens at the
 * horizon. The cells' states are borders. */
typedef struct {
    mdp process;         /* Not settled. */
    uint8_t *at_horizon; /* For each state: a border's end, or DRAFT_INNER. */
    size_t capacity;
    size_t estimate; /* As in a layout. */
} draft;

/* False if memory ran out or the limit was passed. Free the zeroed draft's members either way. */
bool flatten_graph(draft *result, const step_graph *graph, const layout_request *request);

#endif
