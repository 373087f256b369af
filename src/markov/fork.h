/* A step on a set of states is a tree of forks. This is its one encoding, and the one rule by which
 * bounds pass up through it; docs/method.md has the argument. */
#ifndef SMALTO_MARKOV_FORK_H
#define SMALTO_MARKOV_FORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "markov/expect.h"

typedef enum {
    /* Ends, without branches. */
    FORK_FAILED,  /* Every run has failed. */
    FORK_SAFE,    /* Every run has ended safely. */
    FORK_UNKNOWN, /* Nothing can be said: the set is too wide, or time or memory ran out. */
    FORK_LANDED,  /* The step is over, and the runs go on. */
    /* Our uncertainty: each run takes a branch whose guards hold for it. */
    FORK_CASES,
    FORK_ACTIONS, /* The same for the controller's choice; a branch's label is its action. */
    /* The model's own choice: the worst branch counts. */
    FORK_WORST,
    /* A free controller's choice: the best branch counts. The labels are actions. */
    FORK_BEST,
    /* Chance. */
    FORK_RANDOM, /* Each branch has a `probability`: see expect_intervals. */
    FORK_FAULTS  /* Branch 0 is no fault, and the others have `rates`: see expect_rates. */
} fork_kind;

static inline bool fork_has_guards(fork_kind kind)
{
    return kind == FORK_CASES || kind == FORK_ACTIONS;
}

static inline bool fork_is_chance(fork_kind kind)
{
    return kind == FORK_RANDOM || kind == FORK_FAULTS;
}

/* A stored fork, with the branch that leads to it. A tree is an array of these: node 0 is the root,
 * and a fork's branches are consecutive and come after it. Whoever keeps more about each node does
 * so in arrays beside this one. */
typedef struct {
    uint8_t kind;   /* A fork_kind. */
    uint8_t flags;  /* The keeper's own. */
    uint16_t count; /* Its branches. */
    uint32_t first; /* The first of them; at an end, the keeper's own. */
    uint32_t label; /* The branch's label, but under FORK_FAULTS the identity of its rate. */
} fork_node;

/* The bounds of a branch that no run takes. They are neutral in a hull. */
#define NO_RUNS ((interval){1.0, 0.0})

static inline bool bounds_have_runs(interval bounds)
{
    return bounds.lo <= bounds.hi;
}

/* The bounds at an end, if nothing is known of later steps. */
static inline interval fork_end_bounds(fork_kind kind)
{
    return (interval){kind == FORK_FAILED ? 1.0 : 0.0, kind == FORK_SAFE ? 0.0 : 1.0};
}

/* The bounds at a fork that has branches, from theirs. FORK_RANDOM reads `probability` and
 * FORK_FAULTS `rates`; either may be NULL for any other kind. */
interval fork_bounds(fork_kind kind, const interval *values, size_t count,
                     const interval *probability, const rate *rates);

#endif
