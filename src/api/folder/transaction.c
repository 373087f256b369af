#include "api/folder/transaction.h"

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
void transaction_lock(transaction *folder)
{
    folder->lock = opendir(folder->path);
    for (int i = 0; folder->lock != NULL && i < LOCK_TRIES; i++) {
        if (flock(dirfd(folder->lock), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
}

void transaction_unlock(transaction *folder)
{
    if (folder->lock != NULL) {
        closedir(folder->lock);
        folder->lock = NULL;
    }
}

smalto_status transaction_refresh(transaction *folder, smalto_error *error)
{
    manifest_free(&folder->held);
    bool listed = false;
    TRY(manifest_read(&folder->held, &listed, folder->path, folder->memory, error));
    return listed ? SMALTO_OK
                  : manifest_recognise(&folder->held, folder->path, folder->memory, error);
}

smalto_status transaction_is_taken(bool *taken, const transaction *folder, const char *name,
                                   smalto_error *error)
{
    const char *path = NULL;
    TRY(folder_path(&path, folder->memory, folder->path, name, error));
    struct stat status;
    const bool filled =
        stat(path, &status) == 0 &&
        (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size > 0));
    *taken = filled && (manifest_entry_named(&folder->held, name) == NULL ||
                        inputs_role(folder->inputs, path) != NULL);
    return SMALTO_OK;
}

/* Another run may have written the file since the last refresh. */
static smalto_status is_still_taken(bool *taken, transaction *folder, const char *name,
                                    smalto_error *error)
{
    TRY(transaction_is_taken(taken, folder, name, error));
    if (*taken) {
        transaction_lock(folder);
        TRY(transaction_refresh(folder, error));
        TRY(transaction_is_taken(taken, folder, name, error));
        transaction_unlock(folder);
    }
    return SMALTO_OK;
}

/* By now the analysis is done, and a refusal would lose it. */
static smalto_status choose_free_name(const char **name, void *context, smalto_error *error)
{
    transaction *folder = context;
    for (;;) {
        bool taken = false;
        TRY(is_still_taken(&taken, folder, *name, error));
        if (!taken) {
            return SMALTO_OK;
        }
        char *longer = arena_take(folder->memory, sizeof FOLDER_PREFIX + strlen(*name));
        if (longer == NULL) {
            return FAIL_MEMORY(error);
        }
        stpcpy(stpcpy(longer, FOLDER_PREFIX), *name);
        *name = longer;
        folder->renamed = true;
    }
}

smalto_status transaction_begin(transaction *folder, smalto_error *error)
{
    TRY(output_begin(&folder->group, folder->path, error));
    output_name_by(folder->group, choose_free_name, folder);
    return SMALTO_OK;
}

smalto_status transaction_list(transaction *folder, size_t index, manifest_entry file,
                               smalto_error *error)
{
    const output_paths paths = output_paths_at(folder->group, index);
    file.name = file_name(paths.path);
    file.content = paths.content;
    if (paths.content == NULL) {
        return SMALTO_OK;
    }
    if (file.hash == NULL) {
        char *hash = arena_take(folder->memory, SHA256_TEXT_SIZE);
        if (hash == NULL || !file_hash_path(hash, paths.content)) {
            return file_fail(error, hash == NULL ? ENOMEM : errno, "read the file", paths.path);
        }
        file.hash = hash;
    }
    return manifest_add(&folder->coming, file, error);
}

smalto_status transaction_remove(transaction *folder, const manifest_entry *file,
                                 smalto_error *error)
{
    return manifest_entry_named(&folder->coming, file->name) == NULL &&
                   inputs_role(folder->inputs, file->content) == NULL
               ? output_remove(folder->group, file->name, error)
               : SMALTO_OK;
}

/* The manifest gets its name first, and lists the old files after the new. So wherever a kill
 * falls, the next run knows each file that it finds. */
smalto_status transaction_commit(transaction *folder, smalto_error *error)
{
    for (size_t i = 0; i < folder->held.count; i++) {
        TRY(manifest_add(&folder->coming, folder->held.files[i], error));
    }
    FILE *stream = NULL;
    output_name_by(folder->group, NULL, NULL);
    TRY(output_file(&stream, folder->group, MANIFEST_FILE, error));
    TRY(manifest_write(stream, &folder->coming, error));
    output_put_first(folder->group);
    output *group = folder->group;
    folder->group = NULL;
    return output_commit(group, error);
}

void transaction_free(transaction *folder)
{
    output_abandon(folder->group);
    transaction_unlock(folder);
    manifest_free(&folder->held);
    manifest_free(&folder->coming);
}
