#include "expr/operator.h"

#include "base/array.h"

static const operator_rule PREFIX[] = {
    {"-", EXPR_NEG, BIND_PREFIX, false, false},
    {"+", EXPR_NEG, BIND_PREFIX, false, true},
    {"!", EXPR_NOT, BIND_PREFIX, false, false},
    {"not", EXPR_NOT, BIND_WORD_NOT, false, false},
};

static const operator_rule INFIX[] = {
    {"+", EXPR_ADD, BIND_SUM, false, false},
    {"-", EXPR_SUB, BIND_SUM, false, false},
    {"*", EXPR_MUL, BIND_PRODUCT, false, false},
    {"/", EXPR_DIV, BIND_PRODUCT, false, false},
    {"^", EXPR_POW, BIND_POWER, false, false},
    {"**", EXPR_POW, BIND_POWER, false, false},
    {"<", EXPR_LESS, BIND_COMPARISON, false, false},
    {">", EXPR_LESS, BIND_COMPARISON, true, false},
    {"<=", EXPR_LESS, BIND_COMPARISON, true, true},
    {">=", EXPR_LESS, BIND_COMPARISON, false, true},
    {"==", EXPR_EQUAL, BIND_COMPARISON, false, false},
    {"!=", EXPR_EQUAL, BIND_COMPARISON, false, true},
    {"&&", EXPR_AND, BIND_AND, false, false},
    {"and", EXPR_AND, BIND_AND, false, false},
    {"||", EXPR_OR, BIND_OR, false, false},
    {"or", EXPR_OR, BIND_OR, false, false},
    {":", EXPR_SELECT, BIND_CHOICE, false, false},
    {"else", EXPR_SELECT, BIND_CHOICE, true, false},
};

static const operator_rule *find(const operator_rule *rules, size_t count, const token *word)
{
    for (size_t i = 0; i < count; i++) {
        if (token_is(word, rules[i].spelling)) {
            return &rules[i];
        }
    }
    return NULL;
}

const operator_rule *operator_prefix(const token *word)
{
    return find(PREFIX, COUNT_OF(PREFIX), word);
}

const operator_rule *operator_infix(const token *word)
{
    return find(INFIX, COUNT_OF(INFIX), word);
}

static bool is_condition(const expr_graph *graph, expr_id id)
{
    return expr_at(graph, id)->type == EXPR_CONDITION;
}

/* `conditions` counts the operands that are conditions. */
static smalto_status check_types(const operator_rule *rule, size_t conditions, smalto_error *error)
{
    const char *spelling = rule->spelling;
    if (rule->op == EXPR_NOT && rule->binds == BIND_PREFIX && conditions == 0) {
        return FAIL_INPUT(error, "'!' needs a condition, not a number; it binds more tightly than "
                                 "a comparison, so write !(x > 1)");
    }
    if (rule->op == EXPR_NOT || rule->op == EXPR_AND || rule->op == EXPR_OR) {
        return conditions == expr_arity(rule->op)
                   ? SMALTO_OK
                   : FAIL_INPUT(error,
                                "'%s' works on conditions, not numbers; compare the number, as in "
                                "x != 0",
                                spelling);
    }
    if (conditions == 0 || (rule->op == EXPR_EQUAL && conditions == 2)) {
        return SMALTO_OK;
    }
    if (rule->op == EXPR_LESS || rule->op == EXPR_EQUAL) {
        return FAIL_INPUT(
            error, "'%s' cannot compare a condition as a number; write (c ? 1 : 0) to count one",
            spelling);
    }
    return FAIL_INPUT(
        error, "'%s' works on numbers, not conditions; write (c ? 1 : 0) to count one", spelling);
}

static smalto_status apply_choice(expr_id *node, expr_graph *graph, expr_id condition, expr_id yes,
                                  expr_id no, smalto_error *error)
{
    if (!is_condition(graph, condition)) {
        return FAIL_INPUT(error, "this choice is made by a number, not a condition; compare the "
                                 "number, as in x != 0");
    }
    if (is_condition(graph, yes) != is_condition(graph, no)) {
        return FAIL_INPUT(error, "one arm of this choice is a number and the other a condition; "
                                 "make them the same");
    }
    *node = expr_select(graph, condition, yes, no);
    return SMALTO_OK;
}

smalto_status operator_apply(expr_id *node, expr_graph *graph, const operator_rule *rule,
                             const expr_id *operands, smalto_error *error)
{
    const expr_id a = operands[rule->swapped ? 1 : 0];
    if (expr_arity(rule->op) == 1) {
        TRY(check_types(rule, is_condition(graph, a), error));
        *node = rule->negated ? a : expr_unary(graph, rule->op, a);
        return SMALTO_OK;
    }
    const expr_id b = operands[rule->swapped ? 0 : 1];
    if (rule->op == EXPR_SELECT) {
        return apply_choice(node, graph, a, b, operands[2], error);
    }
    TRY(check_types(rule, (size_t)is_condition(graph, a) + is_condition(graph, b), error));
    const expr_id plain = rule->op == EXPR_EQUAL && is_condition(graph, a)
                              ? expr_select(graph, a, b, expr_unary(graph, EXPR_NOT, b))
                              : expr_binary(graph, rule->op, a, b);
    *node = rule->negated ? expr_unary(graph, EXPR_NOT, plain) : plain;
    return SMALTO_OK;
}
