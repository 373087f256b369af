/* Splitting scores: which cells are too wide, and along which axis? */
#ifndef SMALTO_ABSTRACTION_PARTITION_STEER_SCORES_H
#define SMALTO_ABSTRACTION_PARTITION_STEER_SCORES_H

#include "abstraction/partition/partition.h"

/* For each state of a solved game, its part in the gap that the aim cares about: one number for
 * each axis, then one for the slices of its noise. They are whole, so their sums are the same in
 * any order. */
typedef struct {
    uint64_t *values; /* From calloc. */
    size_t size;      /* Numbers for each state. */
} split_scores;

/* Samples paths from the starts, and sets costs->scoring_work. ROUND_STALLED if the aim leaves no
 * gap. The caller frees the values either way. */
round_end partition_score(split_scores *found, pass_costs *costs, const partition *self,
                          const round_budget *budget);

#endif
