/* Writing a group of files so that a failure or a kill leaves no half-written one. */
#ifndef SMALTO_BASE_OUTPUT_H
#define SMALTO_BASE_OUTPUT_H

#include <stdio.h>

#include "base/error.h"

typedef struct output output;

/* Starts a group in `folder`, which is made, with its parents, if it is missing. With a NULL
 * folder, the names given to output_file are paths of their own. */
smalto_status output_begin(output **group, const char *folder, smalto_error *error);

/* A stream for the file `name`, written under a temporary name. The group owns and closes it.
 * Write errors need no checking: output_commit finds them. A symbolic link stays and its target is
 * replaced; a device, a pipe or /dev/stdout is written directly. Temporary files that killed
 * processes left in the same place are removed. */
smalto_status output_file(FILE **stream, output *group, const char *name, smalto_error *error);

/* The same for a file with the content of `source`. It is a hard link where that is possible. */
smalto_status output_copy(output *group, const char *name, const char *source, smalto_error *error);

/* Has each name that those two are given pass through `choose`, which may put another in its place.
 */
typedef smalto_status (*output_namer)(const char **name, void *context, smalto_error *error);
void output_name_by(output *group, output_namer choose, void *context);

/* Has output_commit remove the regular file that `name` is or links to, if there is one. */
smalto_status output_remove(output *group, const char *name, smalto_error *error);

/* Brings the files so far to the disk, still under their temporary names, and closes them. After a
 * failure, only abandon the group. */
smalto_status output_flush(output *group, smalto_error *error);

/* A file of the group. Both texts are the group's. */
typedef struct {
    const char *path;
    const char *content; /* Its temporary name; NULL if it is removed or written directly. */
} output_paths;

size_t output_count(const output *group);
output_paths output_paths_at(const output *group, size_t index);

/* Files get their names in the order in which they were added. This puts the latest first. */
void output_put_first(output *group);

/* Gives every file its name once all are safely on disk, and frees the group. It refuses after a
 * broken invariant. On failure, earlier files of those names are as they were. */
smalto_status output_commit(output *group, smalto_error *error);

/* Commits the group if `status`, the outcome of writing its files, is a success. Otherwise it
 * abandons the group and returns that status. */
smalto_status output_end(output *group, smalto_status status, smalto_error *error);

/* Removes the temporary files and the folders that the group made, and frees the group, which may
 * be NULL. */
void output_abandon(output *group);

/* Finds out, before a long computation, whether a group in `folder` could write `name`. It leaves
 * nothing behind. */
smalto_status output_check(const char *folder, const char *name, smalto_error *error);

#endif
