/* Proved bounds on the probability of reaching a set of states in a settled mdp. */
#ifndef SMALTO_MARKOV_SOLVE_H
#define SMALTO_MARKOV_SOLVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/stop_token.h"
#include "markov/mdp.h"

/* What a state is to the question. */
enum {
    ROLE_OPEN = 0,
    ROLE_COUNTS = 1, /* A run that is here when it ends counts. Alone, only for a single step. */
    ROLE_AVOID = 2,  /* Runs end here. */
    ROLE_TARGET = ROLE_COUNTS | ROLE_AVOID
};

#define SOLVE_UNBOUNDED UINT64_MAX

typedef struct {
    const uint8_t *role; /* For each state. */
    uint64_t steps;      /* Or SOLVE_UNBOUNDED. */
    bool strategy_max;   /* Whether the choice of rows seeks the largest probability... */
    bool nature_max;     /* ...and whether the choice within intervals does. */
} solve_goal;

typedef struct {
    double precision;       /* The width to reach at every state. */
    int threads;            /* At least 1. It changes no result. */
    const stop_token *stop; /* May be NULL. */
    uint64_t work; /* Give up after visiting about this many transitions; 0 for no limit. */
    bool wants_strategy;
    /* With a step bound: round each step outward rather than bounding the error of all at once.
     * It is many times slower, and keeps the leading digits of the smallest probabilities. */
    bool stepwise;
} solve_settings;

typedef enum {
    SOLVE_PRECISE,
    SOLVE_STALLED, /* Rounding allows no narrower bounds. */
    SOLVE_WORK,
    SOLVE_EXPIRED /* The stop token ended it. */
} solve_end;

/* From `step` steps on, until its next entry, `state` takes its row number `choice`. */
typedef struct {
    uint64_t step;
    uint32_t state, choice;
} strategy_entry;

typedef struct {
    double *lower, *upper; /* For each state. A value that the graph makes 0 or 1 is exact. */
    solve_end ended;
    uint64_t work; /* Without a step bound: the transitions visited. */
    /* No 0 or 1 was missed for want of time. So if mdp_has_exact_graph, a value whose bounds differ
     * is neither. */
    bool graph_searched;
    /* If wanted: sorted by state and then step, with an entry at step 0 for each state. Its value
     * lies within the bounds, unless a bounded run was cut short or rounding hid an exact 0 or 1.
     */
    strategy_entry *strategy;
    size_t strategy_count;
} solve_result;

/* About the memory that a model of this size takes together with solving it without a step bound.
 */
static inline size_t solve_bytes(size_t states, size_t rows, size_t transitions)
{
    return 100 * states + 28 * rows + 32 * transitions;
}

/* However it ends, the bounds hold. It fails only for lack of memory. */
smalto_status solve_reach(solve_result *result, const mdp *model, const solve_goal *goal,
                          const solve_settings *settings, smalto_error *error);

/* The word for it in summaries: "precision", "stalled", "work" or "time". */
const char *solve_end_name(solve_end ended);

void solve_result_free(solve_result *result);

#endif
