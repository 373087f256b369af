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
 * replaced; a device, a pipe or /dev/stdout is written directly. */
smalto_status output_file(FILE **stream, output *group, const char *name, smalto_error *error);

/* Has output_commit remove the regular file `name`, if there is one: for a file that an earlier run
 * may have left and that this one does not write. */
smalto_status output_retire(output *group, const char *name, smalto_error *error);

/* Gives every file its name once all are safely on disk, and frees the group. On failure, earlier
 * files of those names are as they were. */
smalto_status output_commit(output *group, smalto_error *error);

/* Removes the temporary files and the folders that the group made, and frees the group, which may
 * be NULL. */
void output_abandon(output *group);

/* Finds out, before a long computation, whether a group in `folder` could write `name`. It leaves
 * nothing behind. */
smalto_status output_probe(const char *folder, const char *name, smalto_error *error);

#endif
