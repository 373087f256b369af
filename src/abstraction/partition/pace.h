/* How much a pass should refine. Every pass links and solves all cells, so few large passes are
 * cheapest; but the last should not go far beyond what the aim needs or the limits allow. */
#ifndef SMALTO_ABSTRACTION_PARTITION_PACE_H
#define SMALTO_ABSTRACTION_PARTITION_PACE_H

#include "abstraction/partition/partition.h"

/* The units to add in the next pass; 0 if the memory leaves no room. */
double partition_pace(partition *self, const round_budget *budget);

#endif
