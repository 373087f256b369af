/* Making nodes, and folding those whose operands are constants. */
#include "expr/graph.h"

#include <math.h>

#include "base/number.h"
#include "expr/operation.h"
#include "expr/store.h"

static expr_id make_constant(expr_graph *graph, node_key key, expr_type type, interval value,
                             double nominal)
{
    const expr_node node = {.op = EXPR_CONSTANT,
                            .type = type,
                            .operand = {EXPR_NONE, EXPR_NONE, EXPR_NONE},
                            .value = value,
                            .nominal = lesser(greater(nominal, value.lo), value.hi)};
    return store_intern(graph, key, &node);
}

static node_key fraction_key(fraction exact)
{
    return (node_key){.kind = KEY_FRACTION,
                      .words = {(uint64_t)exact.numerator, (uint64_t)exact.denominator}};
}

static expr_id make_fraction(expr_graph *graph, fraction exact)
{
    return make_constant(graph, fraction_key(exact), EXPR_NUMBER, fraction_enclosure(exact),
                         (double)exact.numerator / (double)exact.denominator);
}

expr_id expr_number(expr_graph *graph, double value)
{
    const fraction exact = fraction_of_double(value);
    if (fraction_exists(exact)) {
        return make_fraction(graph, exact);
    }
    const node_key key = {.kind = KEY_DOUBLE, .words = {double_bits(value)}};
    return make_constant(graph, key, EXPR_NUMBER, interval_point(value), value);
}

expr_id expr_range(expr_graph *graph, interval range, double nominal)
{
    if (interval_is_point(range)) {
        return expr_number(graph, range.lo);
    }
    const node_key key = {.kind = KEY_UNIQUE, .words = {graph->count}};
    return make_constant(graph, key, EXPR_NUMBER, range, nominal);
}

/* A decimal number's digits as a whole number; 0 if they do not fit. Any 19 do. */
static uint64_t significand_of(const char *text, size_t length)
{
    uint64_t whole = 0;
    for (size_t i = 0; i < length && text[i] != 'e' && text[i] != 'E'; i++) {
        if (text[i] >= '0' && text[i] <= '9') {
            if (whole >= UINT64_MAX / 10) {
                return 0;
            }
            whole = 10 * whole + (uint64_t)(text[i] - '0');
        }
    }
    return whole;
}

expr_id store_literal(expr_graph *graph, const char *text, size_t length, double nearest,
                      bool exact)
{
    if (exact) {
        return expr_number(graph, nearest);
    }
    /* No literal is above DBL_MAX. */
    const interval around = {greater(step_down(nearest), 0.0), lesser(step_up(nearest), DBL_MAX)};
    const fraction value = fraction_of_text(text, length);
    if (!fraction_exists(value)) {
        const node_key key = {.kind = KEY_DECIMAL,
                              .words = {significand_of(text, length), double_bits(nearest)}};
        return key.words[0] > 0 && nearest > 0.0
                   ? make_constant(graph, key, EXPR_NUMBER, around, nearest)
                   : expr_range(graph, around, nearest);
    }
    return make_constant(graph, fraction_key(value), EXPR_NUMBER,
                         interval_meet(around, fraction_enclosure(value)), nearest);
}

expr_id expr_decimal(expr_graph *graph, const char *text)
{
    const char *digits = text + (*text == '-' || *text == '+');
    double nearest = 0.0;
    bool exact = false;
    const size_t length = number_parse(&nearest, &exact, digits);
    const expr_id magnitude = store_literal(graph, digits, length, nearest, exact);
    return *text == '-' ? expr_unary(graph, EXPR_NEG, magnitude) : magnitude;
}

expr_id expr_pi(expr_graph *graph)
{
    return make_constant(graph, (node_key){.kind = KEY_PI}, EXPR_NUMBER, interval_pi(), M_PI);
}

expr_id expr_truth(expr_graph *graph, bool truth)
{
    const node_key key = {.kind = KEY_TRUTH, .words = {truth}};
    return make_constant(graph, key, EXPR_CONDITION, interval_point(truth), truth);
}

expr_id expr_slot(expr_graph *graph, size_t slot, expr_type type)
{
    const expr_node node = {
        .op = EXPR_SLOT, .type = type, .operand = {EXPR_NONE, EXPR_NONE, EXPR_NONE}, .slot = slot};
    return store_intern(graph, (node_key){.kind = KEY_SLOT, .words = {slot, type}}, &node);
}

static bool is_constant(const expr_graph *graph, expr_id id)
{
    return expr_at(graph, id)->op == EXPR_CONSTANT;
}

static bool is_exactly(const expr_graph *graph, expr_id id, double value)
{
    const expr_node *node = expr_at(graph, id);
    return node->op == EXPR_CONSTANT && node->value.lo == value && node->value.hi == value;
}

static node_key operation_key(const expr_node *node)
{
    const uint64_t first_two = (uint64_t)node->operand[0] << 32 | node->operand[1];
    return (node_key){KEY_OPERATION, node->op, {first_two, node->operand[2]}};
}

/* The constant that the operation `node` comes to. */
static expr_id make_folded(expr_graph *graph, const expr_node *node, interval value, double nominal)
{
    if (!interval_is_point(value)) {
        return make_constant(graph, operation_key(node), node->type, value, nominal);
    }
    return node->type == EXPR_NUMBER ? expr_number(graph, value.lo)
                                     : expr_truth(graph, value.lo != 0.0);
}

/* Encloses an operation on constants; false unless it certainly has a finite value. */
static bool enclose(interval *value, expr_op op, interval a, interval b, bool same)
{
    if (op == EXPR_NOT) {
        *value = interval_sub(interval_point(1.0), a);
    } else if (op == EXPR_LESS || op == EXPR_EQUAL) {
        const sign_set signs = same ? SIGN_ZERO : signs_between(a, b);
        const sign_set wanted = signs_that_satisfy(op);
        *value = (interval){signs == wanted, (signs & wanted) != 0};
    } else if (same && op == EXPR_SUB) {
        *value = interval_point(0.0);
    } else {
        affine first;
        affine second;
        affine result;
        affine_constant(&first, a);
        affine_constant(&second, b);
        if (operation_on_sets(&result, op, &first, same ? &first : &second) != DEFINED_EVERYWHERE) {
            return false;
        }
        *value = same && op == EXPR_DIV ? interval_point(1.0) : result.range;
    }
    return interval_is_bounded(*value);
}

/* For an operation that needs all its operands. With one, `b` repeats `a`. */
static expr_id make_strict(expr_graph *graph, expr_op op, expr_id a, expr_id b)
{
    const bool logical = op == EXPR_NOT || op == EXPR_LESS || op == EXPR_EQUAL;
    const expr_node node = {.op = op,
                            .type = logical ? EXPR_CONDITION : EXPR_NUMBER,
                            .operand = {a, expr_arity(op) == 2 ? b : EXPR_NONE, EXPR_NONE}};
    if (is_constant(graph, a) && is_constant(graph, b)) {
        const fraction exact =
            fraction_apply(op, store_fraction(graph, a), store_fraction(graph, b));
        const expr_node first = *expr_at(graph, a);
        const expr_node second = *expr_at(graph, b);
        const double nominal = operation_on_points(op, first.nominal, second.nominal);
        if (fraction_exists(exact) && op == EXPR_NEG) {
            /* A long literal is enclosed more tightly than its fraction can be. */
            return make_constant(graph, fraction_key(exact), EXPR_NUMBER, interval_neg(first.value),
                                 nominal + 0.0);
        }
        if (fraction_exists(exact)) {
            return logical ? expr_truth(graph, exact.numerator != 0) : make_fraction(graph, exact);
        }
        interval value;
        if (enclose(&value, op, first.value, second.value, a == b)) {
            return make_folded(graph, &node, value, nominal);
        }
    }
    return store_intern(graph, operation_key(&node), &node);
}

expr_id expr_unary(expr_graph *graph, expr_op op, expr_id a)
{
    if (a == EXPR_NONE) {
        return EXPR_NONE;
    }
    if ((op == EXPR_NEG || op == EXPR_NOT) && expr_at(graph, a)->op == op) {
        return expr_at(graph, a)->operand[0];
    }
    return make_strict(graph, op, a, a);
}

/* The value of `choice`, a lazy operation, which is `yes` if `condition` holds and else `no`. */
static expr_id make_lazy(expr_graph *graph, const expr_node *choice, expr_id yes, expr_id no)
{
    const expr_id condition = choice->operand[0];
    if (condition == EXPR_NONE || yes == EXPR_NONE || no == EXPR_NONE) {
        return EXPR_NONE;
    }
    const expr_node *test = expr_at(graph, condition);
    if (test->op == EXPR_CONSTANT && interval_is_point(test->value)) {
        return test->nominal != 0.0 ? yes : no;
    }
    if (test->op == EXPR_CONSTANT && is_constant(graph, yes) && is_constant(graph, no)) {
        const interval hull = interval_hull(expr_at(graph, yes)->value, expr_at(graph, no)->value);
        const double nominal = expr_at(graph, test->nominal != 0.0 ? yes : no)->nominal;
        return make_folded(graph, choice, hull, nominal);
    }
    return store_intern(graph, operation_key(choice), choice);
}

expr_id expr_select(expr_graph *graph, expr_id condition, expr_id yes, expr_id no)
{
    if (yes == EXPR_NONE) {
        return EXPR_NONE;
    }
    const expr_node node = {
        .op = EXPR_SELECT, .type = expr_at(graph, yes)->type, .operand = {condition, yes, no}};
    return make_lazy(graph, &node, yes, no);
}

/* Rewrites `*scaled` and `*bound`, the sides of a comparison, from `n * 0.1` and `0.3` to `n` and
 * `3`: a counter can then meet the bound exactly, which two rounded sides never could. */
static void divide_out_factor(expr_graph *graph, expr_id *scaled, expr_id *bound)
{
    const expr_node side = *expr_at(graph, *scaled);
    if (side.op != EXPR_MUL && side.op != EXPR_DIV) {
        return;
    }
    const fraction factor = store_fraction(graph, side.operand[1]);
    const fraction limit = store_fraction(graph, *bound);
    const fraction count = fraction_apply(side.op == EXPR_MUL ? EXPR_DIV : EXPR_MUL, limit, factor);
    const bool rounds = !interval_is_point(expr_at(graph, side.operand[1])->value) ||
                        !interval_is_point(expr_at(graph, *bound)->value);
    if (factor.numerator > 0 && count.denominator == 1 && rounds) {
        const expr_id whole = make_fraction(graph, count);
        if (whole != EXPR_NONE) {
            *scaled = side.operand[0];
            *bound = whole;
        }
    }
}

expr_id expr_binary(expr_graph *graph, expr_op op, expr_id a, expr_id b)
{
    if (a == EXPR_NONE || b == EXPR_NONE) {
        return EXPR_NONE;
    }
    if (op == EXPR_AND || op == EXPR_OR) {
        const expr_node node = {.op = op, .type = EXPR_CONDITION, .operand = {a, b, EXPR_NONE}};
        const expr_id settled = expr_truth(graph, op == EXPR_OR);
        return op == EXPR_AND ? make_lazy(graph, &node, b, settled)
                              : make_lazy(graph, &node, settled, b);
    }
    const bool commutes = op == EXPR_ADD || op == EXPR_MUL || op == EXPR_EQUAL;
    if (commutes && is_constant(graph, a) && !is_constant(graph, b)) {
        return expr_binary(graph, op, b, a);
    }
    if (((op == EXPR_ADD || op == EXPR_SUB) && is_exactly(graph, b, 0.0)) ||
        ((op == EXPR_MUL || op == EXPR_DIV || op == EXPR_POW) && is_exactly(graph, b, 1.0))) {
        return a;
    }
    if (op == EXPR_LESS || op == EXPR_EQUAL) {
        divide_out_factor(graph, &a, &b);
        divide_out_factor(graph, &b, &a);
    }
    return make_strict(graph, op, a, b);
}

const char *expr_partial_name(const expr_graph *graph, expr_id id)
{
    static const char *const names[EXPR_SELECT + 1] = {
        [EXPR_TAN] = "tan",   [EXPR_ASIN] = "asin",    [EXPR_ACOS] = "acos", [EXPR_LOG] = "log",
        [EXPR_SQRT] = "sqrt", [EXPR_DIV] = "division", [EXPR_POW] = "power", [EXPR_MOD] = "mod"};
    const expr_node *node = expr_at(graph, id);
    if (expr_arity(node->op) != 2 || !is_constant(graph, node->operand[1])) {
        return names[node->op];
    }
    const interval second = expr_at(graph, node->operand[1])->value;
    const bool natural =
        interval_is_point(second) && second.lo >= 0.0 && second.lo == floor(second.lo);
    const bool harmless = node->op == EXPR_POW ? natural : !interval_contains(second, 0.0);
    return harmless ? NULL : names[node->op];
}

void expr_set_causes(expr_graph *graph, expr_id id, unsigned bits)
{
    graph->entries[id].node.causes = bits;
}
