#include "markov/solver/certain.h"

#include <stdlib.h>

#include "markov/solver/row.h"

/* Whether the state's value is certainly `extreme` if that of the states in `set` is. */
static bool stays_extreme(const mdp *model, const solve_goal *goal, size_t state,
                          const uint32_t *set, bool extreme)
{
    const bool any_row = goal->strategy_max == extreme;
    for (uint32_t r = model->first_row[state]; r < model->first_row[state + 1]; r++) {
        const mdp_row row = mdp_row_at(model, r);
        const bool stays = goal->nature_max == extreme && !(row.flags & ROW_POINT)
                               ? row_can_stay(row, set, 1, CERTAINLY)
                               : row_must_stay(row, set, 1);
        if (stays == any_row) {
            return stays;
        }
    }
    return !any_row;
}

/* The set of states whose value is `extreme`, in one half of `room`; NULL if the stop token
 * expired. */
static const uint32_t *find_extreme(uint32_t *room, const mdp *model, const solve_goal *goal,
                                    bool extreme, const stop_token *stop)
{
    uint32_t *set = room;
    uint32_t *next = room + model->state_count;
    for (size_t state = 0; state < model->state_count; state++) {
        set[state] = (goal->role[state] & ROLE_COUNTS) == extreme;
    }
    bool changed = true;
    for (uint64_t step = 0; changed && step < goal->steps; step++) {
        if (step % 16 == 15 && stop_is_due(stop)) {
            return NULL;
        }
        changed = false;
        for (size_t state = 0; state < model->state_count; state++) {
            /* More steps make no value 0 that was not, and lower none that was 1. */
            const bool known =
                goal->role[state] & ROLE_AVOID || (step > 0 && set[state] == extreme);
            next[state] = known ? set[state] : stays_extreme(model, goal, state, set, extreme);
            changed |= next[state] != set[state];
        }
        uint32_t *before = set;
        set = next;
        next = before;
    }
    return set;
}

static bool may_be_extreme(const solve_result *result, size_t state_count, bool extreme)
{
    const double *bound = extreme ? result->upper : result->lower;
    for (size_t state = 0; state < state_count; state++) {
        if (bound[state] == (double)extreme && result->lower[state] < result->upper[state]) {
            return true;
        }
    }
    return false;
}

bool certain_sharpen(solve_result *result, const mdp *model, const solve_goal *goal,
                     const stop_token *stop)
{
    result->graph_searched = true;
    for (int extreme = 0; extreme <= 1; extreme++) {
        if (!may_be_extreme(result, model->state_count, extreme)) {
            continue;
        }
        uint32_t *room = calloc(2 * model->state_count + 1, sizeof *room);
        if (room == NULL) {
            return false;
        }
        const uint32_t *set = find_extreme(room, model, goal, extreme, stop);
        result->graph_searched &= set != NULL;
        for (size_t state = 0; set != NULL && state < model->state_count; state++) {
            if (set[state]) {
                result->lower[state] = extreme;
                result->upper[state] = extreme;
            }
        }
        free(room);
    }
    return true;
}
