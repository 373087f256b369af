#include "markov/game_graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

_Static_assert((int)GAME_FAILED == GRAPH_FAILED && (int)GAME_SAFE == GRAPH_SAFE &&
                   (int)GAME_UNKNOWN == GRAPH_UNKNOWN,
               "games and graphs share their ends");

/* Stands for a set that no run takes. */
static const graph_id NOWHERE = UINT32_MAX;

typedef struct {
    step_graph *graph;
    const game *rules;
    graph_id *states, *nodes, *list;
    size_t list_capacity;
    interval *probabilities;
    rate *rates;
} translator;

static graph_id somewhere(graph_id id)
{
    return id == NOWHERE ? GRAPH_SAFE : id;
}

static graph_id translate_node(translator *self, const uint32_t *node)
{
    const game_kind kind = game_head_kind(*node);
    const size_t count = game_head_count(*node);
    if (!ARRAY_RESERVE(self->list, self->list_capacity, count)) {
        self->graph->exhausted = true;
        return GRAPH_UNKNOWN;
    }
    const bool is_chance = kind == GAME_MIX || kind == GAME_RANDOM || kind == GAME_RATES;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const graph_id id = kind == GAME_SET ? self->states[node[1 + i]] : self->nodes[node[1] + i];
        if (is_chance || id != NOWHERE) {
            self->list[kept++] = somewhere(id);
        }
    }
    if (!is_chance) {
        return kept == 0 ? NOWHERE : graph_choice(self->graph, self->list, kept);
    }
    if (kind != GAME_RATES) {
        memcpy(self->probabilities, node + 2, count * sizeof(interval));
        return graph_chance(self->graph, self->list, self->probabilities, count);
    }
    for (size_t i = 0; i + 1 < count; i++) {
        self->rates[i] = self->rules->rates[node[2 + i]].range;
    }
    return graph_rates(self->graph, self->list, self->rates, count);
}

static graph_id translate_row(translator *self, const uint32_t *row)
{
    const uint32_t *node = row + 1;
    for (size_t i = row[0]; i-- > 0; node += game_node_words(*node)) {
        self->nodes[i] = translate_node(self, node);
    }
    return somewhere(self->nodes[0]);
}

static void translate(translator *self)
{
    const game *rules = self->rules;
    for (size_t state = 0; state < rules->state_count; state++) {
        const uint32_t *row = game_row(rules, state);
        const graph_id end = rules->blocks[state / GAME_BLOCK].end[state % GAME_BLOCK];
        self->states[state] = state < GAME_ENDS ? end
                              : row[0] == 0     ? translate_node(self, row + 1)
                                                : graph_border(self->graph, end);
    }
    for (size_t state = GAME_ENDS; state < rules->state_count; state++) {
        const uint32_t *row = game_row(rules, state);
        if (row[0] != 0) {
            graph_set_step(self->graph, self->states[state], translate_row(self, row));
        }
    }
    for (size_t state = GAME_ENDS; state < rules->state_count; state++) {
        self->states[state] = somewhere(self->states[state]);
    }
}

graph_id *game_to_graph(step_graph *graph, const game *rules)
{
    const size_t most = game_most_nodes(rules);
    translator self = {.graph = graph,
                       .rules = rules,
                       .states = calloc(rules->state_count, sizeof(graph_id)),
                       .nodes = calloc(most, sizeof(graph_id)),
                       .probabilities = calloc(most, sizeof(interval)),
                       .rates = calloc(most, sizeof(rate))};
    if (self.states == NULL || self.nodes == NULL || self.probabilities == NULL ||
        self.rates == NULL) {
        graph->exhausted = true;
    } else {
        translate(&self);
    }
    free(self.nodes);
    free(self.list);
    free(self.probabilities);
    free(self.rates);
    if (graph->exhausted) {
        free(self.states);
        return NULL;
    }
    return self.states;
}
