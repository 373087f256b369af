/* Expressions over the numbers x, y and z and the condition c, which are slots 0 to 3. The names θ
 * and theta also mean x. */
#ifndef SMALTO_TESTS_EXPR_FIXTURE_H
#define SMALTO_TESTS_EXPR_FIXTURE_H

#include "expr/parse.h"

enum {
    FIXTURE_NUMBERS = 3,
    FIXTURE_SLOTS = 4
};

typedef struct {
    expr_graph *graph;
    expr_scope scope;
    arena memory;
    tape_workspace *space;
    const affine *sets[FIXTURE_SLOTS];
} expr_fixture;

expr_fixture fixture_open(void);
void fixture_close(expr_fixture *fixture);

/* These end the test if the text is refused. */
expr_id fixture_parse(expr_fixture *fixture, const char *text);
const tape *fixture_compile(expr_fixture *fixture, const char *text);

/* Spreads a number's slot over `range`, along the symbol with its index; a condition gets none. */
void fixture_set(expr_fixture *fixture, size_t slot, interval range);

#endif
