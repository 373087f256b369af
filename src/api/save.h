/* The folder that a verification leaves, for the library and the command line alike. */
#ifndef SMALTO_API_SAVE_H
#define SMALTO_API_SAVE_H

#include "analysis/verify.h"
#include "report/view.h"

/* Finds a folder that cannot be written, or a view that the model lacks, before the analysis. */
smalto_status save_probe(const char *folder, const model *loop, const view_request *view,
                         smalto_error *error);

/* Writes summary.json and the report's files: all or none. `limit`, which may be NULL, cuts short
 * the further analyses that the report draws on. `session` may be NULL; a refinement that it points
 * to is saved for --resume, closed and set to NULL. */
smalto_status save_verification(const char *folder, const verify_result *result,
                                refinement **session, const view_request *view, const watch *limit,
                                smalto_error *error);

#endif
