#include "api/folder/site.h"

#include <string.h>

smalto_status site_survey(site *place, smalto_error *error)
{
    holdings_free(&place->held);
    return holdings_find(&place->held, place->path, place->memory, error);
}

smalto_status site_is_taken(bool *taken, const site *place, const char *name, smalto_error *error)
{
    const char *path = NULL;
    TRY(folder_path(&path, place->memory, place->path, name, error));
    struct stat status;
    const bool filled =
        stat(path, &status) == 0 &&
        (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size > 0));
    *taken = filled && (holdings_named(&place->held, name) == NULL ||
                        inputs_role(place->inputs, path) != NULL);
    return SMALTO_OK;
}

/* By now the analysis is done, and a refusal would lose it. */
static smalto_status choose_free_name(const char **name, void *context, smalto_error *error)
{
    site *place = context;
    for (;;) {
        bool taken = false;
        TRY(site_is_taken(&taken, place, *name, error));
        if (!taken) {
            return SMALTO_OK;
        }
        char *longer = arena_take(place->memory, sizeof FOLDER_PREFIX + strlen(*name));
        if (longer == NULL) {
            return FAIL_MEMORY(error);
        }
        stpcpy(stpcpy(longer, FOLDER_PREFIX), *name);
        *name = longer;
        place->renamed = true;
    }
}

smalto_status site_begin(site *place, smalto_error *error)
{
    TRY(output_begin(&place->group, place->path, error));
    output_name_by(place->group, choose_free_name, place);
    return SMALTO_OK;
}

smalto_status site_list(site *place, size_t index, holding file, smalto_error *error)
{
    const output_draft draft = output_draft_at(place->group, index);
    file.name = file_name(draft.path);
    file.content = draft.content;
    return draft.content != NULL ? holdings_add(&place->coming, file, error) : SMALTO_OK;
}

smalto_status site_retire(site *place, const holding *file, smalto_error *error)
{
    return holdings_named(&place->coming, file->name) == NULL &&
                   inputs_role(place->inputs, file->content) == NULL
               ? output_retire(place->group, file->name, error)
               : SMALTO_OK;
}

/* The manifest gets its name first, and lists the old files after the new. So wherever a kill
 * falls, the next run knows each file that it finds. */
smalto_status site_commit(site *place, smalto_error *error)
{
    for (size_t i = 0; i < place->held.count; i++) {
        TRY(holdings_add(&place->coming, place->held.files[i], error));
    }
    FILE *stream = NULL;
    output_name_by(place->group, NULL, NULL);
    TRY(output_file(&stream, place->group, MANIFEST_FILE, error));
    TRY(holdings_write(stream, &place->coming, error));
    output_put_first(place->group);
    output *group = place->group;
    place->group = NULL;
    return output_commit(group, error);
}

void site_free(site *place)
{
    output_abandon(place->group);
    holdings_free(&place->held);
    holdings_free(&place->coming);
}
