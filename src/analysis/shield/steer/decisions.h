/* Where the partition is too coarse to judge the policy. Left alone, it would lead a shield to
 * override actions that are merely unproved. Sampled decisions of the policy show where. */
#ifndef SMALTO_ANALYSIS_SHIELD_STEER_DECISIONS_H
#define SMALTO_ANALYSIS_SHIELD_STEER_DECISIONS_H

#include "abstraction/partition/free_action.h"

typedef struct decision_sample decision_sample;

/* Samples runs of the policy, always the same, while *work is below `most`, and adds to it. NULL if
 * memory ran out. */
decision_sample *decisions_sample(uint64_t *work, const model *loop, uint64_t most,
                                  const stop_token *stop);
void decisions_free(decision_sample *sample);

/* Lists the decisions that would be overridden without a proof that this pays, as a query_source
 * does but for the weight; none if they are too few to be worth more work. */
void decisions_review(action_queries *queries, decision_sample *sample, const partition *cells);

/* Whether the latest review listed none. Before the first, all count as listed. */
bool decisions_resolved(const decision_sample *sample);

#endif
