#include "api/folder/site.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

enum {
    LOCK_TRIES = 1000,
    LOCK_PAUSE_NANOSECONDS = 3000000
};

/* Another run has the lock only while it renames its files. The wait is bounded because the holder
 * may be the user's own flock(1) around this run. */
void site_lock(site *place)
{
    place->lock = opendir(place->path);
    for (int i = 0; place->lock != NULL && i < LOCK_TRIES; i++) {
        if (flock(dirfd(place->lock), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
}

void site_unlock(site *place)
{
    if (place->lock != NULL) {
        closedir(place->lock);
        place->lock = NULL;
    }
}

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

/* Another run may have written the file since the last survey. */
static smalto_status is_still_taken(bool *taken, site *place, const char *name, smalto_error *error)
{
    TRY(site_is_taken(taken, place, name, error));
    if (*taken) {
        site_lock(place);
        TRY(site_survey(place, error));
        TRY(site_is_taken(taken, place, name, error));
        site_unlock(place);
    }
    return SMALTO_OK;
}

/* By now the analysis is done, and a refusal would lose it. */
static smalto_status choose_free_name(const char **name, void *context, smalto_error *error)
{
    site *place = context;
    for (;;) {
        bool taken = false;
        TRY(is_still_taken(&taken, place, *name, error));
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
    if (draft.content == NULL) {
        return SMALTO_OK;
    }
    if (file.hash == NULL) {
        char *hash = arena_take(place->memory, SHA256_TEXT_SIZE);
        if (hash == NULL || !file_hash_path(hash, draft.content)) {
            return file_fail(error, hash == NULL ? ENOMEM : errno, "read the file", draft.path);
        }
        file.hash = hash;
    }
    return holdings_add(&place->coming, file, error);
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
    site_unlock(place);
    holdings_free(&place->held);
    holdings_free(&place->coming);
}
