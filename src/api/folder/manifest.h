/* The files in a folder that Smalto wrote, and that nobody has changed since. */
#ifndef SMALTO_API_FOLDER_MANIFEST_H
#define SMALTO_API_FOLDER_MANIFEST_H

#include <stdio.h>

#include "base/arena.h"
#include "base/file.h"

/* The list of them that each folder has; docs/outputs.md gives the format. */
#define MANIFEST_FILE ".written-by-smalto.json"

/* What a file is a part of. */
typedef enum {
    PART_VERIFY,
    PART_EXPORT,
    PART_TOLERANCE,
    PART_SHIELD,
    PART_TABLE, /* The shield itself, which later runs may read. */
    PART_SIMULATE,
    PART_UNSORTED,
    PART_COUNT
} folder_part;

/* Its word in the manifest. For a command's results, that is the command. */
const char *folder_part_name(folder_part part);

typedef struct {
    const char *name;
    folder_part part;
    const char *fingerprint; /* From compare.h; empty if it is not known. */
    const char *hash;    /* NULL if no manifest lists the file, which was known by its contents. */
    const char *content; /* The path at which it can be read. */
} manifest_entry;

/* The texts are in an arena of the caller's. A zeroed one is empty. */
typedef struct {
    manifest_entry *files;
    size_t count, capacity;
} manifest;

/* Adds the files that the folder's manifest lists, if *listed says that it has one. The folder need
 * not exist. */
smalto_status manifest_read(manifest *found, bool *listed, const char *folder, arena *memory,
                            smalto_error *error);

/* Adds the files that their names and contents show to be Smalto's. */
smalto_status manifest_recognise(manifest *found, const char *folder, arena *memory,
                                 smalto_error *error);

smalto_status manifest_add(manifest *list, manifest_entry file, smalto_error *error);

/* The first with that name, or NULL. */
const manifest_entry *manifest_entry_named(const manifest *list, const char *name);

/* Writes a manifest of the files as they are at their `content`. */
smalto_status manifest_write(FILE *stream, const manifest *list, smalto_error *error);

void manifest_free(manifest *list);

#endif
