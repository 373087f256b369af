#include "markov/layout/alternatives.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static bool is_small_choice(const alternative_lister *lister, graph_id node)
{
    return graph_kind_of(lister->graph, node) == FORK_CASES &&
           lister->sizes[node] <= lister->largest;
}

/* Fills in `sizes`, and returns about how many alternatives all states will have together. */
static uint64_t measure(alternative_lister *lister)
{
    const step_graph *graph = lister->graph;
    uint64_t total = 0;
    for (size_t id = GRAPH_END_COUNT; id < graph->node_count; id++) {
        const graph_node *node = &graph->nodes[id];
        uint64_t size = 0;
        for (uint32_t i = 0; i < node->count && node->kind == FORK_CASES; i++) {
            const graph_id next = graph->successors[node->first + i];
            size += is_small_choice(lister, next) ? lister->sizes[next] : 1;
        }
        lister->sizes[id] = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    }
    for (size_t id = GRAPH_END_COUNT; id < graph->node_count; id++) {
        const graph_node *node = &graph->nodes[id];
        for (uint32_t i = 0; i < node->count && node->kind != FORK_CASES; i++) {
            total += lister->sizes[graph->successors[node->first + i]];
        }
    }
    return total;
}

bool alternatives_create(alternative_lister *lister, const step_graph *graph, bool whole)
{
    *lister =
        (alternative_lister){.graph = graph,
                             .sizes = calloc(graph->node_count + GRAPH_END_COUNT, sizeof(uint32_t)),
                             .largest = UINT32_MAX,
                             .seen = calloc(graph->node_count + GRAPH_END_COUNT, sizeof(uint32_t))};
    if (lister->sizes == NULL || lister->seen == NULL) {
        return false;
    }
    /* Each level of choices that is left lengthens every step, so leave as few as can be. */
    const uint64_t affordable = 3 * (uint64_t)graph->successor_count + 1000000;
    while (!whole && measure(lister) > affordable && lister->largest > 16) {
        lister->largest = lister->largest == UINT32_MAX ? 4096 : lister->largest / 4;
    }
    return true;
}

void alternatives_free(alternative_lister *lister)
{
    free(lister->sizes);
    free(lister->seen);
    free(lister->items);
    *lister = (alternative_lister){0};
}

bool alternatives_push(alternative_lister *lister, graph_id node)
{
    if (!ARRAY_RESERVE(lister->items, lister->capacity, lister->count + 1)) {
        return false;
    }
    lister->items[lister->count++] = node;
    return true;
}

static bool push_successors(alternative_lister *lister, graph_id id)
{
    if (id == GRAPH_UNKNOWN) {
        return alternatives_push(lister, GRAPH_FAILED) && alternatives_push(lister, GRAPH_SAFE);
    }
    const graph_node *node = &lister->graph->nodes[id];
    for (uint32_t i = 0; i < node->count; i++) {
        if (!alternatives_push(lister, lister->graph->successors[node->first + i])) {
            return false;
        }
    }
    return true;
}

bool alternatives_expand(alternative_lister *lister, size_t first)
{
    if (++lister->listing == 0) {
        memset(lister->seen, 0, (lister->graph->node_count + GRAPH_END_COUNT) * sizeof(uint32_t));
        lister->listing = 1;
    }
    const size_t roots = lister->count;
    size_t kept = first;
    for (size_t at = first; at < lister->count; at++) {
        const graph_id node = lister->items[at];
        if (lister->seen[node] == lister->listing) {
            continue;
        }
        lister->seen[node] = lister->listing;
        const bool is_root = at < roots && graph_kind_of(lister->graph, node) == FORK_CASES;
        if (!is_root && node != GRAPH_UNKNOWN && !is_small_choice(lister, node)) {
            lister->items[kept++] = node;
        } else if (!push_successors(lister, node)) {
            return false;
        }
    }
    lister->count = kept;
    return true;
}
