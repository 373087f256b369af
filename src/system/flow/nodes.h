/* A flow as compiled: the derivatives as a list of operations, each with its partial derivatives.
 *
 * Inside a flow, time is counted in periods and called the phase. The time slot holds the phase,
 * and every expression has phase * period in place of the time. So each step's ends are exact. */
#ifndef SMALTO_SYSTEM_FLOW_NODES_H
#define SMALTO_SYSTEM_FLOW_NODES_H

#include "system/flow.h"

/* How the higher Taylor coefficients of a node follow from those of others. */
typedef enum {
    RULE_HELD,     /* There are none: it is constant through the period. */
    RULE_DISCRETE, /* There are none while it keeps one value: a condition, sign or floor. */
    RULE_STATE,
    RULE_PHASE,
    RULE_LINEAR,
    RULE_PRODUCT,
    RULE_QUOTIENT, /* partial[0] is the divisor's reciprocal. */
    RULE_CHAIN,    /* Its derivative is the sum of partial[i] times that of operand[i]. */
    RULE_SELECT
} series_rule;

#define NO_NODE UINT32_MAX

typedef struct {
    expr_op op;
    series_rule rule;
    uint32_t operand[3]; /* Earlier nodes, or NO_NODE. */
    uint32_t partial[2]; /* Any nodes, or NO_NODE. */
    size_t index;        /* The slot, or for RULE_STATE the variable. */
    interval value;      /* EXPR_CONSTANT. */
} flow_node;

struct flow {
    size_t count, time_slot, slot_count;
    const size_t *variables;
    const tape *rates;
    const tape *fail; /* May be NULL. */

    size_t node_count;
    const flow_node *nodes;
    const uint32_t *rate_nodes; /* One for each variable, in units of time. */
    uint32_t period_node;
    size_t held_inputs; /* The nodes that are held slots. */
};

#endif
