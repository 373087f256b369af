/* The file from which a verification can be continued; docs/resume.md has the format. */
#ifndef SMALTO_ANALYSIS_RESUME_H
#define SMALTO_ANALYSIS_RESUME_H

#include "abstraction/refine.h"

#define RESUME_FILE "run.smalto"

smalto_status resume_write(FILE *stream, const model *loop, const refinement *session,
                           smalto_error *error);

/* Fills a refinement that has just been opened from the run saved in `folder`. It refuses a run of
 * another model, other networks or other overrides. After a failure, only close the refinement. */
smalto_status resume_read(refinement *session, const model *loop, const char *folder,
                          smalto_error *error);

#endif
