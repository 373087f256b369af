/* End components: sets of states in which the maximisers can keep a run for ever, once the
 * minimisers have fixed the choices that look best for the lower bounds.
 *
 * Value iteration from above sticks in them. No bound rests on their being right. */
#ifndef SMALTO_MARKOV_SOLVER_ENDS_H
#define SMALTO_MARKOV_SOLVER_ENDS_H

#include "markov/solver/reach.h"

typedef struct {
    state_span members; /* Each end component's states are together. */
    uint32_t *group;    /* For each state, a state that names its end component, or MDP_NONE. */
    uint8_t *live;      /* For each transition: whether a run that stays may take it. */
    uint8_t *stays;     /* For each row of a member: whether such a run may use it. */
    uint32_t *outgoing; /* For each state, its live transitions to other states. */
    double *room;       /* For each row, the sum of its live upper bounds. */
    uint32_t *way_out;  /* For each member of the group being deflated, its best row. */
    uint32_t *queue;
    size_t queued;
} end_set;

/* False if memory ran out; free the set either way. */
bool ends_create(end_set *ends, const mdp *model);
void ends_free(end_set *ends);

/* Replaces the set by the maximal end components within `span`. False if memory ran out. */
bool ends_find(end_set *ends, reach_run *run, state_span span);

/* Lowers the upper bounds in each end component to the best that can be had by leaving it, and
 * tells whether any changed. */
bool ends_deflate(const end_set *ends, const reach_run *run);

#endif
