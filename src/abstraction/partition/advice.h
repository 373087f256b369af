/* What the best controller's action values say about the policy, and the shield that follows.
 *
 * Nothing here is a proof. The shielded loop is verified like any other. */
#ifndef SMALTO_ABSTRACTION_PARTITION_ADVICE_H
#define SMALTO_ABSTRACTION_PARTITION_ADVICE_H

#include "abstraction/partition/partition.h"
#include "abstraction/partition/regions.h"

/* For one state of the game. */
typedef struct {
    action_set choices; /* What the policy may choose there; 0 until that is needed. */
    action_set bad;     /* Those of them that it pays to override. */
    action_set good;    /* What may stand in for them. */
    uint8_t best;       /* The best first action, for a start. */
    bool touched;       /* For a start: the shield may override in the first step. */
} cell_advice;

typedef struct {
    cell_advice *states; /* From malloc; NULL if the partition has no game yet. */
    region_list regions;
    bool cut_short; /* The watch ended it, which leaves no states and no regions. */
} advice;

/* Solves the game of a partition with `free_action` again, at whatever stage that is. The model has
 * a finite horizon and passes shield_check_model. Free the advice either way. */
smalto_status advice_make(advice *found, partition *best, const watch *limit, smalto_error *error);
void advice_free(advice *found);

#endif
