#include "markov/layout/flatten.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "markov/layout/alternatives.h"
#include "markov/layout/transitions.h"

typedef struct {
    unpadded_mdp *result;
    const step_graph *graph;
    bool flat;
    uint32_t failed;    /* The failed state. */
    uint32_t *state_of; /* For each node, or MDP_NONE. */
    state_list nodes;   /* For each state so far, its node. */
    alternative_lister alternatives;
    transition_stack transitions;
} flattener;

static const interval CERTAIN = {1.0, 1.0};

static bool add_state(flattener *self, graph_id node)
{
    if (!ARRAY_RESERVE(self->nodes.states, self->nodes.capacity, self->nodes.count + 1)) {
        return false;
    }
    self->nodes.states[self->nodes.count++] = node;
    return true;
}

static bool push_state(flattener *self, graph_id node, interval weight)
{
    if (node < GRAPH_END_COUNT) {
        return transitions_push_end(&self->transitions, node, self->failed, weight);
    }
    if (self->state_of[node] == MDP_NONE && weight.hi > 0.0) {
        self->state_of[node] = (uint32_t)self->nodes.count;
        if (!add_state(self, node)) {
            return false;
        }
    }
    return transitions_push(&self->transitions, self->state_of[node], weight);
}

static bool push_landings(flattener *self, graph_id id);

static bool push_choice_landings(flattener *self, graph_id id)
{
    const size_t first_transition = self->transitions.count;
    const size_t first = self->alternatives.count;
    if (!alternatives_push(&self->alternatives, id) ||
        !alternatives_expand(&self->alternatives, first)) {
        return false;
    }
    for (size_t i = first; i < self->alternatives.count; i++) {
        if (!push_landings(self, self->alternatives.items[i])) {
            return false;
        }
    }
    transitions_hull(&self->transitions, first_transition, self->alternatives.count - first);
    self->alternatives.count = first;
    return true;
}

/* Pushes, for each border and end, the probability that must and that may land there. */
static bool push_landings(flattener *self, graph_id id)
{
    const fork_kind kind = graph_kind_of(self->graph, id);
    if (kind != FORK_RANDOM) {
        return kind == FORK_CASES ? push_choice_landings(self, id) : push_state(self, id, CERTAIN);
    }
    const graph_node *node = &self->graph->nodes[id];
    const size_t first = self->transitions.count;
    for (uint32_t i = 0; i < node->count; i++) {
        const interval weight = self->graph->weights[node->first_weight + i];
        const size_t start = self->transitions.count;
        if (weight.hi > 0.0 && !push_landings(self, self->graph->successors[node->first + i])) {
            return false;
        }
        for (size_t j = start; j < self->transitions.count; j++) {
            self->transitions.items[j].weight =
                interval_mul(self->transitions.items[j].weight, weight);
        }
    }
    transitions_add_up(&self->transitions, first);
    return true;
}

static bool push_alternative(flattener *self, graph_id id)
{
    if (self->flat) {
        return push_landings(self, id);
    }
    if (graph_kind_of(self->graph, id) != FORK_RANDOM) {
        return push_state(self, id, CERTAIN);
    }
    const graph_node *node = &self->graph->nodes[id];
    for (uint32_t i = 0; i < node->count; i++) {
        if (!push_state(self, self->graph->successors[node->first + i],
                        self->graph->weights[node->first_weight + i])) {
            return false;
        }
    }
    return true;
}

/* Replaces a border among the alternatives by the start of its step, and returns its end. */
static graph_id pass_border(const step_graph *graph, graph_id *alternative)
{
    if (graph_kind_of(graph, *alternative) != FORK_LANDED) {
        return *alternative;
    }
    const graph_node *border = &graph->nodes[*alternative];
    *alternative = graph->successors[border->first];
    return border->at_horizon;
}

/* The test of the initial state takes no transition: a cell offers what its borders do, and the
 * ends that it may have met already. */
static bool list_entry(flattener *self, uint8_t *end)
{
    alternative_lister *alternatives = &self->alternatives;
    const uint32_t largest = alternatives->largest;
    alternatives->largest = UINT32_MAX;
    const bool listed = alternatives_expand(alternatives, 0);
    alternatives->largest = largest;
    for (size_t i = 0; listed && i < alternatives->count; i++) {
        const graph_id met = pass_border(self->graph, &alternatives->items[i]);
        *end = (uint8_t)(i == 0 || met == *end ? met : GRAPH_UNKNOWN);
    }
    return listed;
}

static bool add_rows(flattener *self, size_t state)
{
    unpadded_mdp *result = self->result;
    graph_id node = self->nodes.states[state];
    if (!ARRAY_RESERVE(result->at_horizon, result->capacity, state + 1)) {
        return false;
    }
    result->at_horizon[state] = WITHIN_STEP;
    if (state >= self->failed && graph_kind_of(self->graph, node) == FORK_LANDED) {
        result->at_horizon[state] = (uint8_t)pass_border(self->graph, &node);
    }
    self->alternatives.count = 0;
    if (!alternatives_push(&self->alternatives, node) ||
        (state < self->failed && !list_entry(self, &result->at_horizon[state])) ||
        !alternatives_expand(&self->alternatives, 0)) {
        return false;
    }
    for (size_t i = 0; i < self->alternatives.count; i++) {
        if (!push_alternative(self, self->alternatives.items[i]) ||
            !transitions_end_row(&self->transitions, &result->process)) {
            return false;
        }
    }
    return mdp_end_state(&result->process);
}

static bool add_states(flattener *self, size_t most_transitions)
{
    const step_graph *graph = self->graph;
    for (uint32_t cell = 0; cell < graph->entry_count; cell++) {
        if (graph_kind_of(graph, graph->entries[cell]) == FORK_LANDED) {
            self->state_of[graph->entries[cell]] = cell;
        }
        if (!add_state(self, graph->entries[cell])) {
            return false;
        }
    }
    if (!add_state(self, GRAPH_FAILED) || !add_state(self, GRAPH_SAFE)) {
        return false;
    }
    for (size_t state = 0; state < self->nodes.count; state++) {
        if (!add_rows(self, state)) {
            return false;
        }
        const size_t transitions = self->result->process.transition_count;
        if (transitions > most_transitions) {
            self->result->estimate = transitions * self->nodes.count / (state + 1);
            return false;
        }
    }
    return true;
}

bool flatten_graph(unpadded_mdp *result, const step_graph *graph, const layout_request *request)
{
    flattener self = {.result = result,
                      .graph = graph,
                      .flat = request->flat,
                      .failed = (uint32_t)graph->entry_count,
                      .state_of = malloc((graph->node_count + 1) * sizeof(uint32_t))};
    bool built =
        alternatives_create(&self.alternatives, graph, request->flat) && self.state_of != NULL;
    if (built) {
        memset(self.state_of, 0xff, graph->node_count * sizeof(uint32_t));
        built = add_states(&self, request->most_transitions);
    }
    alternatives_free(&self.alternatives);
    free(self.state_of);
    free(self.nodes.states);
    free(self.transitions.items);
    return built;
}
