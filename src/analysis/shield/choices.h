/* What the policy may choose in each cell of a partition with a free action. */
#ifndef SMALTO_ANALYSIS_SHIELD_CHOICES_H
#define SMALTO_ANALYSIS_SHIELD_CHOICES_H

#include "abstraction/partition/free_action.h"
#include "system/choices.h"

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
} cell_actions;

typedef struct {
    cell_actions *states;
    partition *best; /* It is charged with the work. */
    const model *loop;
    stepper *policy; /* Without `free_action`. */
    interval *box;   /* Room for variable_count sides. */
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
