/* Shield synthesis: from the best controller's action values to regions that override the policy.
 * The regions prove nothing: the shielded loop is verified like any other. */
#ifndef SMALTO_ANALYSIS_SHIELD_SYNTHESIS_H
#define SMALTO_ANALYSIS_SHIELD_SYNTHESIS_H

#include "analysis/shield/choices.h"
#include "analysis/shield/regions.h"

typedef struct {
    cell_actions *states; /* From malloc; NULL if the partition has no game yet. */
    region_list regions;
    double touched; /* At least the share of the initial box where it overrides the policy. */
} synthesis;

/* The partition has a free action, and may be at any stage. The model passes shield_check_model.
 * `work` and `stop` are as for partition_visit_actions. False if memory ran out. Free the result
 * either way. */
bool synthesis_run(synthesis *found, partition *best, const model *loop, uint64_t work,
                   const stop_token *stop);
void synthesis_free(synthesis *found);

#endif
