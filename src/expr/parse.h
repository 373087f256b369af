/* The expression language of model files, with Python's spellings beside C's. */
#ifndef SMALTO_EXPR_PARSE_H
#define SMALTO_EXPR_PARSE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "expr/graph.h"

enum {
    EXPR_MAX_LENGTH = 1 << 24, /* Bytes in one expression. Brackets may nest to any depth. */
    EXPR_MAX_NAME = 255,       /* Bytes in a name. */
    EXPR_MAX_RESOLVING = 1000  /* Parses under way at once, each called by a resolver. */
};

/* The user's names. They hide the built-in ones: `pi`, `true`, `false`, `True` and `False`. A name
 * followed by a bracket is always a built-in function. */
typedef struct {
    /* Sets *value, or leaves it EXPR_NONE if there is no such name. It may parse further text into
     * the same graph. Its failure ends the parse, with its message unchanged. May be NULL. */
    smalto_status (*resolve)(expr_id *value, void *context, const char *name, smalto_error *error);
    void *context;
    /* The names that may be suggested in place of an unknown one. */
    const char *const *names;
    size_t name_count;
} expr_scope;

/* Parses UTF-8 text of either type. A message for bad text starts with "column N: ", counted in
 * characters from 1; the caller puts the file and the key before it. `scope` may be NULL. */
smalto_status expr_parse_any(expr_id *root, expr_graph *graph, const char *text,
                             const expr_scope *scope, smalto_error *error);

/* The same for text that must be of one type. */
smalto_status expr_parse(expr_id *root, expr_graph *graph, const char *text, expr_type type,
                         const expr_scope *scope, smalto_error *error);

/* Counts the operators and calls in a text, which need not be a valid expression. This is many
 * times quicker than a parse, and takes no memory. */
size_t expr_count_operations(const char *text);

/* Whether expressions can use this as a name: letters of any script, digits and `_`, with no digit
 * first, in at most EXPR_MAX_NAME bytes. */
bool expr_is_name(const char *text);

#endif
