/* Listing what a choice offers, through the choices nested in it. */
#ifndef SMALTO_MARKOV_LAYOUT_ALTERNATIVES_H
#define SMALTO_MARKOV_LAYOUT_ALTERNATIVES_H

#include "markov/graph.h"

typedef struct {
    const step_graph *graph;
    /* For each choice, about how many alternatives it has. A nested one with more than `largest` is
     * left whole, since copying it into all that offer it would cost more than a state of its own.
     */
    uint32_t *sizes;
    uint32_t largest;
    uint32_t *seen; /* For each node, the last listing that met it. */
    uint32_t listing;
    graph_id *items; /* A stack of alternatives, which the caller pops. */
    size_t count, capacity;
} alternative_lister;

/* With `whole`, no nested choice is left. False if memory ran out; free the lister either way. */
bool alternatives_create(alternative_lister *lister, const step_graph *graph, bool whole);
void alternatives_free(alternative_lister *lister);

/* Pushes a node, which may be of any kind. False if memory ran out. */
bool alternatives_push(alternative_lister *lister, graph_id node);

/* Replaces the nodes from `first` on by the distinct alternatives that they offer together. An
 * unknown end offers the other two. False if memory ran out. */
bool alternatives_expand(alternative_lister *lister, size_t first);

#endif
