/* The functions and constants that every expression may name. */
#ifndef SMALTO_EXPR_BUILTIN_H
#define SMALTO_EXPR_BUILTIN_H

#include "expr/graph.h"
#include "expr/parse.h"

typedef enum {
    CALL_PLAIN,   /* The operands of `op`. */
    CALL_CHAINED, /* Two or more, folded by `op`. */
    CALL_CLIP
} call_shape;

typedef struct {
    const char *name;
    expr_op op;
    call_shape shape;
} builtin_function;

/* In these, a name may have `np.`, `numpy.` or `math.` before it. */

/* NULL if there is no such function. */
const builtin_function *builtin_find(const char *name);

/* False if there is no such constant. Otherwise *value is EXPR_NONE only if memory ran out. */
bool builtin_constant(expr_id *value, expr_graph *graph, const char *name);

/* The number of arguments, which for CALL_CHAINED is the least. */
size_t builtin_arity(const builtin_function *function);

/* Set an input error that says what to write instead of the name. */
void builtin_explain_unknown_function(smalto_error *error, const char *name,
                                      const expr_scope *scope);
void builtin_explain_unknown_value(smalto_error *error, const char *name, const expr_scope *scope);

#endif
