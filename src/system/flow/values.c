/* The first coefficient of a series: the values of a flow's nodes on a set. */
#include "base/tuning.h"
#include "expr/operation.h"
#include "numeric/zonotope.h"
#include "system/flow/series.h"

bool series_init(series *self, const flow *plant, size_t capacity, arena *pool)
{
    const size_t nodes = plant->node_count, form_size = affine_size(capacity);
    *self = (series){.plant = plant, .capacity = capacity};
    char *forms = arena_take(pool, nodes * form_size);
    self->value = arena_take(pool, nodes * sizeof(affine *));
    self->defined = arena_take(pool, nodes * sizeof(definedness));
    self->needed = arena_take(pool, nodes * sizeof(uint32_t));
    self->marked = arena_take(pool, nodes * sizeof(bool));
    self->of_node = arena_take(pool, nodes * MAX_ORDER * sizeof(jet));
    self->of_state = arena_take(pool, plant->count * (MAX_ORDER + 1) * sizeof(jet));
    if (forms == NULL || self->value == NULL || self->defined == NULL || self->needed == NULL ||
        self->marked == NULL || self->of_node == NULL || self->of_state == NULL) {
        return false;
    }
    for (size_t i = 0; i < nodes; i++) {
        self->value[i] = (affine *)(forms + i * form_size);
    }
    return true;
}

static definedness worse(definedness a, definedness b)
{
    return a > b ? a : b;
}

static interval compare(expr_op op, const affine *a, const affine *b)
{
    const sign_set signs = signs_between(affine_difference(a, b), interval_point(0.0));
    const sign_set wanted = signs_that_satisfy(op);
    return (interval){signs == wanted, (signs & wanted) != 0};
}

/* The node `yes` where the node `condition` holds, and elsewhere `no`. For `&&` and `||` the
 * condition itself is one arm. */
static definedness choose(series *self, affine *out, uint32_t condition, uint32_t yes, uint32_t no)
{
    const interval truth = self->value[condition]->range;
    const definedness before = self->defined[condition];
    if (interval_is_point(truth)) {
        const uint32_t taken = truth.lo != 0.0 ? yes : no;
        affine_copy(out, self->value[taken]);
        return worse(before, self->defined[taken]);
    }
    affine_hull(out, self->value[yes], self->value[no]);
    const bool alike = self->defined[yes] == self->defined[no];
    return worse(before, alike ? self->defined[yes] : DEFINED_SOMEWHERE);
}

/* `a && b` is settled where `a` is 0, and `a || b` where it is 1. */
static definedness connect(series *self, affine *out, const flow_node *node)
{
    const uint32_t a = node->operand[0], b = node->operand[1];
    const bool both = node->op == EXPR_AND;
    const interval first = self->value[a]->range, second = self->value[b]->range;
    const definedness defined = both ? choose(self, out, a, b, a) : choose(self, out, a, a, b);
    affine_constant(out, both ? interval_min(first, second) : interval_max(first, second));
    return defined;
}

static definedness operate(series *self, affine *out, const flow_node *node)
{
    const uint32_t first = node->operand[0];
    const uint32_t second = node->operand[1] == NO_NODE ? first : node->operand[1];
    const affine *a = self->value[first], *b = self->value[second];
    const definedness before = worse(self->defined[first], self->defined[second]);
    self->work += node->op >= EXPR_ADD && node->op <= EXPR_MUL
                      ? tuning->cost_ode_arithmetic + a->count / 2
                      : tuning->cost_ode_function + a->count;
    switch (node->op) {
    case EXPR_SELECT:
        return choose(self, out, first, second, node->operand[2]);
    case EXPR_AND:
    case EXPR_OR:
        return connect(self, out, node);
    case EXPR_NOT:
        affine_constant(out, interval_sub(interval_point(1.0), a->range));
        return before;
    case EXPR_LESS:
    case EXPR_EQUAL:
        affine_constant(out, compare(node->op, a, b));
        return before;
    default:
        return worse(before, operation_on_sets(out, node->op, a, b));
    }
}

/* Whether the error is more than rounding, and more than a trifle beside the terms. */
static bool error_matters(const affine *form)
{
    return form->error > 0x1p-44 * interval_magnitude(form->range) &&
           form->error > tuning->ode_promoted_held_error * (form->range.hi - form->range.lo);
}

size_t series_hold(series *self, const affine *const *slots, size_t symbols, size_t limit)
{
    for (size_t i = 0; i < self->plant->node_count; i++) {
        const flow_node *node = &self->plant->nodes[i];
        if (node->rule != RULE_HELD) {
            continue;
        }
        affine *out = self->value[i];
        self->defined[i] = DEFINED_EVERYWHERE;
        if (node->op == EXPR_CONSTANT) {
            affine_constant(out, node->value);
        } else if (node->op == EXPR_SLOT) {
            affine_copy(out, slots[node->index]);
        } else {
            self->defined[i] = operate(self, out, node);
        }
        if (symbols < limit && error_matters(out)) {
            symbols = zonotope_promote(&out, 1, symbols);
        }
        self->of_node[i * MAX_ORDER] = jet_of(out, self->capacity);
    }
    return symbols;
}

void series_hold_ranges(series *self, const series *other)
{
    for (size_t i = 0; i < self->plant->node_count; i++) {
        if (self->plant->nodes[i].rule == RULE_HELD) {
            affine_constant(self->value[i], other->value[i]->range);
            self->defined[i] = other->defined[i];
            self->of_node[i * MAX_ORDER] = jet_of(self->value[i], 0);
        }
    }
}

definedness series_evaluate(series *self, const affine *const *state, const affine *phase)
{
    const flow *plant = self->plant;
    for (size_t i = 0; i < plant->node_count; i++) {
        const flow_node *node = &plant->nodes[i];
        if (node->rule == RULE_STATE || node->rule == RULE_PHASE) {
            affine_copy(self->value[i], node->rule == RULE_STATE ? state[node->index] : phase);
            self->defined[i] = DEFINED_EVERYWHERE;
        } else if (node->rule != RULE_HELD) {
            self->defined[i] = operate(self, self->value[i], node);
        }
    }
    definedness defined = DEFINED_EVERYWHERE;
    for (size_t i = 0; i < plant->count; i++) {
        defined = worse(defined, self->defined[plant->rate_nodes[i]]);
    }
    return defined;
}

interval series_rate(const series *self, size_t variable)
{
    return interval_mul(self->value[self->plant->rate_nodes[variable]]->range,
                        self->value[self->plant->period_node]->range);
}
