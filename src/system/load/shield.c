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

smalto_status shield_load(loader *self, const model *original)
{
    if (original != NULL) {
        adopt(self->loop, original->shield);
        return SMALTO_OK;
    }
    const json_value *name = json_find(self->root, "shield");
    if (name == NULL) {
        return SMALTO_OK;
    }
    TRY(loader_expect(self, name, JSON_STRING, "\"shield.json\""));
    TRY(loader_locate(self, name, shield_check_model(self->loop, self->error)));
    char *path = file_beside(self->source->beside, name->text);
    if (path == NULL) {
        return FAIL_MEMORY(self->error);
    }
    file_content content = {0};
    smalto_status status =
        loader_locate(self, name, file_read(&content, path, SHIELD_MAX_BYTES, self->error));
    if (status == SMALTO_OK) {
        status = model_add_shield(self->loop, &content, path, self->error);
    }
    free(content.bytes);
    free(path);
    return status;
}
