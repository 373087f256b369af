/* What the controller does in the first step, sampled over the initial box. Nothing is proved. */
#ifndef SMALTO_ANALYSIS_EXPLAIN_ACTIONS_H
#define SMALTO_ANALYSIS_EXPLAIN_ACTIONS_H

#include "base/error.h"
#include "base/stop_token.h"
#include "system/model.h"

/* Each side is cut into equal bins, which are sampled in their middles. A zeroed grid is empty. */
typedef struct {
    size_t *bins; /* For each state variable. The first changes fastest in `values`. */
    size_t count;
    /* The likeliest action's index, or the first continuous control, without faults and with the
     * likeliest noise. NaN where the run is over before the controller chooses. */
    double *values;
} action_grid;

/* Takes at most `most` samples. The grid is empty if the controller sets nothing or the stop token
 * expires. Free it with action_grid_free. */
smalto_status explain_actions(action_grid *grid, const model *loop, size_t most,
                              const stop_token *stop, smalto_error *error);
void action_grid_free(action_grid *grid);

#endif
