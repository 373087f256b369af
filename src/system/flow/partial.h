/* The derivatives of the built-in functions, as expressions. */
#ifndef SMALTO_SYSTEM_FLOW_PARTIAL_H
#define SMALTO_SYSTEM_FLOW_PARTIAL_H

#include "expr/graph.h"

/* The derivative of the node `id` by one of its operands. The node is a power or a built-in
 * function other than sign and floor. At a kink, a jump or a pole, the result has no value or
 * depends on a condition, sign or floor that changes there; the cut of atan2 is the one exception.
 * A condition stands for 0 or 1. EXPR_NONE if memory ran out. */
expr_id partial_derivative(expr_graph *graph, expr_id id, size_t operand);

#endif
