#include "markov/layout.h"

#include <stdlib.h>

#include "markov/layout/flatten.h"
#include "markov/layout/pad.h"

smalto_status layout_build(layout *result, const step_graph *graph, const layout_request *request,
                           smalto_error *error)
{
    *result = (layout){.cell_count = graph->entry_count};
    unpadded_mdp steps = {0};
    const bool built = flatten_graph(&steps, graph, request) && pad_steps(result, &steps, request);
    result->estimate += steps.estimate;
    mdp_free(&steps.process);
    free(steps.at_horizon);
    smalto_status status = SMALTO_OK;
    if (built) {
        status = mdp_settle(&result->process, error);
    } else if (result->estimate == 0) {
        status = FAIL_MEMORY(error);
    }
    if (!built || status != SMALTO_OK) {
        mdp_free(&result->process);
    }
    return status;
}
