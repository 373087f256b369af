/* The model's `shield` key. */
#include "system/shield.h"

#include <stdlib.h>

#include "system/load/loader.h"

static void adopt(model *loop, const shield *table)
{
    loop->shield = table;
    loop->timed = loop->timed || (table != NULL && table->timed);
}

smalto_status model_add_shield(model *loop, file_content *content, const char *path,
                               smalto_error *error)
{
    const shield *table = NULL;
    TRY(shield_read(&table, &loop->memory, content, path, loop, error));
    adopt(loop, table);
    return SMALTO_OK;
}

/* `place` is what names the file. */
static smalto_status read_file(loader *self, const json_value *place, const char *path)
{
    if (place == NULL || path == NULL) {
        return FAIL_MEMORY(self->error);
    }
    TRY(loader_locate(self, place, shield_check_model(self->loop, self->error)));
    file_content content = {0};
    TRY(loader_locate(self, place, file_read(&content, path, SHIELD_MAX_BYTES, self->error)));
    const smalto_status status = model_add_shield(self->loop, &content, path, self->error);
    free(content.bytes);
    return status;
}

smalto_status shield_load(loader *self, const model *original)
{
    if (original != NULL) {
        adopt(self->loop, original->shield);
        return SMALTO_OK;
    }
    const model_overrides *overrides = &self->source->overrides;
    const json_value *name = json_find(self->root, "shield");
    TRY(loader_expect(self, name, JSON_STRING, "\"shield.json\""));
    if (overrides->shield != NULL) {
        return read_file(self, loader_option(self, "--shield", "", overrides->shield),
                         overrides->shield);
    }
    if (name == NULL || overrides->unshielded) {
        return SMALTO_OK;
    }
    char *path = file_beside(self->source->beside, name->text);
    const smalto_status status = read_file(self, name, path);
    free(path);
    return status;
}
