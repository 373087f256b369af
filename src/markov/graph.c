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
static graph_id add_node(step_graph *graph, graph_kind kind, const graph_id *successors,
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
    const size_t weights = kind == GRAPH_NODE_CHANCE ? count : 0;
    if (!ARRAY_RESERVE(graph->nodes, graph->node_capacity, id + 1) ||
        !ARRAY_RESERVE(graph->successors, graph->successor_capacity,
                       graph->successor_count + count) ||
        !ARRAY_RESERVE(graph->weights, graph->weight_capacity, graph->weight_count + weights)) {
        graph->exhausted = true;
        return GRAPH_UNKNOWN;
    }
    while (graph->node_count < id) {
        graph->nodes[graph->node_count++] = (graph_node){.kind = GRAPH_NODE_END};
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

graph_id graph_choice(step_graph *graph, const graph_id *successors, size_t count)
{
    return all_alike(successors, count) ? successors[0]
                                        : add_node(graph, GRAPH_NODE_CHOICE, successors, count);
}

graph_id graph_chance(step_graph *graph, const graph_id *successors, const interval *probability,
                      size_t count)
{
    if (all_alike(successors, count)) {
        return successors[0];
    }
    const graph_id node = add_node(graph, GRAPH_NODE_CHANCE, successors, count);
    if (node != GRAPH_UNKNOWN) {
        interval *weights = graph->weights + graph->nodes[node].first_weight;
        for (size_t i = 0; i < count; i++) {
            weights[i] = as_probability(probability[i]);
        }
    }
    return node;
}

graph_id graph_rates(step_graph *graph, const graph_id *successors, const rate *rates, size_t count)
{
    if (all_alike(successors, count)) {
        return successors[0];
    }
    const graph_id node = add_node(graph, GRAPH_NODE_CHANCE, successors, count);
    if (node != GRAPH_UNKNOWN) {
        interval *weights = graph->weights + graph->nodes[node].first_weight;
        interval rest = interval_point(1.0);
        for (size_t i = 1; i < count; i++) {
            weights[i] = as_probability((interval){rates[i - 1].least.lo, rates[i - 1].most.hi});
            rest = interval_sub(rest, weights[i]);
        }
        weights[0] = as_probability(rest);
    }
    return node;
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
    return kind == FORK_RANDOM   ? graph_chance(graph, successors, probability, count)
           : kind == FORK_FAULTS ? graph_rates(graph, successors, rates, count)
                                 : graph_choice(graph, successors, kept);
}

graph_id graph_border(step_graph *graph, graph_id at_horizon)
{
    const graph_id step = GRAPH_UNKNOWN;
    const graph_id node = add_node(graph, GRAPH_NODE_BORDER, &step, 1);
    if (node != GRAPH_UNKNOWN) {
        graph->nodes[node].at_horizon = (uint8_t)at_horizon;
    }
    return node;
}

void graph_set_step(step_graph *graph, graph_id border, graph_id step)
{
    if (graph_kind_of(graph, border) == GRAPH_NODE_BORDER) {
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
