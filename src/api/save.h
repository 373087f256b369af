/* The folders that a verification and an export leave, for the library and the command line alike.
 */
#ifndef SMALTO_API_SAVE_H
#define SMALTO_API_SAVE_H

#include "api/folder.h"
#include "report/view.h"

typedef struct {
    folder_outcome files;
    const char *tighter_run; /* Where in the folder one is kept, or NULL. It is static. */
    tighter_kind tighter;
    char *summary; /* The text of summary.json: the caller's to free, even on failure. */
} save_outcome;

/* Runs the analyses that the page shows, which `stop` cuts short unless it is NULL, and then writes
 * the report's files: all or none. `session` may be NULL; a refinement that it points
 * to is saved for --resume, closed and set to NULL. */
smalto_status save_verification(save_outcome *outcome, const folder_request *folder,
                                const verify_result *result, portfolio **session,
                                const view_request *view, const stop_token *stop,
                                smalto_error *error);

/* `outcome` may be NULL. */
smalto_status save_export(folder_outcome *outcome, const folder_request *folder,
                          const export_result *result, smalto_error *error);

#endif
