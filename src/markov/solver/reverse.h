/* A model's transitions, indexed by where they lead. */
#ifndef SMALTO_MARKOV_SOLVER_REVERSE_H
#define SMALTO_MARKOV_SOLVER_REVERSE_H

#include "markov/mdp.h"

typedef struct {
    uint32_t row, transition;
} arrival;

typedef struct {
    uint32_t *first; /* For each state, and one more: where its part of `arrivals` starts. */
    arrival *arrivals;
    uint32_t *owner; /* For each row, its state. */
} reverse_index;

/* Lists the transitions with a positive upper bound from the states whose role is ROLE_OPEN. False
 * if memory ran out; free the index either way. */
bool reverse_build(reverse_index *index, const mdp *model, const uint8_t *role);
void reverse_free(reverse_index *index);

#endif
