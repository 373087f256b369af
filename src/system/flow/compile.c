/* From expressions to a flow's nodes. */
#include <stdlib.h>

#include "base/array.h"
#include "system/flow/nodes.h"
#include "system/flow/partial.h"

/* What is known of a node of the graph. */
typedef struct {
    bool known;
    series_rule rule;
    expr_id partial[2];
    uint32_t place; /* Among the nodes. */
} note;

typedef struct {
    expr_graph *graph;
    const flow_source *source;
    size_t *variable_of; /* By slot: 1 + the variable's index, or 0. */
    note *notes;         /* By id. */
    size_t note_count, note_capacity;
    expr_id *order; /* The nodes met so far, each after its operands. */
    size_t order_count, order_capacity;
} compiler;

static bool moves(const compiler *self, expr_id id)
{
    return id != EXPR_NONE && self->notes[id].rule != RULE_HELD;
}

static series_rule rule_of(const compiler *self, const expr_node *node)
{
    if (node->op == EXPR_SLOT && node->slot == self->source->time_slot) {
        return RULE_PHASE;
    }
    if (node->op == EXPR_SLOT) {
        return self->variable_of[node->slot] != 0 ? RULE_STATE : RULE_HELD;
    }
    if (!moves(self, node->operand[0]) && !moves(self, node->operand[1]) &&
        !moves(self, node->operand[2])) {
        return RULE_HELD;
    }
    if (node->type == EXPR_CONDITION || node->op == EXPR_SIGN || node->op == EXPR_FLOOR) {
        return RULE_DISCRETE;
    }
    switch (node->op) {
    case EXPR_NEG:
    case EXPR_ADD:
    case EXPR_SUB:
        return RULE_LINEAR;
    case EXPR_MUL:
        return RULE_PRODUCT;
    case EXPR_DIV:
        return RULE_QUOTIENT;
    case EXPR_SELECT:
        return RULE_SELECT;
    default:
        return RULE_CHAIN;
    }
}

static bool is_square(const expr_graph *graph, const expr_node *node)
{
    if (node->op != EXPR_POW) {
        return false;
    }
    const expr_node *power = expr_at(graph, node->operand[1]);
    return power->op == EXPR_CONSTANT && power->value.lo == 2.0 && power->value.hi == 2.0;
}

/* Fills in the note of a node whose operands have theirs. False if memory ran out. */
static bool describe(compiler *self, expr_id id)
{
    const expr_node node = *expr_at(self->graph, id);
    note *entry = &self->notes[id];
    entry->rule = rule_of(self, &node);
    entry->partial[0] = entry->partial[1] = EXPR_NONE;
    if (entry->rule == RULE_CHAIN && is_square(self->graph, &node)) {
        entry->rule = RULE_PRODUCT;
    } else if (entry->rule == RULE_QUOTIENT) {
        entry->partial[0] =
            expr_binary(self->graph, EXPR_DIV, expr_number(self->graph, 1.0), node.operand[1]);
        return entry->partial[0] != EXPR_NONE;
    }
    for (size_t i = 0; entry->rule == RULE_CHAIN && i < 2; i++) {
        if (moves(self, node.operand[i])) {
            entry->partial[i] = partial_derivative(self->graph, id, i);
            if (entry->partial[i] == EXPR_NONE) {
                return false;
            }
        }
    }
    return true;
}

/* Appends to the order the nodes that the roots depend on and that are not yet in it. */
static smalto_status meet_nodes(compiler *self, const expr_id *roots, size_t root_count,
                                smalto_error *error)
{
    const expr_id *list;
    size_t length;
    TRY(expr_collect(&list, &length, self->graph, roots, root_count, error));
    const size_t size = expr_graph_size(self->graph);
    if (!ARRAY_RESERVE(self->notes, self->note_capacity, size) ||
        !ARRAY_RESERVE(self->order, self->order_capacity, self->order_count + length)) {
        return FAIL_MEMORY(error);
    }
    for (; self->note_count < size; self->note_count++) {
        self->notes[self->note_count] = (note){.known = false};
    }
    for (size_t i = 0; i < length; i++) {
        if (!self->notes[list[i]].known) {
            self->notes[list[i]] = (note){.known = true, .place = (uint32_t)self->order_count};
            self->order[self->order_count++] = list[i];
        }
    }
    return SMALTO_OK;
}

/* Describes the nodes of the order, round by round, and adds those that their partials need. */
static smalto_status close_under_partials(compiler *self, arena *scratch, smalto_error *error)
{
    for (size_t done = 0; done < self->order_count;) {
        expr_id *roots = arena_array(scratch, 2 * (self->order_count - done), sizeof(expr_id));
        if (roots == NULL) {
            return FAIL_MEMORY(error);
        }
        size_t root_count = 0;
        for (; done < self->order_count; done++) {
            if (!describe(self, self->order[done])) {
                return FAIL_MEMORY(error);
            }
            const expr_id *partial = self->notes[self->order[done]].partial;
            for (size_t i = 0; i < 2; i++) {
                roots[root_count] = partial[i];
                root_count += partial[i] != EXPR_NONE;
            }
        }
        if (root_count > 0) {
            TRY(meet_nodes(self, roots, root_count, error));
        }
    }
    return SMALTO_OK;
}

static uint32_t place_of(const compiler *self, expr_id id)
{
    return id == EXPR_NONE ? NO_NODE : self->notes[id].place;
}

static flow_node lower(const compiler *self, expr_id id)
{
    const expr_node *node = expr_at(self->graph, id);
    const note *entry = &self->notes[id];
    flow_node out = {.op = node->op, .rule = entry->rule, .value = node->value};
    for (size_t i = 0; i < 3; i++) {
        out.operand[i] = place_of(self, node->operand[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        out.partial[i] = place_of(self, entry->partial[i]);
    }
    out.index = out.rule == RULE_STATE ? self->variable_of[node->slot] - 1 : node->slot;
    if (is_square(self->graph, node)) {
        out.op = EXPR_MUL;
        out.operand[1] = out.operand[0];
    }
    return out;
}

/* `roots` holds the rates, then the period. */
static smalto_status write_program(flow *plant, arena *memory, const compiler *self,
                                   const expr_id *roots, smalto_error *error)
{
    flow_node *nodes = arena_array(memory, self->order_count, sizeof *nodes);
    uint32_t *rate_nodes = arena_array(memory, plant->count, sizeof *rate_nodes);
    size_t *variables = arena_array(memory, plant->count, sizeof *variables);
    if (nodes == NULL || rate_nodes == NULL || variables == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < self->order_count; i++) {
        nodes[i] = lower(self, self->order[i]);
        plant->held_inputs += nodes[i].op == EXPR_SLOT && nodes[i].rule == RULE_HELD;
    }
    for (size_t i = 0; i < plant->count; i++) {
        rate_nodes[i] = place_of(self, roots[i]);
        variables[i] = self->source->variables[i];
    }
    plant->variables = variables;
    plant->node_count = self->order_count;
    plant->nodes = nodes;
    plant->rate_nodes = rate_nodes;
    plant->period_node = place_of(self, roots[plant->count]);
    return SMALTO_OK;
}

static smalto_status compile(flow *plant, arena *memory, compiler *self, arena *scratch,
                             smalto_error *error)
{
    const flow_source *source = self->source;
    const size_t time = source->time_slot;
    expr_id *in_phase = arena_array(scratch, time + 1, sizeof(expr_id));
    expr_id *roots = arena_array(scratch, source->count + 1, sizeof(expr_id));
    self->variable_of = arena_array(scratch, source->slot_count, sizeof(size_t));
    if (in_phase == NULL || roots == NULL || self->variable_of == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t slot = 0; slot < time; slot++) {
        in_phase[slot] = EXPR_NONE;
    }
    in_phase[time] = expr_binary(self->graph, EXPR_MUL, expr_slot(self->graph, time, EXPR_NUMBER),
                                 source->period);
    if (in_phase[time] == EXPR_NONE) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < source->count; i++) {
        self->variable_of[source->variables[i]] = i + 1;
        roots[i] = expr_substitute(self->graph, source->rates[i], in_phase, time + 1);
    }
    roots[source->count] = source->period;
    if (source->fail != EXPR_NONE) {
        const expr_id fail = expr_substitute(self->graph, source->fail, in_phase, time + 1);
        TRY(expr_compile(&plant->fail, memory, self->graph, &fail, 1, error));
    }
    TRY(expr_compile(&plant->rates, memory, self->graph, source->rates, source->count, error));
    TRY(meet_nodes(self, roots, source->count + 1, error));
    TRY(close_under_partials(self, scratch, error));
    return write_program(plant, memory, self, roots, error);
}

smalto_status flow_compile(const flow **plant, arena *memory, expr_graph *graph,
                           const flow_source *source, smalto_error *error)
{
    flow *made = arena_array(memory, 1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    *made = (flow){
        .count = source->count, .time_slot = source->time_slot, .slot_count = source->slot_count};
    compiler self = {.graph = graph, .source = source};
    arena scratch = {0};
    const smalto_status status = compile(made, memory, &self, &scratch, error);
    arena_free(&scratch);
    free(self.notes);
    free(self.order);
    *plant = status == SMALTO_OK ? made : NULL;
    return status;
}

size_t flow_count(const flow *plant)
{
    return plant->count;
}

const size_t *flow_variables(const flow *plant)
{
    return plant->variables;
}

const tape *flow_rates(const flow *plant)
{
    return plant->rates;
}
