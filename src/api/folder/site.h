/* One folder that is being written: what it held, what comes, and the manifest of both. */
#ifndef SMALTO_API_FOLDER_SITE_H
#define SMALTO_API_FOLDER_SITE_H

#include <dirent.h>

#include "api/folder.h"

/* Set its first three members in a zeroed one. It must stay where it is. */
typedef struct {
    const char *path;
    const input_list *inputs;
    arena *memory;
    holdings held;
    holdings coming; /* The caller lists the group's files here, with their parts and questions. */
    output *group;
    DIR *lock;
    bool renamed;
} site;

/* Keeps other runs from changing the folder, until site_unlock or site_free. */
void site_lock(site *place);
void site_unlock(site *place);

/* Finds what is held, anew. */
smalto_status site_survey(site *place, smalto_error *error);

/* Whether an input, or something that is not as Smalto wrote it, has that name. An empty
 * file is no loss, and a device or a pipe is written directly. */
smalto_status site_is_taken(bool *taken, const site *place, const char *name, smalto_error *error);

/* Starts the group. A file whose name is taken gets FOLDER_PREFIX before it. */
smalto_status site_begin(site *place, smalto_error *error);

/* Lists a file of the group, which is settled, as coming. `file` has its part and its question, and
 * its hash if that is known. */
smalto_status site_list(site *place, size_t index, holding file, smalto_error *error);

/* Has the commit remove a held file, unless it is an input or is being replaced. */
smalto_status site_retire(site *place, const holding *file, smalto_error *error);

/* Adds the manifest, and commits the group. */
smalto_status site_commit(site *place, smalto_error *error);

/* Abandons a group that was not committed. */
void site_free(site *place);

#endif
