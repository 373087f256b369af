#include "markov/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* Keeps every index within 32 bits. */
static const size_t MOST_SUCCESSORS = INT32_MAX;

static bool all_alike(const graph_id *successors, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (successors[i] != successors[0]) {
            return false;
        }
    }
    return true;
}

/* A chance node's weights are left for the caller to fill in. */
static graph_id add_node(step_graph *graph, fork_kind kind, const graph_id *successors,
                         size_t count)
{
    graph->offered += count;
    if (graph->offered > MOST_SUCCESSORS || (graph->limit > 0 && graph->offered > graph->limit)) {
        graph->full = true;
    }
    if (graph->full || graph->exhausted) {
        return GRAPH_UNKNOWN;
    }
    const size_t id = graph->node_count > 0 ? graph->node_count : GRAPH_END_COUNT;
    const size_t weights = kind == FORK_RANDOM ? count : 0;
    if (!ARRAY_RESERVE(graph->nodes, graph->node_capacity, id + 1) ||
        !ARRAY_RESERVE(graph->successors, graph->successor_capacity,
                       graph->successor_count + count) ||
        !ARRAY_RESERVE(graph->weights, graph->weight_capacity, graph->weight_count + weights)) {
        graph->exhausted = true;
        return GRAPH_UNKNOWN;
    }
    for (; graph->node_count < id; graph->node_count++) {
        graph->nodes[graph->node_count] = (graph_node){.kind = (uint8_t)graph->node_count};
    }
    graph->nodes[graph->node_count++] = (graph_node){.first = (uint32_t)graph->successor_count,
                                                     .count = (uint32_t)count,
                                                     .first_weight = (uint32_t)graph->weight_count,
                                                     .kind = (uint8_t)kind};
    memcpy(graph->successors + graph->successor_count, successors, count * sizeof *successors);
    graph->successor_count += count;
    graph->weight_count += weights;
    return (graph_id)id;
}

static interval as_probability(interval weight)
{
    return (interval){fmax(weight.lo, 0.0), fmin(weight.hi, 1.0)};
}

static void set_weights(interval *weights, fork_kind kind, size_t count,
                        const interval *probability, const rate *rates)
{
    interval rest = interval_point(1.0);
    for (size_t i = 1; i < count; i++) {
        weights[i] = as_probability(kind == FORK_RANDOM
                                        ? probability[i]
                                        : (interval){rates[i - 1].least.lo, rates[i - 1].most.hi});
        rest = interval_sub(rest, weights[i]);
    }
    weights[0] = as_probability(kind == FORK_RANDOM ? probability[0] : rest);
}

graph_id graph_fork(step_graph *graph, fork_kind kind, graph_id *successors, size_t count,
                    const interval *probability, const rate *rates)
{
    if (kind <= FORK_UNKNOWN) {
        return (graph_id)kind;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        successors[kept] = successors[i];
        kept += successors[i] != GRAPH_NO_RUNS;
    }
    if (kept == 0 || (kept < count && !fork_has_guards(kind))) {
        return GRAPH_NO_RUNS;
    }
    if (all_alike(successors, kept)) {
        return successors[0];
    }
    const bool is_chance = fork_is_chance(kind);
    const graph_id node = add_node(graph, is_chance ? FORK_RANDOM : FORK_CASES, successors, kept);
    if (is_chance && node != GRAPH_UNKNOWN) {
        set_weights(graph->weights + graph->nodes[node].first_weight, kind, count, probability,
                    rates);
    }
    return node;
}

graph_id graph_border(step_graph *graph, graph_id at_horizon)
{
    const graph_id step = GRAPH_UNKNOWN;
    const graph_id node = add_node(graph, FORK_LANDED, &step, 1);
    if (node != GRAPH_UNKNOWN) {
        graph->nodes[node].at_horizon = (uint8_t)at_horizon;
    }
    return node;
}

void graph_set_step(step_graph *graph, graph_id border, graph_id step)
{
    if (graph_kind_of(graph, border) == FORK_LANDED) {
        graph->successors[graph->nodes[border].first] = step;
    }
}

void graph_add_entry(step_graph *graph, graph_id entry)
{
    if (ARRAY_RESERVE(graph->entries, graph->entry_capacity, graph->entry_count + 1)) {
        graph->entries[graph->entry_count++] = entry;
    } else {
        graph->exhausted = true;
    }
}

void graph_free(step_graph *graph)
{
    free(graph->nodes);
    free(graph->successors);
    free(graph->weights);
    free(graph->entries);
    *graph = (step_graph){0};
}
