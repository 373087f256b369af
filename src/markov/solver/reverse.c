#include "markov/solver/reverse.h"

#include <stdlib.h>

#include "markov/solve.h"

bool reverse_build(reverse_index *index, const mdp *model, const uint8_t *role)
{
    *index = (reverse_index){.first = calloc(model->state_count + 2, sizeof(uint32_t)),
                             .arrivals = malloc(model->transition_count * sizeof(arrival)),
                             .owner = calloc(model->row_count, sizeof(uint32_t))};
    if (index->first == NULL || index->arrivals == NULL || index->owner == NULL) {
        return false;
    }
    for (uint32_t state = 0; state < model->state_count; state++) {
        for (uint32_t row = model->first_row[state]; row < model->first_row[state + 1]; row++) {
            index->owner[row] = state;
        }
        const uint32_t end = mdp_first_transition(model, state + 1);
        for (uint32_t t = mdp_first_transition(model, state); t < end; t++) {
            index->first[model->target[t] + 2] += role[state] == ROLE_OPEN && model->hi[t] > 0.0;
        }
    }
    /* The counts sit two places on, so that filling the lists moves each start into its place. */
    for (size_t state = 0; state < model->state_count; state++) {
        index->first[state + 2] += index->first[state + 1];
    }
    for (uint32_t row = 0; row < model->row_count; row++) {
        for (uint32_t t = model->first_transition[row]; t < model->first_transition[row + 1]; t++) {
            if (role[index->owner[row]] == ROLE_OPEN && model->hi[t] > 0.0) {
                index->arrivals[index->first[model->target[t] + 1]++] = (arrival){row, t};
            }
        }
    }
    return true;
}

void reverse_free(reverse_index *index)
{
    free(index->first);
    free(index->arrivals);
    free(index->owner);
    *index = (reverse_index){0};
}
