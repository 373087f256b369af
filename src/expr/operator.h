/* The operators of the language: how tightly each binds, the types it takes, the node it makes. */
#ifndef SMALTO_EXPR_OPERATOR_H
#define SMALTO_EXPR_OPERATOR_H

#include "expr/graph.h"
#include "expr/token.h"

/* From the loosest to the tightest. */
typedef enum {
    BIND_NOTHING,
    BIND_CHOICE,
    BIND_OR,
    BIND_AND,
    BIND_WORD_NOT,
    BIND_COMPARISON,
    BIND_SUM,
    BIND_PRODUCT,
    BIND_PREFIX,
    BIND_POWER
} binding;

typedef struct {
    const char *spelling;
    expr_op op;
    binding binds;
    bool swapped; /* The first two operands are written in the opposite order to the node's. */
    bool negated;
} operator_rule;

/* The operator that this token is, before an operand or between two; NULL if it is none. The second
 * words of `c ? a : b` and `a if c else b` stand between two, and take three. */
const operator_rule *operator_prefix(const token *word);
const operator_rule *operator_infix(const token *word);

/* Applies an operator to its operands, in the order written. Fails if their types are wrong, with a
 * message that gives no place. The node is EXPR_NONE if memory ran out. */
smalto_status operator_apply(expr_id *node, expr_graph *graph, const operator_rule *rule,
                             const expr_id *operands, smalto_error *error);

#endif
