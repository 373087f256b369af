/* Properties in PRISM's syntax: a probability operator over X, F, G or U on labels. */
#ifndef SMALTO_MARKOV_PROPERTY_H
#define SMALTO_MARKOV_PROPERTY_H

#include "markov/name_table.h"
#include "markov/solve.h"
#include "numeric/interval.h"

/* A condition on states is a list of these in postfix order. */
typedef enum {
    TERM_LABEL,
    TERM_TRUE,
    TERM_NOT,
    TERM_AND,
    TERM_OR,
    TERM_IFF,
    TERM_IMPLIES
} term_kind;

typedef struct {
    term_kind kind;
    uint32_t label; /* TERM_LABEL: its number in the list's `labels`. */
} condition_term;

typedef enum {
    PATH_NEXT,
    PATH_UNTIL,   /* F is an until whose `through` is true. */
    PATH_GLOBALLY /* It is held as the until that contradicts it. */
} path_kind;

typedef enum {
    RELATION_QUERY, /* "=?" */
    RELATION_LESS,
    RELATION_AT_MOST,
    RELATION_GREATER,
    RELATION_AT_LEAST
} relation;

typedef struct {
    char *text;    /* As written, without its name. */
    char *name;    /* NULL if it has none. */
    bool directed; /* Whether "min" or "max" was written, or follows from the relation. */
    bool strategy_max, nature_max;
    relation compare;
    interval threshold;
    path_kind path;
    uint64_t steps; /* Or SOLVE_UNBOUNDED. */
    /* They leave two conditions: the states that a run may pass through, and its goal. */
    condition_term *terms;
    size_t term_count, term_capacity;
} property;

/* A zeroed list is empty. */
typedef struct {
    property *items;
    size_t count, capacity;
    name_table labels;
} property_list;

/* Adds the properties in `text`, which needs at least one. `source` names it in messages, before
 * the line and column. Free the list even after a failure. */
smalto_status property_parse(property_list *list, const char *text, const char *source,
                             smalto_error *error);

/* The same for the text of a file. */
smalto_status property_read(property_list *list, const char *path, smalto_error *error);

void property_list_free(property_list *list);

#endif
