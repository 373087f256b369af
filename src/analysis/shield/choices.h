/* What the policy may choose in each cell of a partition with `free_action`. */
#ifndef SMALTO_ANALYSIS_SHIELD_CHOICES_H
#define SMALTO_ANALYSIS_SHIELD_CHOICES_H

#include "analysis/shield/advice.h"

typedef struct {
    cell_advice *states;
    partition *best;
    stepper *policy; /* Without `free_action`. */
    const stop_token *stop;
    uint64_t work; /* What is left for looking at parts of cells. */
} survey;

/* Sets `choices` for each state of the game to a set that holds them all. */
void choices_find(survey *self);

/* Narrows one state's choices by looking at its cell in parts. A second call does nothing. */
void choices_examine(survey *self, size_t state);

/* At least the share of the initial box where the policy chooses an action that is `overridden`. */
double choices_overridden(survey *self);

#endif
