#include "analysis/explain_start.h"

#include <string.h>

#include "base/number.h"
#include "system/load.h"

static smalto_status load_using(model **loaded, arena *pool, const model *loop, const double *start,
                                smalto_error *error)
{
    const char **settings = arena_array(pool, loop->state_count + 1, sizeof *settings);
    for (size_t i = 0; i < loop->state_count; i++) {
        const char *name = loop->variables[i].name;
        char *setting = arena_take(pool, strlen(name) + 1 + NUMBER_TEXT_SIZE);
        if (settings == NULL || setting == NULL) {
            return FAIL_MEMORY(error);
        }
        number_format(stpcpy(stpcpy(setting, name), "="), start[i]);
        settings[i] = setting;
    }
    const model_overrides overrides = {.initial = settings, .initial_count = loop->state_count};
    return model_reload(loaded, loop, &overrides, error);
}

smalto_status explain_load_start(model **loaded, const model *loop, const double *start,
                                 smalto_error *error)
{
    arena pool = {0};
    const smalto_status status = load_using(loaded, &pool, loop, start, error);
    arena_free(&pool);
    return status;
}
