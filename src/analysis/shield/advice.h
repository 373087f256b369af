/* What the best controller's action values say about the policy, and the shield that follows.
 *
 * Nothing here is a proof. The shielded loop is verified like any other. */
#ifndef SMALTO_ANALYSIS_SHIELD_ADVICE_H
#define SMALTO_ANALYSIS_SHIELD_ADVICE_H

#include "abstraction/partition/partition.h"
#include "analysis/shield/regions.h"

/* For one state of the game. */
typedef struct {
    action_set choices;    /* What the policy may choose there. */
    action_set bad;        /* Those of them that it pays to override. */
    action_set good;       /* What may stand in for them. */
    action_set overridden; /* For a start: the choices that a region forbids at some step. */
    /* For a start: if `proved`, a controller that begins with `first` is safe. It is the policy's
     * own action if that is as good as any. */
    uint8_t first;
    bool proved;
    bool examined; /* `choices` can be narrowed no further. */
} cell_advice;

/* The state of a node that is a leaf of the game, which the tree may have outgrown; or else 0. */
static inline uint32_t leaf_state(const partition *best, node_id at)
{
    const uint32_t state = best->space.cells[at].state;
    const bool is_own = state >= GAME_ENDS && best->node_of[state] == at;
    return is_own && game_row(&best->rules, state)[0] != 0 ? state : 0;
}

/* A cell's volume, in units of its mode's core. */
static inline double cell_weight(const tree *space, node_id at)
{
    const interval *core = tree_core(space, space->cells[at].mode);
    double weight = 1.0;
    for (size_t i = 0; i < space->axes; i++) {
        const interval side = tree_box(space, at)[i];
        const double whole = 0.5 * core[i].hi - 0.5 * core[i].lo;
        weight *= whole > 0.0 ? (0.5 * side.hi - 0.5 * side.lo) / whole : 1.0;
    }
    return weight;
}

typedef struct {
    cell_advice *states; /* From malloc; NULL if the partition has no game yet. */
    region_list regions;
    double touched; /* At least the share of the initial box where it overrides the policy. */
} advice;

/* Solves the game of a partition with `free_action` again, at whatever stage that is. The model has
 * a finite horizon and passes shield_check_model. `work` and `stop` are as for
 * action_values_visit. False if memory ran out. Free the advice either way. */
bool advice_make(advice *found, partition *best, uint64_t work, const stop_token *stop);
void advice_free(advice *found);

#endif
