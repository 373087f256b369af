/* Visiting the nodes that expressions depend on, without recursion. */
#include <stdlib.h>

#include "base/array.h"
#include "expr/store.h"

/* The first operand of `id` that this walk has not reached, or EXPR_NONE. */
static expr_id unreached_operand(const expr_graph *graph, expr_id id)
{
    const expr_node *node = expr_at(graph, id);
    for (size_t i = 0; i < expr_arity(node->op); i++) {
        if (graph->entries[node->operand[i]].visit != graph->walks) {
            return node->operand[i];
        }
    }
    return EXPR_NONE;
}

static bool collect_from(size_t *length, expr_graph *graph, expr_id root)
{
    size_t depth = 0;
    expr_id next = graph->entries[root].visit != graph->walks ? root : EXPR_NONE;
    while (next != EXPR_NONE || depth > 0) {
        if (next != EXPR_NONE) {
            if (!ARRAY_RESERVE(graph->stack, graph->stack_capacity, depth + 1)) {
                return false;
            }
            graph->entries[next].visit = graph->walks;
            graph->stack[depth++] = next;
        } else {
            if (!ARRAY_RESERVE(graph->list, graph->list_capacity, *length + 1)) {
                return false;
            }
            const expr_id finished = graph->stack[--depth];
            graph->entries[finished].place = (uint32_t)*length;
            graph->list[(*length)++] = finished;
        }
        next = depth > 0 ? unreached_operand(graph, graph->stack[depth - 1]) : EXPR_NONE;
    }
    return true;
}

smalto_status expr_collect(const expr_id **list, size_t *length, expr_graph *graph,
                           const expr_id *roots, size_t root_count, smalto_error *error)
{
    graph->walks++;
    *length = 0;
    for (size_t i = 0; i < root_count; i++) {
        if (roots[i] == EXPR_NONE || !collect_from(length, graph, roots[i])) {
            return FAIL_MEMORY(error);
        }
    }
    *list = graph->list;
    return SMALTO_OK;
}

/* The operation `id` on the new nodes that `rebuilt` holds, by place, for its operands. */
static expr_id rebuild(expr_graph *graph, expr_id id, const expr_id *rebuilt)
{
    const expr_node node = *expr_at(graph, id);
    expr_id operand[3] = {EXPR_NONE, EXPR_NONE, EXPR_NONE};
    for (size_t i = 0; i < expr_arity(node.op); i++) {
        operand[i] = rebuilt[graph->entries[node.operand[i]].place];
    }
    switch (expr_arity(node.op)) {
    case 0:
        return id;
    case 1:
        return expr_unary(graph, node.op, operand[0]);
    case 2:
        return expr_binary(graph, node.op, operand[0], operand[1]);
    default:
        return expr_select(graph, operand[0], operand[1], operand[2]);
    }
}

expr_id expr_substitute(expr_graph *graph, expr_id root, const expr_id *replacement, size_t count)
{
    const expr_id *list = NULL;
    size_t length = 0;
    if (expr_collect(&list, &length, graph, &root, 1, NULL) != SMALTO_OK) {
        return EXPR_NONE;
    }
    expr_id *rebuilt = calloc(length + 1, sizeof *rebuilt);
    if (rebuilt == NULL) {
        return EXPR_NONE;
    }
    for (size_t i = 0; i < length; i++) {
        const expr_node *node = expr_at(graph, list[i]);
        const bool replaced =
            node->op == EXPR_SLOT && node->slot < count && replacement[node->slot] != EXPR_NONE;
        const unsigned causes = node->causes;
        rebuilt[i] = replaced ? replacement[node->slot] : rebuild(graph, list[i], rebuilt);
        if (causes != 0 && rebuilt[i] != EXPR_NONE && expr_at(graph, rebuilt[i])->causes == 0 &&
            expr_partial_name(graph, rebuilt[i]) != NULL) {
            expr_set_causes(graph, rebuilt[i], causes);
        }
    }
    const expr_id result = rebuilt[graph->entries[root].place];
    free(rebuilt);
    return result;
}
