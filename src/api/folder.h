/* Saving a command's results in a folder that may hold earlier ones, or the user's own files.
 * docs/outputs.md has the rules. */
#ifndef SMALTO_API_FOLDER_H
#define SMALTO_API_FOLDER_H

#include "analysis/export.h"
#include "api/folder/manifest.h"
#include "api/inputs.h"
#include "base/output.h"

typedef struct {
    const char *path;
    folder_part command;
    export_format format; /* For an export. */
    const model *loop;
    const input_list *inputs;
    const char *resumed; /* The folder of the run that this one goes on from; may be NULL. */
} folder_request;

/* Finds, before the analysis, a folder that cannot be written, and a file that the command's would
 * replace and must not. `other` is NULL, or one more output of the run. Nothing is left behind. */
smalto_status folder_check(const folder_request *request, const char *other, smalto_error *error);

/* What the user should be told. */
typedef struct {
    bool moved[PART_COUNT]; /* Earlier files of these parts went to folder_archive. */
    bool renamed;           /* A file got FOLDER_PREFIX, because one of the user's has its name. */
} folder_outcome;

#define FOLDER_PREFIX "smalto-"

/* The folder, inside that of the results, where earlier files of this part are kept. */
const char *folder_archive(folder_part part);

typedef enum {
    TIGHTER_NONE,
    TIGHTER_PROVED,
    TIGHTER_CLAIMED /* By a release without the audit, whose bounds may be wrong. */
} tighter_kind;

/* Whether the archive for verify will hold a tighter run with the same fingerprint, once this one
 * is saved. */
smalto_status folder_keeps_tighter(tighter_kind *kept, const folder_request *request,
                                   const cell_tally *tally, smalto_error *error);

typedef struct {
    smalto_status (*write)(output *group, const void *context, smalto_error *error);
    const void *context;
    const cell_tally *tally; /* Of a verification; otherwise NULL. */
} folder_content;

/* Saves the files that `content` adds to a group: all or none. `outcome` may be NULL. */
smalto_status folder_save(folder_outcome *outcome, const folder_request *request,
                          const folder_content *content, smalto_error *error);

#endif
