/* The inside of a graph, for the files of this folder. */
#ifndef SMALTO_EXPR_STORE_H
#define SMALTO_EXPR_STORE_H

#include "expr/fraction.h"
#include "expr/graph.h"

/* Two nodes with one key are the same quantity. A constant that is not known exactly is keyed by
 * how it was made, since different numbers can have one enclosure. */
typedef enum {
    KEY_OPERATION, /* The operands. */
    KEY_SLOT,      /* The slot and the type. */
    KEY_FRACTION,
    KEY_DOUBLE,
    KEY_DECIMAL, /* Its digits and the nearest double, which fixes their power of ten. */
    KEY_TRUTH,
    KEY_PI,
    KEY_UNIQUE
} key_kind;

typedef struct {
    key_kind kind;
    expr_op op;
    uint64_t words[2];
} node_key;

typedef struct {
    expr_node node;
    node_key key;
    uint64_t visit; /* The latest walk that reached it. */
    uint32_t place; /* Its position in that walk's list. */
} graph_entry;

struct expr_graph {
    graph_entry *entries;
    size_t count, capacity;
    expr_id *table; /* Open addressing, at most half full. */
    size_t table_size;
    uint64_t walks;
    expr_id *list, *stack;
    size_t list_capacity, stack_capacity;
    size_t parses; /* Under way. */
};

/* The node with this key, which is a copy of `node` if there was none. */
expr_id store_intern(expr_graph *graph, node_key key, const expr_node *node);

/* The exact value of a node, if it is a constant that has one. */
fraction store_fraction(const expr_graph *graph, expr_id id);

/* The constant for a decimal number without a sign, which number_parse reads as `nearest`. */
expr_id store_literal(expr_graph *graph, const char *text, size_t length, double nearest,
                      bool exact);

#endif
