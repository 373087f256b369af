/* The first half of a layout: a choice and the chance after it become one transition. */
#ifndef SMALTO_MARKOV_LAYOUT_FLATTEN_H
#define SMALTO_MARKOV_LAYOUT_FLATTEN_H

#include "markov/layout.h"

/* In place of an end: the state lies within a step. */
#define WITHIN_STEP GRAPH_END_COUNT

/* States are numbered as in a layout, but steps differ in length and nothing happens at the
 * horizon. The cells' states are borders. */
typedef struct {
    mdp process;         /* Not settled. */
    uint8_t *at_horizon; /* For each state: a border's end, or WITHIN_STEP. */
    size_t capacity;
    size_t estimate; /* As in a layout. */
} unpadded_mdp;

/* False if memory ran out or the limit was passed. Free the zeroed result's members either way. */
bool flatten_graph(unpadded_mdp *result, const step_graph *graph, const layout_request *request);

#endif
