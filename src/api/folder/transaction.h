/* One folder that is being written: what it held, what comes, and the manifest of both. */
#ifndef SMALTO_API_FOLDER_TRANSACTION_H
#define SMALTO_API_FOLDER_TRANSACTION_H

#include <dirent.h>

#include "api/folder.h"
#include "api/folder/document.h"

/* Set its first three members in a zeroed one. It must stay where it is. */
typedef struct {
    const char *path;
    const input_list *inputs;
    arena *memory;
    manifest held;
    manifest
        coming; /* The caller lists the group's files here, with their parts and fingerprints. */
    output *group;
    DIR *lock;
    bool renamed;
} transaction;

/* Keeps other runs from changing the folder, until transaction_unlock or transaction_free. */
void transaction_lock(transaction *folder);
void transaction_unlock(transaction *folder);

/* Finds what is held, anew. */
smalto_status transaction_refresh(transaction *folder, smalto_error *error);

/* Whether an input, or something that is not as Smalto wrote it, has that name. An empty
 * file is no loss, and a device or a pipe is written directly. */
smalto_status transaction_is_taken(bool *taken, const transaction *folder, const char *name,
                                   smalto_error *error);

/* Starts the group. A file whose name is taken gets FOLDER_PREFIX before it. */
smalto_status transaction_begin(transaction *folder, smalto_error *error);

/* Lists a file of the group, which is flushed, as coming. `file` has its part and its fingerprint,
 * and its hash if that is known. */
smalto_status transaction_list(transaction *folder, size_t index, manifest_entry file,
                               smalto_error *error);

/* Has the commit remove a held file, unless it is an input or is being replaced. */
smalto_status transaction_remove(transaction *folder, const manifest_entry *file,
                                 smalto_error *error);

/* Adds the manifest, and commits the group. */
smalto_status transaction_commit(transaction *folder, smalto_error *error);

/* Abandons a group that was not committed. */
void transaction_free(transaction *folder);

#endif
