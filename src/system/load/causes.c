/* Where in the file each thing that may have no value comes from, so that a note can name it. */
#include <string.h>

#include "base/array.h"
#include "system/load/loader.h"

enum {
    MOST_NAMED = 4
};

static unsigned bit_of(size_t cause)
{
    return 1U << (CAUSE_FIRST_BIT + cause % CAUSE_BITS);
}

smalto_status causes_add(unsigned *cause, loader *self, const json_value *place,
                         const char *operation)
{
    size_t *count = &self->loop->cause_count;
    for (size_t i = *count; i-- > 0 && self->causes[i].place == place;) {
        if (strcmp(self->causes[i].operation, operation) == 0) {
            *cause = bit_of(i);
            return SMALTO_OK;
        }
    }
    if (!ARRAY_RESERVE(self->causes, self->cause_capacity, *count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    self->causes[*count] = (model_cause){place, operation};
    *cause = bit_of((*count)++);
    return SMALTO_OK;
}

smalto_status causes_collect(loader *self, const json_value *place, size_t first)
{
    /* An option's place lasts no longer than the loader, and its value is a constant. */
    for (size_t i = first; place->line > 0 && i < expr_graph_size(self->graph); i++) {
        const expr_id id = (expr_id)i;
        const char *operation = expr_partial_name(self->graph, id);
        if (operation != NULL && expr_at(self->graph, id)->causes == 0) {
            unsigned cause = 0;
            TRY(causes_add(&cause, self, place, operation));
            expr_set_causes(self->graph, id, cause);
        }
    }
    return SMALTO_OK;
}

smalto_status causes_keep(loader *self)
{
    model_cause *kept = NULL;
    KEEP(self, kept, self->loop->cause_count);
    for (size_t i = 0; i < self->loop->cause_count; i++) {
        kept[i] = self->causes[i];
    }
    self->loop->causes = kept;
    return SMALTO_OK;
}

listing model_list_causes(const model *loop, unsigned notes)
{
    listing found = {.most = MOST_NAMED};
    for (size_t i = 0; i < loop->cause_count; i++) {
        if ((notes & bit_of(i)) == 0) {
            continue;
        }
        char path[JSON_PATH_SIZE] = "";
        if (found.count < MOST_NAMED) {
            json_path(path, sizeof path, loop->causes[i].place);
        }
        listing_add(&found, "%s (%s)", path, loop->causes[i].operation);
    }
    return found;
}
