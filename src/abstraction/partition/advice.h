/* What the best controller's action values say about the policy, and the shield that follows.
 *
 * Nothing here is a proof. The shielded loop is verified like any other. */
#ifndef SMALTO_ABSTRACTION_PARTITION_ADVICE_H
#define SMALTO_ABSTRACTION_PARTITION_ADVICE_H

#include "abstraction/partition/partition.h"
#include "abstraction/partition/regions.h"

/* For one state of the game. */
typedef struct {
    action_set choices; /* What the policy may choose there. */
    action_set bad;     /* Those of them that it pays to override. */
    action_set good;    /* What may stand in for them. */
    /* For a start: if `proved`, a controller that begins with `first` is safe. It is the policy's
     * own action if that is as good as any. */
    uint8_t first;
    bool proved;
    bool touched; /* The shield may override there, at some step. */
} cell_advice;

typedef struct {
    cell_advice *states; /* From malloc; NULL if the partition has no game yet. */
    region_list regions;
} advice;

/* Solves the game of a partition with `free_action` again, at whatever stage that is. The model has
 * a finite horizon and passes shield_check_model. `work` and `limit` are as for
 * action_values_visit. False if memory ran out. Free the advice either way. */
bool advice_make(advice *found, partition *best, uint64_t work, const watch *limit);
void advice_free(advice *found);

#endif
