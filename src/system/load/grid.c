/* The controller's grid, which names the ends of the cell that holds the state. */
#include <stdio.h>
#include <string.h>

#include "system/load/loader.h"

/* One end of the cell that holds `position`. */
static smalto_status cell_end(expr_id *end, loader *self, const symbol *name, expr_id position)
{
    const json_value *axis = name->where;
    const json_value *range = NULL;
    const json_value *cells = NULL;
    scalar ends[2];
    size_t count = 0;
    TRY(loader_require(&range, self, axis, "range", "[-1, 1]"));
    TRY(loader_require(&cells, self, axis, "cells", "10"));
    TRY(value_range(ends, self, range));
    TRY(value_whole(&count, self, cells, 1, LOAD_MAX_CELLS));
    if (ends[0].nominal == ends[1].nominal) {
        return REFUSE(self, range, "the range has no width; give [lo, hi] with lo below hi");
    }

    expr_graph *graph = self->graph;
    const expr_id span = expr_binary(graph, EXPR_SUB, ends[1].id, ends[0].id);
    const expr_id width = expr_binary(graph, EXPR_DIV, span, expr_number(graph, (double)count));
    const expr_id offset = expr_binary(graph, EXPR_SUB, position, ends[0].id);
    /* Clipping first spares a set outside the grid any cuts, and clipping to the middle of the
     * outer cells keeps it off floor's jumps. */
    expr_id cell = expr_binary(graph, EXPR_DIV, offset, width);
    cell = expr_binary(graph, EXPR_MAX, cell, expr_number(graph, 0.5));
    cell = expr_binary(graph, EXPR_MIN, cell, expr_number(graph, (double)count - 0.5));
    cell = expr_unary(graph, EXPR_FLOOR, cell);
    if (name->kind == NAME_CELL_HIGH) {
        cell = expr_binary(graph, EXPR_ADD, cell, expr_number(graph, 1.0));
    }
    *end = expr_binary(graph, EXPR_ADD, ends[0].id, expr_binary(graph, EXPR_MUL, cell, width));
    return *end == EXPR_NONE ? FAIL_MEMORY(self->error) : SMALTO_OK;
}

static smalto_status declare_end(loader *self, const json_value *axis, const char *suffix,
                                 name_kind kind)
{
    const size_t size = strlen(axis->key) + strlen(suffix) + 1;
    char *name = NULL;
    BORROW(self, name, size);
    (void)snprintf(name, size, "%s%s", axis->key, suffix);
    TRY(names_declare(self, name, kind, 0, axis));
    self->symbols[self->symbol_count - 1].derive = cell_end;
    return SMALTO_OK;
}

smalto_status grid_declare(loader *self, const json_value *grid)
{
    TRY(loader_expect(self, grid, JSON_OBJECT, "{\"x\": {\"range\": [-1, 1], \"cells\": 10}}"));
    JSON_EACH (axis, grid) {
        TRY(loader_keys(self, axis, KEYS_GRID, "{\"range\": [-1, 1], \"cells\": 10}"));
        TRY(declare_end(self, axis, "_lo", NAME_CELL_LOW));
        TRY(declare_end(self, axis, "_hi", NAME_CELL_HIGH));
    }
    return SMALTO_OK;
}
