/* The files that a verification leaves in its output folder, apart from its summary. */
#ifndef SMALTO_REPORT_REPORT_H
#define SMALTO_REPORT_REPORT_H

#include "abstraction/refine.h"
#include "analysis/counterexample.h"
#include "base/output.h"
#include "report/view.h"

typedef struct {
    view_request view; /* Check it with view_check before the analysis. */
    const analysis_options
        *options;                  /* Those of the run: its aim, limits, threads and stop token. */
    const char *version;           /* Smalto's. */
    const char *summary;           /* The text of summary.json, for the page's record, or NULL. */
    const counterexample *failure; /* A failing run from the worst start, if one was sought. */
    double seconds;                /* How long the run took. */
} report_settings;

/* Adds cells.csv, map.png, map.svg and report.html to the group, and reach.png and reach.svg if the
 * cells were unrolled. */
smalto_status report_save(output *group, const model *loop, const refine_result *result,
                          const report_settings *settings, smalto_error *error);

#endif
