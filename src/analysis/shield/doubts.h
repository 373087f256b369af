/* Where a partition with `free_action` is too coarse to judge the policy.
 *
 * Its bounds need only the best action's value, so left alone it never refines the others, and a
 * shield would override actions that are merely unproved. Sampled decisions of the policy show
 * where that would happen. They only guide refinement. */
#ifndef SMALTO_ANALYSIS_SHIELD_DOUBTS_H
#define SMALTO_ANALYSIS_SHIELD_DOUBTS_H

#include "abstraction/partition/partition.h"

typedef struct {
    size_t step;
    uint32_t action;
    node_id leaf; /* If the latest review left it in doubt; otherwise 0. */
} decision;

struct doubts {
    decision *decisions;
    double *states; /* variable_count values for each. */
    size_t count, open;
    double weight; /* Of the paths from open ones, beside 1 for those from the aim. */
};

/* Samples runs of the policy, always the same, until the partition has done at most `work`. False
 * if memory ran out; doubts_free is safe either way. */
bool doubts_sample(doubts *sample, partition *best, uint64_t work);
void doubts_free(doubts *sample);

/* Finds the decisions that would be overridden without a proof that this pays. The stage is
 * STAGE_SOLVED. False if memory ran out. */
bool doubts_review(doubts *sample, partition *best);

/* Whether too few are open to be worth more work. */
static inline bool doubts_settled(const doubts *sample)
{
    return sample->open <= sample->count / 200;
}

#endif
