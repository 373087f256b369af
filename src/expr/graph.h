/* Expressions as a graph in which equal sub-expressions are one node. */
#ifndef SMALTO_EXPR_GRAPH_H
#define SMALTO_EXPR_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "expr/tape.h"
#include "numeric/interval.h"

/* A node's index. Its operands have lower ones. */
typedef uint32_t expr_id;

/* No node. Constructors return it when memory runs out, and when given it as an operand, so one
 * check at the end is enough. */
#define EXPR_NONE UINT32_MAX

typedef enum {
    EXPR_NUMBER,
    EXPR_CONDITION /* 0 or 1. */
} expr_type;

typedef enum {
    EXPR_CONSTANT,
    EXPR_SLOT,
    /* One operand. */
    EXPR_NEG,
    EXPR_SIN,
    EXPR_COS,
    EXPR_TAN,
    EXPR_ASIN,
    EXPR_ACOS,
    EXPR_ATAN,
    EXPR_SINH,
    EXPR_COSH,
    EXPR_TANH,
    EXPR_EXP,
    EXPR_LOG,
    EXPR_SQRT,
    EXPR_ABS,
    EXPR_SIGN,
    EXPR_FLOOR,
    EXPR_NOT,
    /* Two operands. */
    EXPR_ADD,
    EXPR_SUB,
    EXPR_MUL,
    EXPR_DIV,
    EXPR_POW,   /* A negative base needs a whole exponent, and 0 one of at least 0; 0^0 is 1. */
    EXPR_ATAN2, /* y, then x. */
    EXPR_MIN,
    EXPR_MAX,
    EXPR_MOD,
    EXPR_LESS, /* With EXPR_NOT it gives the other orderings: a <= b is !(b < a). */
    EXPR_EQUAL,
    EXPR_AND, /* These two need their second operand only if the first leaves the answer open. */
    EXPR_OR,
    /* A condition, the value if it holds and the value if not. It needs only the arm it takes. */
    EXPR_SELECT
} expr_op;

typedef struct {
    expr_op op;
    expr_type type;
    expr_id operand[3]; /* expr_arity of them; the rest are EXPR_NONE. */
    unsigned causes;    /* As expr_set_causes set it, or 0. */
    size_t slot;        /* EXPR_SLOT. */
    /* EXPR_CONSTANT. `value` encloses it, and is wide, or [0, 1] for a condition, if it depends on
     * an expr_range. `nominal` lies inside and is what point runs use. Both are finite. */
    interval value;
    double nominal;
} expr_node;

/* One thread uses a graph at a time. */
typedef struct expr_graph expr_graph;

/* NULL if memory ran out. */
expr_graph *expr_graph_new(void);
void expr_graph_free(expr_graph *graph);

/* Every id is below this. */
size_t expr_graph_size(const expr_graph *graph);
/* The pointer lasts until the next node is made. */
const expr_node *expr_at(const expr_graph *graph, expr_id id);
size_t expr_arity(expr_op op);

/* Constants. Their arguments are finite. */

/* Exactly this double. */
expr_id expr_number(expr_graph *graph, double value);
/* The number that number_parse reads here, with all its digits. Its size is at most DBL_MAX. */
expr_id expr_decimal(expr_graph *graph, const char *text);
/* A number of which only `range` is known. Each call makes a new node. */
expr_id expr_range(expr_graph *graph, interval range, double nominal);
expr_id expr_pi(expr_graph *graph);
expr_id expr_truth(expr_graph *graph, bool truth);

expr_id expr_slot(expr_graph *graph, size_t slot, expr_type type);

/* Operations; the caller sees to the operands' types. An operation on constants that certainly has
 * a finite value becomes a constant, exactly so for fractions of up to 18 digits: 3 * (1/3) is 1.
 * So an expression that reads no slot and is not an EXPR_CONSTANT may have no value. */
expr_id expr_unary(expr_graph *graph, expr_op op, expr_id a);
expr_id expr_binary(expr_graph *graph, expr_op op, expr_id a, expr_id b);
expr_id expr_select(expr_graph *graph, expr_id condition, expr_id yes, expr_id no);

/* What a message calls the node's operation if it can lack a value by itself, as "log" and
 * "division" can; otherwise NULL. */
const char *expr_partial_name(const expr_graph *graph, expr_id id);
/* Gives such a node bits of the caller's choice, which tapes report when it may lack a value. */
void expr_set_causes(expr_graph *graph, expr_id id, unsigned bits);

/* What follows takes time in proportion to the nodes that the roots depend on, not to the graph,
 * and fails only for lack of memory, which is also what a root of EXPR_NONE means. */

/* Lists the roots and every node that they depend on, each once and after its operands. The list
 * belongs to the graph and lasts until the next call of any function below. */
smalto_status expr_collect(const expr_id **list, size_t *length, expr_graph *graph,
                           const expr_id *roots, size_t root_count, smalto_error *error);

/* `root` with replacement[s], of the same type, for each slot s below `count` for which that is
 * not EXPR_NONE. All are replaced at once. */
expr_id expr_substitute(expr_graph *graph, expr_id root, const expr_id *replacement, size_t count);

/* A tape whose results are the roots. It lives in `memory` and does not refer to the graph. */
smalto_status expr_compile(const tape **code, arena *memory, expr_graph *graph,
                           const expr_id *roots, size_t root_count, smalto_error *error);

#endif
