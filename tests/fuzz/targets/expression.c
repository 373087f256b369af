/* Parses any text as an expression, and runs what parses on a point and on a set. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "expr/parse.h"
#include "fuzz/targets/require.h"

enum {
    SLOTS = 4,
    FORKS = 5
};

static const char *const NAMES[SLOTS] = {"x", "y", "θ", "c"};

static smalto_status resolve(expr_id *value, void *graph, const char *name, smalto_error *error)
{
    (void)error;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (strcmp(name, NAMES[slot]) == 0) {
            *value = expr_slot(graph, slot, slot == SLOTS - 1 ? EXPR_CONDITION : EXPR_NUMBER);
        }
    }
    return SMALTO_OK;
}

static bool is_proper(const affine *form)
{
    return form->range.lo <= form->range.hi && form->range.lo < INFINITY &&
           form->range.hi > -INFINITY && isfinite(form->centre) && form->error >= 0.0;
}

static void run(const tape *code, arena *memory)
{
    const double point[SLOTS] = {0.0, 2.5, -1e300, 1.0};
    const interval box[SLOTS] = {{-1.0, 2.0}, {2.0, 3.0}, {-1e300, 1.0}, {1.0, 1.0}};
    const affine *sets[SLOTS];
    for (size_t slot = 0; slot < SLOTS; slot++) {
        affine *form = arena_take(memory, affine_size(SLOTS));
        require(form != NULL);
        affine_symbol(form, box[slot], slot);
        sets[slot] = form;
    }
    tape_workspace *space = tape_workspace_new();
    require(space != NULL);
    double value = 0.0;
    require(tape_run_point(&value, code, point, space) != TAPE_DEFINED || !isnan(value));
    tape_forks forks = {.limit = FORKS};
    do {
        const affine *result = NULL;
        const tape_outcome outcome = tape_run_set(&result, code, sets, &forks, space);
        require(outcome == TAPE_UNDEFINED || is_proper(result));
        for (size_t i = 0; i < forks.count; i++) {
            require(is_proper(forks.guard[i]));
        }
    } while (tape_forks_advance(&forks));
    tape_workspace_free(space);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena memory = {0};
    char *text = strndup((const char *)data, size);
    expr_graph *graph = expr_graph_new();
    require(text != NULL && graph != NULL);
    const expr_scope scope = {resolve, graph, NAMES, SLOTS};
    smalto_error error = {0};
    expr_id root = EXPR_NONE;
    const tape *code = NULL;
    if (expr_parse_any(&root, graph, text, &scope, &error) == SMALTO_OK) {
        require(expr_compile(&code, &memory, graph, &root, 1, &error) == SMALTO_OK);
        run(code, &memory);
    } else {
        require(strncmp(error.message, "column ", strlen("column ")) == 0);
    }
    expr_graph_free(graph);
    arena_free(&memory);
    free(text);
    return 0;
}
