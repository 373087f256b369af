#include "expr/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum {
    LEAST_TABLE = 256,
    MOST_NODES = 1 << 29 /* Leaves room for a tape's operations to be counted in 32 bits. */
};

expr_graph *expr_graph_new(void)
{
    return calloc(1, sizeof(expr_graph));
}

void expr_graph_free(expr_graph *graph)
{
    if (graph != NULL) {
        free(graph->entries);
        free(graph->table);
        free(graph->list);
        free(graph->stack);
        free(graph);
    }
}

size_t expr_graph_size(const expr_graph *graph)
{
    return graph->count;
}

const expr_node *expr_at(const expr_graph *graph, expr_id id)
{
    return &graph->entries[id].node;
}

size_t expr_arity(expr_op op)
{
    if (op <= EXPR_SLOT) {
        return 0;
    }
    if (op == EXPR_SELECT) {
        return 3;
    }
    return op < EXPR_ADD ? 1 : 2;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

static bool same_key(node_key a, node_key b)
{
    return a.kind == b.kind && a.op == b.op && a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

/* The cell of the table that holds the key, or the empty one where it belongs. */
static expr_id *find_cell(const expr_graph *graph, node_key key)
{
    const uint64_t hash = mix(mix(mix(mix(0, key.words[0]), key.words[1]), key.kind), key.op);
    const size_t mask = graph->table_size - 1;
    size_t at = (size_t)hash & mask;
    while (graph->table[at] != EXPR_NONE && !same_key(graph->entries[graph->table[at]].key, key)) {
        at = (at + 1) & mask;
    }
    return &graph->table[at];
}

static bool grow_table(expr_graph *graph)
{
    const size_t size = graph->table_size == 0 ? LEAST_TABLE : 2 * graph->table_size;
    expr_id *table = calloc(size, sizeof *table);
    if (table == NULL) {
        return false;
    }
    free(graph->table);
    graph->table = memset(table, 0xff, size * sizeof *table);
    graph->table_size = size;
    for (size_t id = 0; id < graph->count; id++) {
        *find_cell(graph, graph->entries[id].key) = (expr_id)id;
    }
    return true;
}

expr_id store_intern(expr_graph *graph, node_key key, const expr_node *node)
{
    if (2 * graph->count >= graph->table_size && !grow_table(graph)) {
        return EXPR_NONE;
    }
    expr_id *cell = find_cell(graph, key);
    if (*cell == EXPR_NONE && graph->count < MOST_NODES &&
        ARRAY_RESERVE(graph->entries, graph->capacity, graph->count + 1)) {
        graph->entries[graph->count] = (graph_entry){.node = *node, .key = key};
        *cell = (expr_id)graph->count++;
    }
    return *cell;
}

fraction store_fraction(const expr_graph *graph, expr_id id)
{
    const node_key *key = &graph->entries[id].key;
    if (key->kind != KEY_FRACTION) {
        return (fraction){0, 0};
    }
    return (fraction){(int64_t)key->words[0], (int64_t)key->words[1]};
}
