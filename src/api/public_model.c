/* The public model. */
#include <stdlib.h>

#include "api/objects.h"
#include "base/invariant.h"

static bool keep(const char **kept, arena *memory, const char *text)
{
    *kept = text != NULL ? arena_text(memory, text) : NULL;
    return text == NULL || *kept != NULL;
}

/* Takes over `loop`, even on failure. */
static smalto_status wrap(smalto_model **loaded, model *loop, const model_overrides *overrides,
                          smalto_error *error)
{
    smalto_model *made = calloc(1, sizeof *made);
    if (made == NULL) {
        model_free(loop);
        return FAIL_MEMORY(error);
    }
    made->loop = loop;
    if (!keep(&made->network, &made->memory, overrides->network) ||
        !keep(&made->shield, &made->memory, overrides->shield) ||
        !keep(&made->network_dir, &made->memory, overrides->network_dir) ||
        inputs_add_model(&made->inputs, loop, error) != SMALTO_OK) {
        smalto_model_free(made);
        return FAIL_MEMORY(error);
    }
    *loaded = made;
    return SMALTO_OK;
}

smalto_status smalto_model_load(smalto_model **loaded, const char *path,
                                const smalto_options *options, smalto_error *error)
{
    *loaded = NULL;
    if (path == NULL) {
        return FAIL_INPUT(error, "the model's path is NULL");
    }
    TRY(invariant_begin(error));
    const model_overrides overrides = common_overrides(api_options_or_defaults(options)->values);
    model *loop = NULL;
    TRY(model_load(&loop, path, &overrides, error));
    return wrap(loaded, loop, &overrides, error);
}

smalto_status smalto_model_load_text(smalto_model **loaded, const char *text, const char *folder,
                                     const smalto_options *options, smalto_error *error)
{
    *loaded = NULL;
    if (text == NULL) {
        return FAIL_INPUT(error, "the model's text is NULL");
    }
    TRY(invariant_begin(error));
    const model_overrides overrides = common_overrides(api_options_or_defaults(options)->values);
    model *loop = NULL;
    TRY(model_load_text(&loop, text, folder, &overrides, error));
    return wrap(loaded, loop, &overrides, error);
}

void smalto_model_free(smalto_model *loaded)
{
    if (loaded != NULL) {
        model_free(loaded->loop);
        inputs_free(&loaded->inputs);
        arena_free(&loaded->memory);
        free(loaded);
    }
}

size_t smalto_model_variable_count(const smalto_model *loaded)
{
    return loaded->loop->state_count;
}

const char *smalto_model_variable_name(const smalto_model *loaded, size_t index)
{
    return index < loaded->loop->state_count ? loaded->loop->variables[index].name : NULL;
}
