/* The files in a folder that Smalto wrote, and that nobody has changed since. */
#ifndef SMALTO_API_FOLDER_HOLDINGS_H
#define SMALTO_API_FOLDER_HOLDINGS_H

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
    const char *question; /* From question.h; empty if it is not known. */
    const char *hash;     /* NULL if no manifest lists the file, which was known by its looks. */
    const char *content;  /* The path at which it can be read. */
} holding;

/* The texts are in an arena of the caller's. A zeroed one is empty. */
typedef struct {
    holding *files;
    size_t count, capacity;
} holdings;

/* Finds them by the manifest or, without one, by their looks. The folder need not exist. Free them
 * with holdings_free, whatever the status. */
smalto_status holdings_find(holdings *found, const char *folder, arena *memory,
                            smalto_error *error);
smalto_status holdings_recognise(holdings *found, const char *folder, arena *memory,
                                 smalto_error *error);

smalto_status holdings_add(holdings *list, holding file, smalto_error *error);

/* The first with that name, or NULL. */
const holding *holdings_named(const holdings *list, const char *name);

/* Writes a manifest of the files as they are at their `content`. */
smalto_status holdings_write(FILE *stream, const holdings *list, smalto_error *error);

void holdings_free(holdings *list);

/* As file_within, in the arena. */
smalto_status folder_path(const char **path, arena *memory, const char *folder, const char *name,
                          smalto_error *error);

#endif
