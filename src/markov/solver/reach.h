/* What the parts of the unbounded solver share. */
#ifndef SMALTO_MARKOV_SOLVER_REACH_H
#define SMALTO_MARKOV_SOLVER_REACH_H

#include "markov/solve.h"
#include "markov/solver/reverse.h"
#include "markov/solver/row.h"

/* At all times `lower` and `upper` bound the value. A strategy that follows `choice` achieves
 * `lower` if it maximises, and `upper` if it minimises. */
typedef struct {
    const mdp *model;
    const solve_goal *goal;
    const solve_settings *settings;
    reverse_index reverse;
    double *lower, *upper;
    uint32_t *choice;    /* For each state. */
    uint32_t *pivots[2]; /* For each side and row: see row_bound. */
    uint64_t work;       /* Transitions visited, or the like amount of other work. */
    uint64_t polled;
    solve_end ended; /* SOLVE_PRECISE until the work or the time is used up. */
    bool found_ones; /* The search of the graph for values of 1 came to its end. */
} reach_run;

/* The side whose every improvement must be recorded in `choice`. The final bounds would not tell
 * the choice: rows that differ by less than rounding may differ by much in the long run. */
static inline bound_side reach_followed_side(const reach_run *run)
{
    return run->goal->strategy_max ? SIDE_LOWER : SIDE_UPPER;
}

/* The direct method adds this to the values of the lower side, so that none is 0. */
#define LEAK_SHIFT 0x1p-700

/* A state's bound in those terms: less the shift, either value of the lower side is a bound. */
static inline double reach_shifted_bound(const reach_run *run, bound_side side, uint32_t state)
{
    if (side == SIDE_UPPER) {
        return run->upper[state];
    }
    return run->lower[state] > LEAK_SHIFT ? run->lower[state] : LEAK_SHIFT;
}

/* A list of states. */
typedef struct {
    uint32_t *states;
    size_t count;
} state_span;

/* Accounts for work, and tells whether more may be done. */
static inline bool reach_spend(reach_run *run, uint64_t work)
{
    const uint64_t poll_every = 16384;
    run->work += work;
    if (run->ended == SOLVE_PRECISE && run->work - run->polled >= poll_every) {
        run->polled = run->work;
        if (run->settings->work > 0 && run->work > run->settings->work) {
            run->ended = SOLVE_WORK;
        } else if (stop_is_due(run->settings->stop)) {
            run->ended = SOLVE_EXPIRED;
        }
    }
    return run->ended == SOLVE_PRECISE;
}

static inline uint64_t span_transitions(const mdp *model, state_span span)
{
    uint64_t count = 0;
    for (size_t i = 0; i < span.count; i++) {
        count += mdp_first_transition(model, span.states[i] + 1) -
                 mdp_first_transition(model, span.states[i]);
    }
    return count;
}

#endif
