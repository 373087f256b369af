/* The file from which a verification can be continued; docs/resume.md has the format. */
#ifndef SMALTO_ANALYSIS_RESUME_H
#define SMALTO_ANALYSIS_RESUME_H

#include "abstraction/portfolio.h"

#define RESUME_FILE "run.smalto"

smalto_status resume_write(FILE *stream, const model *loop, const portfolio *session,
                           smalto_error *error);

/* Fills a portfolio that has just been opened from the run saved in `folder`. It refuses a run of
 * another model, other networks or other overrides. *proved_again says that only its cells were
 * kept. After a failure, only close the portfolio. */
smalto_status resume_read(bool *proved_again, portfolio *session, const model *loop,
                          const char *folder, smalto_error *error);

#endif
