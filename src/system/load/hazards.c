/* Where in the file each thing that may have no value comes from, so that a note can name it. */
#include <string.h>

#include "base/array.h"
#include "system/load/loader.h"

enum {
    MOST_NAMED = 4
};

static unsigned blame_of(size_t hazard)
{
    return 1U << (CAUSE_FIRST_BIT + hazard % CAUSE_BITS);
}

smalto_status hazards_add(unsigned *blame, loader *self, const json_value *place,
                          const char *operation)
{
    size_t *count = &self->loop->hazard_count;
    for (size_t i = *count; i-- > 0 && self->hazards[i].place == place;) {
        if (strcmp(self->hazards[i].operation, operation) == 0) {
            *blame = blame_of(i);
            return SMALTO_OK;
        }
    }
    if (!ARRAY_RESERVE(self->hazards, self->hazard_capacity, *count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    self->hazards[*count] = (model_hazard){place, operation};
    *blame = blame_of((*count)++);
    return SMALTO_OK;
}

smalto_status hazards_collect(loader *self, const json_value *place, size_t first)
{
    /* An option's place lasts no longer than the loader, and its value is a constant. */
    for (size_t i = first; place->line > 0 && i < expr_graph_size(self->graph); i++) {
        const expr_id id = (expr_id)i;
        const char *operation = expr_hazard(self->graph, id);
        if (operation != NULL && expr_at(self->graph, id)->blame == 0) {
            unsigned blame = 0;
            TRY(hazards_add(&blame, self, place, operation));
            expr_blame(self->graph, id, blame);
        }
    }
    return SMALTO_OK;
}

smalto_status hazards_keep(loader *self)
{
    model_hazard *kept = NULL;
    KEEP(self, kept, self->loop->hazard_count);
    for (size_t i = 0; i < self->loop->hazard_count; i++) {
        kept[i] = self->hazards[i];
    }
    self->loop->hazards = kept;
    return SMALTO_OK;
}

listing model_list_causes(const model *loop, unsigned notes)
{
    listing found = {.most = MOST_NAMED};
    for (size_t i = 0; i < loop->hazard_count; i++) {
        if ((notes & blame_of(i)) == 0) {
            continue;
        }
        char path[JSON_PATH_SIZE] = "";
        if (found.count < MOST_NAMED) {
            json_path(path, sizeof path, loop->hazards[i].place);
        }
        listing_add(&found, "%s (%s)", path, loop->hazards[i].operation);
    }
    return found;
}
