#include "system/flow/partial.h"

/* Whole powers up to this are differentiated without dividing by the base, which may be 0. */
#define LARGEST_UNROLLED_POWER 32.0

static expr_id square(expr_graph *graph, expr_id a)
{
    return expr_binary(graph, EXPR_MUL, a, a);
}

static expr_id over(expr_graph *graph, double numerator, expr_id a)
{
    return expr_binary(graph, EXPR_DIV, expr_number(graph, numerator), a);
}

/* 1 + a^2 or 1 - a^2. */
static expr_id one_and_square(expr_graph *graph, expr_op op, expr_id a)
{
    return expr_binary(graph, op, expr_number(graph, 1.0), square(graph, a));
}

/* The derivative of y = op(a). Each leads back to nodes of a few kinds, so the process ends. */
static expr_id unary_partial(expr_graph *graph, expr_op op, expr_id a, expr_id y)
{
    switch (op) {
    case EXPR_SIN:
        return expr_unary(graph, EXPR_COS, a);
    case EXPR_COS:
        return expr_unary(graph, EXPR_NEG, expr_unary(graph, EXPR_SIN, a));
    case EXPR_TAN:
        return one_and_square(graph, EXPR_ADD, y);
    case EXPR_ASIN:
    case EXPR_ACOS:
        return over(graph, op == EXPR_ASIN ? 1.0 : -1.0,
                    expr_unary(graph, EXPR_SQRT, one_and_square(graph, EXPR_SUB, a)));
    case EXPR_ATAN:
        return over(graph, 1.0, one_and_square(graph, EXPR_ADD, a));
    case EXPR_SINH:
        return expr_unary(graph, EXPR_COSH, a);
    case EXPR_COSH:
        return expr_unary(graph, EXPR_SINH, a);
    case EXPR_TANH:
        return one_and_square(graph, EXPR_SUB, y);
    case EXPR_LOG:
        return over(graph, 1.0, a);
    case EXPR_SQRT:
        return over(graph, 0.5, y);
    case EXPR_ABS:
        return expr_unary(graph, EXPR_SIGN, a);
    default:
        return y;
    }
}

static expr_id base_partial(expr_graph *graph, expr_id base, expr_id power, expr_id y)
{
    const expr_node exponent = *expr_at(graph, power);
    const double p = exponent.value.lo;
    const bool unrolled = exponent.op == EXPR_CONSTANT && interval_is_point(exponent.value) &&
                          p == floor(p) && p >= 2.0 && p <= LARGEST_UNROLLED_POWER;
    const expr_id lower = unrolled ? expr_binary(graph, EXPR_POW, base, expr_number(graph, p - 1.0))
                                   : expr_binary(graph, EXPR_DIV, y, base);
    return expr_binary(graph, EXPR_MUL, lower, power);
}

/* The derivative of y = op(a, b) by its first or its second operand. */
static expr_id binary_partial(expr_graph *graph, expr_op op, expr_id a, expr_id b, expr_id y,
                              bool first)
{
    if (op == EXPR_POW) {
        return first ? base_partial(graph, a, b, y)
                     : expr_binary(graph, EXPR_MUL, y, expr_unary(graph, EXPR_LOG, a));
    }
    if (op == EXPR_ATAN2) {
        const expr_id square_a = square(graph, a);
        const expr_id distance = expr_binary(graph, EXPR_ADD, square_a, square(graph, b));
        return expr_binary(graph, EXPR_DIV, first ? b : expr_unary(graph, EXPR_NEG, a), distance);
    }
    if (op == EXPR_MOD) {
        const expr_id turns = expr_unary(graph, EXPR_FLOOR, expr_binary(graph, EXPR_DIV, a, b));
        /* The first is 1, but only while the number of turns stays the same. */
        const expr_id steady = expr_binary(graph, EXPR_MUL, turns, expr_number(graph, 0.0));
        return first ? expr_binary(graph, EXPR_ADD, steady, expr_number(graph, 1.0))
                     : expr_unary(graph, EXPR_NEG, turns);
    }
    const expr_id less = expr_binary(graph, EXPR_LESS, a, b);
    return first == (op == EXPR_MIN) ? less : expr_unary(graph, EXPR_NOT, less);
}

expr_id partial_derivative(expr_graph *graph, expr_id id, size_t operand)
{
    const expr_node node = *expr_at(graph, id);
    const expr_id a = node.operand[0], b = node.operand[1];
    return b == EXPR_NONE ? unary_partial(graph, node.op, a, id)
                          : binary_partial(graph, node.op, a, b, id, operand == 0);
}
