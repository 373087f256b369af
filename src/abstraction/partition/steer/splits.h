/* Choosing the cells to refine, and along which axes. */
#ifndef SMALTO_ABSTRACTION_PARTITION_STEER_SPLITS_H
#define SMALTO_ABSTRACTION_PARTITION_STEER_SPLITS_H

#include "abstraction/partition/steer/pacing.h"

enum {
    SPLIT_LEVELS = 4 /* How often one pass may double a cell. */
};

typedef struct split_choice split_choice;

/* Chooses about `units` to add to a solved game, and sets *work. ROUND_STALLED if the aim leaves no
 * gap. Unless the answer is ROUND_DONE there is nothing to free. */
round_end splits_choose(split_choice **choice, uint64_t *work, pass_costs *costs,
                        const partition *self, double units, const round_budget *budget);
void splits_free(split_choice *choice);

/* Writes the axes to halve a state's cell along, in turn, and returns how many. The number of axes
 * stands for the noise. It is called once for each state, in order. */
size_t splits_for(size_t axes[SPLIT_LEVELS], split_choice *choice, size_t state);

#endif
