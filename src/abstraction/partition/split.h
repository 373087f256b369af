/* Refining the cells that carry most blame for their cost. */
#ifndef SMALTO_ABSTRACTION_PARTITION_SPLIT_H
#define SMALTO_ABSTRACTION_PARTITION_SPLIT_H

#include "abstraction/partition/blame.h"

/* Adds at most about `units` to the game, within the budget's cells and memory. ROUND_DONE if
 * anything has changed; after ROUND_MEMORY something may have. */
round_end partition_split(partition *self, const blame *found, double units,
                          const round_budget *budget);

#endif
