/* The variables in which a fault finds the last move. */
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "system/load/loader.h"

/* An expression that can become a control's value. */
struct control_value {
    size_t control;
    expr_id root;
};

static smalto_status add_variable(loader *self, const char *of, variable_kind kind, double start)
{
    const size_t size = strlen(of) + sizeof "held ";
    char *name = NULL;
    KEEP(self, name, size);
    (void)snprintf(name, size, "held %s", of);
    self->variables[self->loop->variable_count++] = (model_variable){
        name, kind, 0, interval_point(start), interval_point(start), interval_whole()};
    return SMALTO_OK;
}

smalto_status last_move_declare(loader *self)
{
    model *loop = self->loop;
    if (!loop->keeps_last_move) {
        return SMALTO_OK;
    }
    loop->last_move = loop->variable_count;
    TRY(add_variable(self, "action", VARIABLE_INTEGER, -1.0));
    for (size_t i = 0; i < loop->control_count; i++) {
        TRY(add_variable(self, loop->control_names[i], VARIABLE_EXACT, 0.0));
    }
    return SMALTO_OK;
}

smalto_status last_move_note(loader *self, const expr_id *roots)
{
    const size_t count = self->loop->keeps_last_move ? self->loop->control_count : 0;
    if (!ARRAY_RESERVE(self->control_values, self->control_value_capacity,
                       self->control_value_count + count)) {
        return FAIL_MEMORY(self->error);
    }
    for (size_t i = 0; i < count; i++) {
        if (roots[i] == EXPR_NONE) {
            return FAIL_MEMORY(self->error);
        }
        self->control_values[self->control_value_count++] = (struct control_value){i, roots[i]};
    }
    return SMALTO_OK;
}

/* Whether the node takes only values computed from constants, given the same of earlier nodes. */
static bool has_few_values(const loader *self, const expr_node *node, const bool *few)
{
    const model *loop = self->loop;
    if (node->type == EXPR_CONDITION || node->op == EXPR_SIGN) {
        return true;
    }
    if (node->op == EXPR_SLOT) {
        /* The held move is laid out like the move's slots. */
        return node->slot >= loop->slots.action && node->slot < loop->slots.struck &&
               self->variables[loop->last_move + node->slot - loop->slots.action].kind !=
                   VARIABLE_REAL;
    }
    bool all = true;
    for (size_t i = 0; i < expr_arity(node->op); i++) {
        all &= few[node->operand[i]];
    }
    return all;
}

smalto_status last_move_classify(loader *self)
{
    if (!self->loop->keeps_last_move) {
        return SMALTO_OK;
    }
    for (size_t i = 0; self->has_unnoted_controls && i < self->loop->control_count; i++) {
        self->variables[self->loop->last_move + 1 + i].kind = VARIABLE_REAL;
    }
    const size_t size = expr_graph_size(self->graph);
    bool *few = NULL;
    BORROW(self, few, size);
    /* A distortion can compute one control from another, so a real one may make others real. */
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t id = 0; id < size; id++) {
            few[id] = has_few_values(self, expr_at(self->graph, (expr_id)id), few);
        }
        for (size_t i = 0; i < self->control_value_count; i++) {
            const struct control_value *value = &self->control_values[i];
            model_variable *variable = &self->variables[self->loop->last_move + 1 + value->control];
            if (variable->kind == VARIABLE_EXACT && !few[value->root]) {
                variable->kind = VARIABLE_REAL;
                changed = true;
            }
        }
    }
    return SMALTO_OK;
}
