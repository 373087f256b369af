#include "expr/fixture.h"

#include <string.h>

#include "base/array.h"
#include "support/test.h"

static const char *const NAMES[] = {"x", "y", "z", "c", "θ", "theta"};

static smalto_status resolve(expr_id *value, void *graph, const char *name, smalto_error *error)
{
    (void)error;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcmp(name, NAMES[i]) == 0) {
            *value = expr_slot(graph, i < FIXTURE_SLOTS ? i : 0,
                               i == FIXTURE_NUMBERS ? EXPR_CONDITION : EXPR_NUMBER);
        }
    }
    return SMALTO_OK;
}

expr_fixture fixture_open(void)
{
    expr_fixture fixture = {.graph = expr_graph_new(), .space = tape_workspace_new()};
    REQUIRE(fixture.graph != NULL && fixture.space != NULL);
    fixture.scope = (expr_scope){resolve, fixture.graph, NAMES, COUNT_OF(NAMES)};
    return fixture;
}

void fixture_close(expr_fixture *fixture)
{
    expr_graph_free(fixture->graph);
    tape_workspace_free(fixture->space);
    arena_free(&fixture->memory);
}

expr_id fixture_parse(expr_fixture *fixture, const char *text)
{
    expr_id root = EXPR_NONE;
    smalto_error error = {0};
    const smalto_status status =
        expr_parse_any(&root, fixture->graph, text, &fixture->scope, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%.200s: %s", text, error.message));
    return root;
}

const tape *fixture_compile(expr_fixture *fixture, const char *text)
{
    const expr_id root = fixture_parse(fixture, text);
    const tape *code = NULL;
    REQUIRE(expr_compile(&code, &fixture->memory, fixture->graph, &root, 1, NULL) == SMALTO_OK);
    return code;
}

void fixture_set(expr_fixture *fixture, size_t slot, interval range)
{
    affine *form = arena_take(&fixture->memory, affine_size(FIXTURE_SLOTS));
    REQUIRE(form != NULL);
    if (slot < FIXTURE_NUMBERS) {
        affine_symbol(form, range, slot);
    } else {
        affine_constant(form, range);
    }
    fixture->sets[slot] = form;
}
