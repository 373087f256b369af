/* The table of the user's names. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "expr/parse.h"
#include "system/load/loader.h"

const char *names_kind(name_kind kind)
{
    static const char *const words[] = {[NAME_STATE] = "state variable",
                                        [NAME_STEP] = "step count",
                                        [NAME_TIME] = "time",
                                        [NAME_NOISE] = "noise",
                                        [NAME_OUTPUT] = "network output",
                                        [NAME_ACTION] = "chosen action",
                                        [NAME_CONTROL] = "control",
                                        [NAME_FAULT] = "fault",
                                        [NAME_CONSTANT] = "constant",
                                        [NAME_LET] = "let",
                                        [NAME_CELL_LOW] = "grid bound",
                                        [NAME_CELL_HIGH] = "grid bound"};
    return words[kind];
}

smalto_status names_declare(loader *self, const char *name, name_kind kind, size_t index,
                            const json_value *where)
{
    if (!expr_is_name(name)) {
        return REFUSE(self, where,
                      "\"%s\" cannot name a %s; use up to %d bytes of letters, digits and _, with "
                      "no digit first",
                      name, names_kind(kind), EXPR_MAX_NAME);
    }
    if (!ARRAY_RESERVE(self->symbols, self->symbol_capacity, self->symbol_count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    self->symbols[self->symbol_count++] =
        (symbol){.name = name, .kind = kind, .index = index, .where = where, .value = EXPR_NONE};
    return SMALTO_OK;
}

smalto_status names_declare_keys(loader *self, const json_value *object, name_kind kind)
{
    size_t index = 0;
    JSON_EACH (member, object) {
        TRY(names_declare(self, member->key, kind, index++, member));
    }
    return SMALTO_OK;
}

static int compare_symbols(const void *left, const void *right)
{
    const symbol *a = left;
    const symbol *b = right;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order
                      : (a->where->line > b->where->line) - (a->where->line < b->where->line);
}

smalto_status names_close(loader *self)
{
    static const char *const built_in[] = {"horizon", "step", "action"};
    qsort(self->symbols, self->symbol_count, sizeof(symbol), compare_symbols);
    BORROW(self, self->suggestions, self->symbol_count + COUNT_OF(built_in));
    for (size_t i = 0; i < self->symbol_count; i++) {
        const symbol *later = &self->symbols[i];
        if (i > 0 && strcmp(later[-1].name, later->name) == 0) {
            return REFUSE(self, later->where,
                          "\"%s\" names both this %s and the %s on line %u; rename one of them",
                          later->name, names_kind(later->kind), names_kind(later[-1].kind),
                          later[-1].where->line);
        }
        self->suggestions[self->suggestion_count++] = later->name;
    }
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        self->suggestions[self->suggestion_count++] = built_in[i];
    }
    return SMALTO_OK;
}

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const symbol *)entry)->name);
}

symbol *names_find(const loader *self, const char *name)
{
    return bsearch(name, self->symbols, self->symbol_count, sizeof(symbol), compare_name);
}

smalto_status names_need(symbol **found, loader *self, const json_value *place, const char *name,
                         name_kind kind)
{
    *found = names_find(self, name);
    if (*found != NULL && (*found)->kind != kind) {
        return REFUSE(self, place, "\"%s\" is a %s; name a %s here", name,
                      names_kind((*found)->kind), names_kind(kind));
    }
    if (*found != NULL) {
        return SMALTO_OK;
    }
    const char **known = NULL;
    size_t count = 0;
    BORROW(self, known, self->symbol_count);
    for (size_t i = 0; i < self->symbol_count; i++) {
        if (self->symbols[i].kind == kind) {
            known[count++] = self->symbols[i].name;
        }
    }
    (void)loader_unknown(self, place, names_kind(kind), name, known, count);
    return SMALTO_ERR_INPUT;
}
