/* A game in the form that export and the unbounded solver take. */
#ifndef SMALTO_MARKOV_GAME_GRAPH_H
#define SMALTO_MARKOV_GAME_GRAPH_H

#include "markov/game.h"
#include "markov/graph.h"

/* Adds a border for each state that takes a step, and no entries. Returns each state's node, from
 * malloc; NULL if memory ran out, and then graph->exhausted is set. FORK_BEST becomes a choice like
 * any other. */
graph_id *game_to_graph(step_graph *graph, const stochastic_game *game);

#endif
